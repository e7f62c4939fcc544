"""Weights for single words, whether or not the examples have them: a linear map of the encoder's word vectors."""

from collections.abc import Sequence

import numpy as np

from webner.encoder.model import Encoder
from webner.learn import softmax
from webner.learn.examples import Examples, Row
from webner.tag.analysis import Reading
from webner.text import features

_SCALES = {
    "inside": 1,
    "word[0]": 1,
    "word[last]": 1,
    "word[-1]": 1,
    "word[+1]": 1,
    "word[-2]": 1,
    "word[+2]": 1,
    "topic": 0.4,
}
_DIMENSIONS, _PENALTY = 256, 3e-5
_ROWS_OF_UNMET_WORDS = 70_000


class WordMap:
    def __init__(self, encoder: Encoder, reading: Reading, examples: Examples, targets: np.ndarray) -> None:
        self.encoder, self.reading = encoder, reading
        vectors = encoder.vectors
        self.table = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_DIMENSIONS:]
        matrix = examples.matrix.tocsc()
        parts = [matrix[:, rows] @ self._vectors(words, name) for name, rows, words in self._words(examples)]
        self.maps = softmax.fit(np.hstack(parts), targets, _PENALTY)[:-1].reshape(len(parts), self.table.shape[1], -1)

    def _words(self, examples: Examples) -> list[tuple[str, np.ndarray, list[str]]]:
        rows = [np.flatnonzero(examples.templates == features.TEMPLATES.index(name)) for name in _SCALES]
        return [(name, some, examples.values(self.reading, some)) for name, some in zip(_SCALES, rows, strict=True)]

    def _vectors(self, words: Sequence[str], template: str) -> np.ndarray:
        return _SCALES[template] * self.encoder.pieces(words) @ self.table

    def weights(self, examples: Examples) -> np.ndarray:
        """A row for each of their features."""
        weights = np.zeros((len(examples.keys), self.maps.shape[2]), np.float32)
        for (name, rows, words), part in zip(self._words(examples), self.maps, strict=True):
            weights[rows] = _SCALES[name] * self.encoder.pieces(words) @ (self.table @ part)
        return weights

    def unmet(self, examples: Examples) -> list[Row]:
        """The strongest rows for words of the encoder's vocabulary that the examples lack."""
        words = sorted(word for word in self.encoder.tokenizer.get_vocab() if word.isalpha() and word == word.lower())
        names = np.repeat(list(_SCALES), len(words)).tolist()
        keys = features.keys_of([features.TEMPLATES.index(name) for name in names], words * len(_SCALES))
        weights = np.vstack([self._vectors(words, name) @ part for name, part in zip(_SCALES, self.maps, strict=True)])
        sizes = np.ptp(weights, axis=1) * ~np.isin(keys, examples.keys)
        chosen = np.argsort(-sizes, kind="stable")[: min(_ROWS_OF_UNMET_WORDS, np.count_nonzero(sizes))]
        rows = (weights[chosen].astype(np.float64).round(2) + 0.0).tolist()
        return [(names[at], words[at % len(words)], *row) for at, row in zip(chosen.tolist(), rows, strict=True)]
