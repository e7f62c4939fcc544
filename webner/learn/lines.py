"""The three line filters."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from webner.learn.corpus import Corpus
from webner.learn.runs import covered
from webner.text import scan

MIN_CHARACTERS = 80
_IDEOGRAPH_WEIGHT = 3  # an ideograph says about as much as three letters
KEPT, NO_NAME, TOO_SHORT, NO_CONTEXT = range(4)
_REASONS = {NO_NAME: "no name", TOO_SHORT: f"under {MIN_CHARACTERS} characters", NO_CONTEXT: "no context"}


class Lines(NamedTuple):
    spans: np.ndarray  # first and last token
    verdicts: np.ndarray

    def of(self, places: np.ndarray) -> np.ndarray:
        return self.spans[:, 0].searchsorted(places, "right") - 1

    def dropped(self) -> Counter[str]:
        return Counter({reason: int((self.verdicts == verdict).sum()) for verdict, reason in _REASONS.items()})


def filter_lines(corpus: Corpus, names: np.ndarray, *, lenient: bool = False) -> Lines:
    """Judge the pages' lines, given the spans of names. If `lenient`, pages made mostly of short lines keep them."""
    tokens = corpus.tokens[: corpus.end]
    if not len(tokens):
        return Lines(np.empty((0, 2), np.int64), np.empty(0, np.int64))
    firsts = np.flatnonzero(tokens["flags"] & (scan.LINE | scan.SENTENCE) == scan.LINE | scan.SENTENCE)
    lasts = np.append(firsts[1:], len(tokens)) - 1
    inside = covered(names, len(corpus.tokens))[: corpus.end]
    named, context, ideographs = (
        np.add.reduceat(marks, firsts, dtype=np.int64)
        for marks in (inside, ~inside & (tokens["shape"] >= scan.IDEOGRAPH), tokens["shape"] == scan.IDEOGRAPH)
    )
    short = tokens["end"][lasts] - tokens["start"][firsts] + (_IDEOGRAPH_WEIGHT - 1) * ideographs < MIN_CHARACTERS
    if lenient and named[short].sum() > named[~short].sum() / 2:
        short[:] = False
    verdicts = np.select([named == 0, short, context == 0], [NO_NAME, TOO_SHORT, NO_CONTEXT], KEPT)
    return Lines(np.stack([firsts, lasts], axis=1), verdicts)
