"""Turn the encoder's answers about names without context into type probabilities, for `--accurate`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from webner.encoder.model import Encoder, bare_prompt, unit


def vectors(encoder: Encoder, centred: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Of each name's state, and of its last character, where a feature word stands."""
    return np.hstack([unit(centred), 0.5 * unit(encoder.pieces([name[-1] for name in names]) @ encoder.vectors)])


class BareJudge(NamedTuple):
    centre: np.ndarray  # the mean state
    weights: np.ndarray  # of a softmax over `vectors`, with the biases in a last row

    def probabilities(self, encoder: Encoder, names: Sequence[str]) -> np.ndarray:
        """Of each type and of "not a name"."""
        if not names:
            return np.empty((0, self.weights.shape[1]), np.float32)
        distinct, places = np.unique(np.array(names, object), return_inverse=True)
        found = vectors(encoder, encoder.states([bare_prompt(name) for name in distinct]) - self.centre, list(distinct))
        return special.softmax(found @ self.weights[:-1] + self.weights[-1], axis=1)[places].astype(np.float32)
