"""Witten-Bell smoothing, and the rows in which language models are stored."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import orjson

from webner.learn.examples import Row

Counts = Mapping[str, float]


class Smoothed:
    """The chance of a word, from counts. They leave to `lower` a share that grows with the number of distinct words."""

    def __init__(self, counts: Counts, lower: Callable[[str], float]) -> None:
        self.counts, self.lower = counts, lower
        self.total = sum(counts.values()) + len(counts) or 1
        self.back_off = len(counts) / self.total or 1.0

    def __call__(self, word: str) -> float:
        return self.counts.get(word, 0) / self.total + self.back_off * self.lower(word)

    def ratio_rows(self, model: str) -> Iterator[Row]:
        """The model that, added to the lower one, gives this one."""
        yield model, "", "", weight(self.back_off)
        yield from ((model, "", word, weight(self(word) / self.lower(word))) for word in self.counts)

    def bigram_rows(self, model: str, previous: str, seen: float = 1.0, unseen: float = 1.0) -> Iterator[Row]:
        """What follows one word, in a model that has the lower one's words, with the chances times these factors."""
        yield model, previous, "", weight(self.back_off * unseen)
        yield from ((model, previous, word, weight(self(word) * seen)) for word in self.counts)


def weight(chance: float) -> float:
    return round(math.log(chance), 3)


def transition(source: str, target: str, chance: float, *models: str) -> Row:
    return source, target, weight(chance), orjson.dumps(models).decode()


def count_pairs(
    lefts: Sequence[str], left: np.ndarray, rights: Sequence[str], right: np.ndarray, limit: int | None = None
) -> defaultdict[str, Counter[str]]:
    """How often each of `rights` goes with each of `lefts`, given pairs of places in them. The most frequent stay."""
    pairs, counts = np.unique(left.astype(np.int64) * len(rights) + right, return_counts=True)
    chosen = np.sort(np.argsort(-counts, kind="stable")[:limit])
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair, count in zip(pairs[chosen].tolist(), counts[chosen].tolist(), strict=True):
        found[lefts[pair // len(rights)]][rights[pair % len(rights)]] = count
    return found


def with_edges(items: np.ndarray, begins: np.ndarray, edge: int) -> np.ndarray:
    """The items with `edge` before each that begins a line, and after the last."""
    return np.insert(items, np.append(np.flatnonzero(begins), len(items)), edge)
