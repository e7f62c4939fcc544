"""Fit the model by which text is divided: known words, the spelling of new ones, and what stands beside each class."""

import numpy as np

from webner.learn.unspaced.segment import FIRST, LAST, LONGEST_NEW, MIDDLE, NEXT_TO_LAST, SIZES, Characters, Model

_NEW_NAMES, _NEW_WORDS = 1.0, 0.01  # new names for each known one; the share of text that is other new words
_CONTEXT_SAY = 0.6
_SMOOTHING = 300


def sums(groups: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """The sum of each group's rows."""
    return np.stack([np.bincount(groups, column, size) for column in weights.T], axis=1)


def _neighbours(text: Characters, pairs: np.ndarray, nearest: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Per pair of characters, how much it favours each type. A rare pair goes by its nearest character."""
    share = labels.mean(axis=0) + 1e-9
    alone = sums(text.numbers[nearest], labels, text.numbers.max() + 1)
    alone = (alone + 50 * share) / (alone.sum(axis=1, keepdims=True) + 50)
    seen = sums(text.pairs[pairs], labels, text.pairs.max() + 1)
    characters = np.zeros(len(seen), np.int64)
    characters[text.pairs] = np.roll(text.numbers, pairs[0] - nearest[0])
    odds = np.log((seen + 20 * alone[characters]) / share)
    return _CONTEXT_SAY * (odds - odds[:, -1:])


def _spellings(text: Characters, spans: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each character's probability by size, place and class, smoothed by leaving out first the size, then the place."""
    (first, last), size = spans.T, text.numbers.max() + 1
    every, kinds = np.arange(len(spans)), np.minimum(last - first - 1, SIZES - 1)
    middles, long = np.maximum(last - first - 2, 0), every[last - first > 1]
    owners = np.repeat(every, middles)
    inner = first[owners] + 1 + np.arange(len(owners)) - np.repeat(middles.cumsum() - middles, middles)
    counts = np.zeros((size, SIZES, LAST + 1, weights.shape[1]), np.float32)
    for place, at, own in (
        (FIRST, first, every),
        (MIDDLE, inner, owners),
        (NEXT_TO_LAST, last[long] - 1, long),
        (LAST, last, every),
    ):
        cells = text.numbers[at] * SIZES + (SIZES - 1 if place == MIDDLE else kinds[own])
        counts[:, :, place] = sums(cells, weights[own], size * SIZES).reshape(size, SIZES, -1)
    chances = np.bincount(text.numbers)[:, None, None, None] ** 0.6
    chances /= chances.sum()
    for seen in counts.sum(axis=(1, 2), keepdims=True), counts.sum(axis=1, keepdims=True), counts:
        chances = (seen + _SMOOTHING * chances) / (seen.sum(axis=0) + _SMOOTHING)
    return chances


def fit(
    text: Characters, counts: np.ndarray, spelt: np.ndarray, weights: np.ndarray, met: np.ndarray, labels: np.ndarray
) -> Model:
    """From each known word's `counts` per class, distinct words `spelt` with their `weights`, and mentions `met`."""
    sizes = spelt[:, 1] - spelt[:, 0] + 1
    able = (sizes > 1) & (sizes <= LONGEST_NEW)
    lengths, shares = sums(sizes[able], weights[able], LONGEST_NEW + 1) + 0.1, counts / counts.sum()
    lengths *= np.append(_NEW_NAMES * shares.sum(axis=0)[:-1], _NEW_WORDS) / lengths.sum(axis=0)
    first, after = met[:, 0], np.minimum(met[:, 1] + 1, len(text.words) - 1)
    return Model(
        np.log(shares + 1e-30),
        np.log(lengths + 1e-30),
        np.log(_spellings(text, spelt[able], weights[able])),
        _neighbours(text, first - 2, first - 1, labels),
        _neighbours(text, after, after, labels),
    )
