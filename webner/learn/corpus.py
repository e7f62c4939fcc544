"""The pages of one training run, read as one sequence of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from webner.collect.page import Page
from webner.learn import runs, usage
from webner.tag import analysis, known, model
from webner.text import describe, fold, hashing
from webner.workers import ordered_map

_BATCH_CHARACTERS = 2_000_000
_ORDINARY = (describe.UNSEEN, describe.CAPITAL, describe.MIXED, describe.COMMON, describe.PLAIN)


@dataclass(frozen=True, slots=True)
class Corpus:
    pages: Sequence[Page]
    searched: np.ndarray  # per page, whether a search found it
    counts: usage.WordCounts
    usages: np.ndarray
    titles: runs.Titles
    reading: analysis.Reading  # of the pages, then of a list of the seeds, so that each has at least one mention

    @property
    def end(self) -> int:
        """The number of tokens in the pages themselves."""
        return int(self.reading.text.documents[-2])

    @property
    def tokens(self) -> np.ndarray:
        return self.reading.text.tokens

    @property
    def lexicon(self) -> describe.Lexicon:
        return _lexicon(self.counts, self.usages)

    def page_of(self, places: np.ndarray) -> np.ndarray:
        return self.reading.text.documents.searchsorted(places, "right") - 1

    def written(self, spans: np.ndarray) -> list[str]:
        """The spans as the pages write them, with plain spaces."""
        starts, ends = self.tokens["start"][spans[:, 0]].tolist(), self.tokens["end"][spans[:, 1]].tolist()
        return [" ".join(self.reading.joined[start:end].split()) for start, end in zip(starts, ends, strict=True)]


def _lexicon(counts: usage.WordCounts, usages: np.ndarray) -> describe.Lexicon:
    return describe.Lexicon(hashing.table(describe.word_keys(counts.hashes)), usages)


def _heads(seeds: Sequence[str]) -> np.ndarray:
    """The words that end a seed of capitals and then lower case, or the first part of one that starts with a year."""
    found = []
    for seed in seeds:
        words = list(takewhile(lambda word: word not in usage.FUNCTION_WORDS, seed.split()))
        if len(words) > 1 and (
            (seed[0].isupper() and words[-1].islower()) or (seed[:4].isdigit() and words[-1].isalpha())
        ):
            found.append(fold(words[-1]))
    return hashing.atoms(found)


def name_list(names: Sequence[str], source: str) -> known.Names:
    """Names to look out for, whatever their types."""
    return model.names(model.compile_names([""], [(name, "", source) for name in names]), [""])


def _batches(pages: Iterable[Page]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for page in pages:
        batch.append(page.text)
        size += len(page.text)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


class Pages:
    """Gathers pages and counts their words."""

    def __init__(self, pool: Executor) -> None:
        self.pool = pool
        self.pages: list[Page] = []
        self.searched: list[bool] = []
        self.counts = usage.count_words([" ".join(usage.FUNCTION_WORDS)])
        self.counts.counts[:] = 0
        self._titles: runs.Titles | None = None

    def copy(self) -> "Pages":
        twin = Pages(self.pool)
        twin.pages, twin.searched, twin.counts = [*self.pages], [*self.searched], self.counts
        twin._titles = self._titles
        return twin

    def add(self, pages: Iterable[Page], *, searched: bool, characters: int) -> int:
        """Count all these pages, keep the first so many characters of them, and return how many were kept."""
        before = len(self.pages)

        def kept() -> Iterator[Page]:
            room = characters
            for page in pages:
                if room > 0:
                    room -= len(page.text)
                    self.pages.append(page)
                    self.searched.append(searched)
                yield page

        self.counts = usage.merged([self.counts, *ordered_map(self.pool, usage.count_words, _batches(kept()))])
        return len(self.pages) - before

    def read(self, seeds: known.Names, listed: Sequence[str]) -> Corpus:
        """The first time, the pages are read twice: how they read depends on the titles found in them."""
        texts, usages = [*(page.text for page in self.pages), "\n\n".join(listed)], usage.usages(self.counts)
        if self._titles is None:
            reading = analysis.read(texts, _lexicon(self.counts, usages), seeds)
            self._titles = runs.find_titles(reading, runs.find_runs(reading))
            del reading
        titles = self._titles
        usages[np.isin(self.counts.hashes, titles.given) & (usages == describe.PROPER)] = describe.GIVEN
        usages[np.isin(self.counts.hashes, titles.ranks)] = describe.RANK
        usages[np.isin(self.counts.hashes, _heads(listed)) & np.isin(usages, _ORDINARY)] = describe.HEAD
        reading = analysis.read(texts, _lexicon(self.counts, usages), seeds)
        return Corpus(tuple(self.pages), np.array([*self.searched, True]), self.counts, usages, titles, reading)
