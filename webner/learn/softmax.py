"""Softmax regression on dense vectors."""

import numpy as np
from scipy import optimize, special


def fit(vectors: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Weights, with the biases in a last row. A row of `targets` sums to that example's importance."""
    targets = (targets / targets.sum()).astype(np.float32)
    importance, shape = targets.sum(axis=1, keepdims=True), (vectors.shape[1] + 1, targets.shape[1])

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(shape).astype(np.float32)
        logs = special.log_softmax(scores(vectors, weights), axis=1)
        errors = np.exp(logs) * importance - targets
        gradient = np.vstack([vectors.T @ errors + penalty * weights[:-1], errors.sum(axis=0)])
        cost = penalty / 2 * (weights[:-1] ** 2).sum() - (targets * logs).sum(dtype=np.float64)
        return float(cost), gradient.ravel().astype(np.float64)

    found = optimize.minimize(
        loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options={"maxiter": 50, "ftol": 1e-5}
    )
    return found.x.reshape(shape).astype(np.float32)


def scores(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return vectors @ weights[:-1] + weights[-1]
