"""The words of unspaced text, described by their neighbours and their spelling."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from webner.learn.corpus import Corpus
from webner.learn.tally import Tally, chance, distinct, mixed, numbered, paired
from webner.learn.unspaced import segment
from webner.text.hashing import atom, find_all, table

_LONGEST_TITLE, _MENTIONS, _DIMENSIONS = 20, 300, 96
_STOPS = np.array([atom(mark) for mark in ",。;"])
_QUALIFIER, _BRACKETED = re.compile(r"\s*[(（].*"), re.compile(f"《([^《》\n]{{2,{_LONGEST_TITLE}}})》")


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """An entry per word in each array."""

    spans: np.ndarray  # one mention
    keys: np.ndarray
    counts: np.ndarray
    spread: np.ndarray  # the number of pages that have it
    phrase: np.ndarray  # whether it is only one of the longer strings
    titled: np.ndarray  # whether it is the title of a page
    bracketed: np.ndarray  # the share of its mentions that stand in the brackets of a work's title
    dotted: np.ndarray  # the share that stand beside the dot of a foreign name
    burst: np.ndarray  # the log of its mentions per page that has it: a name is repeated
    generic: np.ndarray  # whether it ends several titles and starts few, as 大学 does
    contexts: sparse.csr_array
    spellings: sparse.csr_array

    def rows(self, keys: np.ndarray) -> np.ndarray:
        return find_all(table(self.keys), keys)


def _spans_at(corpus: Corpus, text: segment.Characters, places: list[tuple[int, int]]) -> np.ndarray:
    """The spans at these offsets, if they could be one word."""
    offsets = np.array(places, np.int64).reshape(-1, 2) - [0, 1]
    spans = np.ascontiguousarray(corpus.tokens["start"]).searchsorted(offsets, "right") - 1
    breaks = (~text.joins).cumsum()
    return spans[(breaks[spans[:, 0]] == breaks[spans[:, 1]]) & (spans[:, 1] > spans[:, 0])]


def _titles(corpus: Corpus, text: segment.Characters) -> np.ndarray:
    """Where each page first gives its title."""
    places = []
    for page, low in zip(corpus.pages, corpus.reading.text.bounds.tolist(), strict=False):
        title = _QUALIFIER.sub("", page.title)
        if 1 < len(title) <= _LONGEST_TITLE and (at := page.text.find(title)) >= 0:
            places.append((low + at, low + at + len(title)))
    return _spans_at(corpus, text, places)


def _bracketed(corpus: Corpus, text: segment.Characters) -> np.ndarray:
    return _spans_at(corpus, text, [found.span(1) for found in _BRACKETED.finditer(corpus.reading.joined)])


def _matrix(rows: np.ndarray, columns: list[np.ndarray], size: int) -> sparse.csr_array:
    """A unit row per word, from the values that its mentions have in each of these columns. Rare values weigh more."""
    features = numbered(np.concatenate([paired(values, np.array([at])) for at, values in enumerate(columns)]))[0]
    counts = sparse.csr_array(
        (np.ones(len(features), np.float32), (np.tile(rows, len(columns)), features)), (size, features.max() + 1)
    )
    having = np.bincount(counts.indices)
    counts = counts[:, having > 1].sqrt() @ sparse.diags_array(np.log1p(size / having[having > 1]))
    return (sparse.diags_array(1 / (linalg.norm(counts, axis=1) + 1e-9)) @ counts).astype(np.float32)


def has_dot(text: segment.Characters, spans: np.ndarray) -> np.ndarray:
    dots = text.dots.cumsum()
    return dots[spans[:, 1]] > dots[spans[:, 0]]


def _spellings(text: segment.Characters, spans: np.ndarray) -> sparse.csr_array:
    (first, last), numbers = spans.T, text.numbers
    size = np.minimum(last - first, 5)
    columns = [numbers[last], paired(numbers[last], size), text.pairs[last - 1], paired(numbers[first], size)]
    columns += [
        text.pairs[first],
        paired(size, has_dot(text, spans)),
        numbers[last - 1],
        numbers[(first + last) // 2],
        numbers[first],
    ]
    return _matrix(np.arange(len(spans)), columns, len(spans))


def describe(corpus: Corpus, text: segment.Characters, words: np.ndarray, longer: np.ndarray) -> Vocabulary:
    """`words` divides the text. The `longer` strings, the titles, the works and the seeds count as words too."""
    tokens, divided = corpus.tokens, segment.keys(corpus.tokens, words)
    titled, works = _titles(corpus, text), _bracketed(corpus, text)
    spans = np.concatenate([words[words[:, 1] > words[:, 0]], titled, works, corpus.reading.claims[:, :2]])
    basic, often = Tally(segment.keys(tokens, spans)), Tally(wholes := segment.keys(tokens, longer))(wholes) > 2
    spans = np.concatenate([spans, longer[often]])
    spans = spans[distinct(paired(*spans.T))]
    keys = segment.keys(tokens, spans)
    rows, firsts, _ = numbered(mixed(keys))
    spread = np.bincount(rows[distinct(paired(keys, corpus.page_of(spans[:, 0])))])
    counts, keys = np.bincount(rows), keys[firsts]
    some = np.flatnonzero(chance(paired(*spans.T)) * counts[rows] < _MENTIONS)
    (first, last), owner = spans[some].T, np.repeat(np.arange(len(words)), words[:, 1] - words[:, 0] + 1)
    following = np.minimum(last + 1, len(tokens) - 1)
    divided = np.where(words[:, 0] == words[:, 1], text.numbers[words[:, 0]].astype(np.uint64), divided)
    ends = np.append(np.flatnonzero(np.isin(tokens["word"], _STOPS)), len(tokens))
    closing = ends[np.minimum(ends.searchsorted(last + 3), len(ends) - 1)] - 1  # a clause ends in what its subject is
    around = [
        divided[owner[first - 1]],
        divided[owner[following]],
        text.numbers[first - 1],
        text.numbers[following],
        text.pairs[closing - 1],
    ]
    dots, titled = np.append(text.dots, False), titled[distinct(segment.keys(tokens, titled))]
    parts = owner[titled[(owner[titled[:, 0]] < owner[titled[:, 1]]) & ~has_dot(text, titled)]]
    opens, closes = (Tally(divided[column])(keys) for column in parts.T)
    return Vocabulary(
        spans[firsts],
        keys,
        counts,
        spread,
        basic(keys) == 0,
        Tally(segment.keys(tokens, titled))(keys) > 0,
        Tally(segment.keys(tokens, works))(keys) / counts,
        np.bincount(rows, dots[spans[:, 0] - 1] | dots[spans[:, 1] + 1]) / (counts + 1),
        np.log((counts + 1) / (spread + 0.5)).clip(0, 1.5),
        closes > 1 + 2 * opens,
        _matrix(rows[some], around, len(keys)),
        _spellings(text, spans[firsts]),
    )


def reduced(contexts: sparse.csr_array, among: np.ndarray) -> np.ndarray:
    """Short unit vectors, along the directions in which the contexts of these words differ most."""
    some = contexts[among]
    basis = np.random.default_rng(0).standard_normal((len(among), min(len(among) // 12 + 1, _DIMENSIONS)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(some @ (some.T @ basis))[0]
    axes = some.T @ basis
    sizes, turns = np.linalg.eigh(axes.T @ axes)
    vectors = contexts @ (axes @ turns / np.maximum(sizes, 1e-6) ** 0.7)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
