"""Turn the encoder's answers into type probabilities: for teaching, and for `--accurate`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from webner.encoder.categories import CATEGORIES
from webner.encoder.model import Encoder, unit

_OWNERS = np.array([number for number, (_, words) in enumerate(CATEGORIES) for _ in words])
_WORDS = [word for _, words in CATEGORIES for word in words]
_CATEGORY_SAY = 0.7  # in the choice between types


def categories(encoder: Encoder, states: np.ndarray) -> np.ndarray:
    """The probability of each category."""
    return special.softmax(encoder.logits(states, _WORDS), axis=1) @ np.eye(len(CATEGORIES), dtype=np.float32)[_OWNERS]


def vectors(encoder: Encoder, states: np.ndarray, names: Sequence[str], centre: np.ndarray) -> np.ndarray:
    """What the encoder makes of a name in its context, of its words, and of its head word."""
    heads = [re.split(" (?:of|for|in) ", name)[0].rpartition(" ")[2] for name in names]
    words, head = (unit(encoder.pieces(texts) @ encoder.vectors) for texts in (names, heads))
    return np.hstack([unit(states - centre), 0.4 * words, 0.25 * head], dtype=np.float32)


class Judge(NamedTuple):
    centre: np.ndarray  # the mean state
    weights: np.ndarray  # of a softmax over `vectors`, with the biases in a last row
    claims: np.ndarray  # per category, the share that each type has of it; what is left is "not a name"
    bar: np.ndarray  # the claimed probability at which a span is as likely a name as not
    lower_case: np.ndarray  # per type, how readily it takes a name without capitals

    def probabilities(self, found: np.ndarray, kinds: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """Of each type and of "not a name", from `vectors`, `categories` and whether each span is in lower case."""
        claimed = kinds @ self.claims
        types = special.softmax(
            found @ self.weights[:-1] + self.weights[-1] + _CATEGORY_SAY * np.log(claimed + 0.01), axis=1
        )
        types[lower] *= self.lower_case
        named = special.expit(3 * np.log(claimed.sum(axis=1) / self.bar + 1e-9))
        types *= named[:, None]
        return np.hstack([types, 1 - types.sum(axis=1, keepdims=True)], dtype=np.float32).clip(0, 1)
