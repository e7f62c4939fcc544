"""Score each span for every type and for "not a name", which is the last column."""

import numpy as np

from webner.tag.detect import Weights
from webner.text.features import MAX_FEATURES, span_keys
from webner.text.hashing import find
from webner.text.jit import kernel, step


@kernel
def score_types(
    tokens: np.ndarray, letters: np.ndarray, atoms: np.ndarray, spans: np.ndarray, weights: Weights
) -> np.ndarray:
    slots, rows = weights
    scores = np.zeros((len(spans), rows.shape[1]), np.float32)
    keys, no_trace = np.empty(MAX_FEATURES, np.uint64), np.empty((0, 3), np.int32)
    found = np.empty(MAX_FEATURES, np.uint64)
    for span in range(len(spans)):
        hits = 0
        # Looking every key up before adding any row lets the processor overlap the cache misses.
        for feature in range(span_keys(tokens, letters, atoms, spans[span, 0], spans[span, 1], keys, no_trace)):
            row = find(slots, keys[feature])
            found[hits] = row
            hits += row >= 0
        for hit in range(hits):
            for column in range(np.uint64(rows.shape[1])):
                scores[span, column] += rows[found[hit], column]
    return scores


@step
def normalise(scores: np.ndarray, row: int, out: np.ndarray, out_row: int) -> int:
    """Write a row's softmax, and return its best column."""
    best, total = 0, 0.0
    for column in range(scores.shape[1]):
        if scores[row, column] > scores[row, best]:
            best = column
    top = scores[row, best]
    for column in range(scores.shape[1]):
        out[out_row, column] = np.exp(scores[row, column] - top)
        total += out[out_row, column]
    for column in range(scores.shape[1]):
        out[out_row, column] /= total
    return best


@kernel
def softmax(scores: np.ndarray) -> np.ndarray:
    probabilities = np.empty_like(scores)
    for row in range(len(scores)):
        normalise(scores, row, probabilities, row)
    return probabilities
