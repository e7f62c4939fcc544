"""Number the features of training examples, and turn fitted weights into readable rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from webner.learn.tally import numbered
from webner.tag.analysis import Reading
from webner.text import features, hashing

Row = tuple  # template, value, then the weights
_NEGLIGIBLE = 0.02


class Examples(NamedTuple):
    """Example `i` has the features `rows[starts[i] : starts[i + 1]]`. The other arrays have an entry per feature."""

    rows: np.ndarray
    starts: np.ndarray
    keys: np.ndarray
    trace: np.ndarray  # its template, and where it first occurs

    @property
    def templates(self) -> np.ndarray:
        return self.trace[:, 0]

    @property
    def owners(self) -> np.ndarray:
        """The example that each entry of `rows` belongs to."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @property
    def matrix(self) -> sparse.csr_array:
        """Examples by features."""
        shape = len(self.starts) - 1, len(self.keys)
        return sparse.csr_array((np.ones(len(self.rows), np.float32), self.rows, self.starts.astype(np.int32)), shape)

    def start_from(self, rows: Sequence[Row], width: int) -> tuple[np.ndarray, list[Row]]:
        """Weights that are zero but for these rows, and those of the rows that no example has."""
        numbers = [features.TEMPLATES.index(row[0]) for row in rows]
        keys = features.keys_of(numbers, [row[1] for row in rows])
        places = hashing.find_all(hashing.table(self.keys), keys)
        weights = np.zeros((len(self.keys), width), np.float32)
        weights[places[places >= 0]] = np.array([row[2:] for row in rows]).reshape(-1, width)[places >= 0]
        return weights, [row for row, place in zip(rows, places.tolist(), strict=True) if place < 0]

    def strongest(self, weights: np.ndarray, limit: int) -> np.ndarray:
        """The features worth a row: those with the largest weights, and of these the most frequent."""
        sizes = np.abs(weights).max(axis=1)
        worth = sizes * np.sqrt(np.bincount(self.rows, minlength=len(sizes)))
        chosen = np.flatnonzero(sizes >= _NEGLIGIBLE)
        return np.sort(chosen[np.argsort(-worth[chosen], kind="stable")[:limit]])

    def values(self, reading: Reading, chosen: np.ndarray) -> list[str]:
        return features.values(reading.text, reading.atoms, self.trace[chosen])

    def readable(self, reading: Reading, weights: np.ndarray, chosen: np.ndarray) -> list[Row]:
        rounded = weights[chosen].astype(np.float64).round(2) + 0.0
        return [
            (features.TEMPLATES[template], value, *row)
            for template, value, row in zip(
                self.templates[chosen].tolist(), self.values(reading, chosen), rounded.tolist(), strict=True
            )
        ]


def _examples(keys: np.ndarray, trace: np.ndarray, starts: np.ndarray) -> Examples:
    rows, firsts, _ = numbered(keys)
    return Examples(rows, starts, keys[firsts], trace[firsts])


def of_spans(reading: Reading, spans: np.ndarray, templates: np.ndarray | None = None) -> Examples:
    """`templates` says of each template whether it is wanted."""
    keys, trace, starts = features.span_features(reading.text.tokens, reading.text.letters, reading.atoms, spans)
    if templates is None:
        return _examples(keys, trace, starts)
    wanted = np.flatnonzero(templates[trace[:, 0]])
    return _examples(keys[wanted], trace[wanted], wanted.searchsorted(starts))


def of_tokens(reading: Reading, places: np.ndarray, templates: int) -> Examples:
    keys, trace = features.token_features(reading.text.tokens, reading.atoms, places, templates)
    return _examples(keys, trace, np.arange(len(places) + 1) * templates)
