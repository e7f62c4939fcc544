"""Fit the type weights: a softmax over each span's features, trained on soft labels."""

import numpy as np

from webner.learn.examples import Examples
from webner.text import features
from webner.text.jit import kernel

MAX_ROWS = 330_000
_EPOCHS, _RATE = 2, 0.07
_VISITS = 30_000  # examples; a small set is passed over until so many have been seen

# Training sees the name's own words far more reliably than tagging will. Hiding them makes the other features learn.
_IDENTITY = np.isin(features.TEMPLATES, ("name", "inside", "word[0]", "word[last]"))
_VIEWS = np.array(
    [
        np.ones(len(features.TEMPLATES), bool),
        np.array(features.TEMPLATES) != "name",
        ~_IDENTITY,
        features.AROUND | np.isin(features.TEMPLATES, ("kind[0] kind[last]", "length")),
    ]
)
_VIEW_SHARES = 0.15, 0.2, 0.25, 0.4
_RATES = np.select([np.array(features.TEMPLATES) == name for name in ("ngram", "topic", "name")], [0.2, 0.5, 6], 1.5)


@kernel
def _fit(
    rows: np.ndarray,
    starts: np.ndarray,
    templates: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    views: np.ndarray,
    visible: np.ndarray,
    weights: np.ndarray,
    rates: np.ndarray,
) -> None:
    """AdaGrad. A row of `targets` sums to that example's importance."""
    squares, errors = np.full(len(weights), 0.05, np.float32), np.empty(weights.shape[1], np.float32)
    shown = np.empty(features.MAX_FEATURES, np.uint32)
    for turn in range(len(order)):
        example, count = order[turn], 0
        for row in rows[starts[example] : starts[example + 1]]:
            shown[count] = row
            count += visible[views[turn], templates[row]]
        errors[:] = 0
        for row in shown[:count]:
            for column in range(len(errors)):
                errors[column] += weights[row, column]
        top, total, importance, size = errors.max(), np.float32(0), targets[example].sum(), np.float32(0)
        for column in range(len(errors)):
            errors[column] = np.exp(errors[column] - top)
            total += errors[column]
        for column in range(len(errors)):
            errors[column] = errors[column] / total * importance - targets[example, column]
            size += errors[column] ** 2
        for row in shown[: count if size > 1e-5 else 0]:
            squares[row] += size
            rate = rates[row] / np.sqrt(squares[row])
            for column in range(len(errors)):
                weights[row, column] -= rate * errors[column]


def fit(
    examples: Examples,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    epochs: int = _EPOCHS,
    rates: np.ndarray = _RATE * _RATES,
    shares: tuple[float, ...] = _VIEW_SHARES,
) -> np.ndarray:
    """Improve on these weights, in place. Return them centred: only differences between types matter."""
    random = np.random.default_rng(0)
    epochs = int(np.clip(_VISITS // max(len(targets), 1), epochs, 5 * epochs))
    order = np.concatenate([random.permutation(len(targets)) for _ in range(epochs)])
    views = random.choice(len(_VIEWS), len(order), p=shares)
    templates, rates = examples.templates.astype(np.uint8), rates[examples.templates].astype(np.float32)
    _fit(examples.rows, examples.starts, templates, targets.astype(np.float32), order, views, _VIEWS, weights, rates)
    weights -= weights.mean(axis=1, keepdims=True)
    return weights
