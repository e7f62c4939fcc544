"""The paper's tables of n-grams and contexts, and the type weights that follow from their counts."""

from collections.abc import Iterator, Sequence

import numpy as np

from webner.learn.corpus import Corpus
from webner.learn.examples import Examples, Row
from webner.learn.lines import Lines
from webner.learn.runs import covered
from webner.learn.tally import distinct, mixed, numbered
from webner.text import describe, features, scan

# A feature's weight for a type is its template's strength times the log of how much it favours that type.
_STRENGTHS = {
    **dict(zip(features.CONTEXT_TEMPLATES, (0.15, 0.4, 0.9, 0.5, 0.2, 0.1), strict=True)),
    **{"word[-2] word[-1]": 0.5, "word[+1] word[+2]": 0.3, "topic": 0.08, "ngram": 0.12},
}
_STRENGTH = np.array([_STRENGTHS.get(name, 0.0) for name in features.TEMPLATES], np.float32)
_SMOOTHING = np.where(features.AROUND, 3.0, 0.7).astype(np.float32)
_POSITIONS = dict(zip(map(features.TEMPLATES.index, features.CONTEXT_TEMPLATES), (-3, -2, -1, 1, 2, 3), strict=True))
MAX_ROWS = 150_000  # n-grams, context words, and words of each complete context: the most frequent are kept


def count(examples: Examples, targets: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Each feature's count per type: of mentions for a context, and of distinct names for the rest."""
    having, once = examples.matrix.T, np.zeros_like(targets)
    once[distinct(names)] = targets[distinct(names)]
    return np.where(features.AROUND[examples.templates, None], having @ targets, having @ once)


def weights(examples: Examples, counts: np.ndarray) -> np.ndarray:
    """Naive Bayes, with the types made equally likely."""
    around = features.AROUND[examples.templates]
    sizes = np.where(around[:, None], counts[around].sum(axis=0), counts[~around].sum(axis=0)) + 1
    total, smoothing = counts.sum(axis=1, keepdims=True), _SMOOTHING[examples.templates, None]
    shares = counts / sizes
    shares *= counts.shape[1] / (shares.sum(axis=1, keepdims=True) + 1e-20)
    return _STRENGTH[examples.templates, None] * np.log((shares * total + smoothing) / (total + smoothing))


def _rows(
    corpus: Corpus, examples: Examples, counts: np.ndarray, among: np.ndarray
) -> Iterator[tuple[int, str, int, int, float]]:
    """Template, value, type, count and probability."""
    totals = counts.sum(axis=1)
    chosen = np.flatnonzero(among & (totals > 0))
    chosen = chosen[np.argsort(-totals[chosen], kind="stable")]
    chosen = chosen[np.count_nonzero(counts[chosen], axis=1).cumsum() <= MAX_ROWS]
    values, templates = examples.values(corpus.reading, chosen), examples.templates[chosen].tolist()
    rows, columns = np.nonzero(counts[chosen])
    found = counts[chosen[rows], columns].astype(np.int64)
    shares = (found / totals[chosen[rows]].astype(np.int64)).round(4)
    for row, column, number, share in zip(
        rows.tolist(), columns.tolist(), found.tolist(), shares.tolist(), strict=True
    ):
        yield templates[row], values[row], column, number, share


def ngram_rows(corpus: Corpus, examples: Examples, counts: np.ndarray, types: Sequence[str]) -> list[Row]:
    found = _rows(corpus, examples, counts[:, : len(types)], examples.templates == features.NGRAM)
    return [(value, types[column], number, share) for _, value, column, number, share in found]


def context_rows(corpus: Corpus, examples: Examples, counts: np.ndarray, types: Sequence[str]) -> list[Row]:
    found = _rows(corpus, examples, counts[:, : len(types)], np.isin(examples.templates, list(_POSITIONS)))
    return [
        (word, _POSITIONS[template], types[column], number, share)
        for template, word, column, number, share in found
        if word != "EDGE"
    ]


def complete_context_rows(
    corpus: Corpus, lines: Lines, spans: np.ndarray, labels: np.ndarray, types: Sequence[str]
) -> list[Row]:
    """For each type, the words of all lines that mention it, less the names themselves. `labels` is span by type."""
    tokens, rows = corpus.tokens, []
    outside = ~covered(spans, len(tokens)) & (tokens["shape"] != scan.SYMBOL)
    places = np.flatnonzero(outside & covered(lines.spans[np.unique(lines.of(spans[:, 0]))], len(tokens)))
    numbers, firsts, _ = numbered(mixed(corpus.reading.atoms[places, describe.WORD]))
    line = lines.of(places)
    for column, kind in enumerate(types):
        mentions = np.zeros(len(lines.spans), bool)
        mentions[lines.of(spans[labels[:, column] > 0, 0])] = True
        counts = np.bincount(numbers[mentions[line]], minlength=len(firsts))
        chosen = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MAX_ROWS // len(types))]
        for at, number in zip(places[firsts[chosen]].tolist(), counts[chosen].tolist(), strict=True):
            numeric = scan.NUMBER <= tokens[at]["shape"] <= scan.YEAR
            rows.append((kind, "NUM" if numeric else corpus.reading.text.folded(at, at), number))
    return rows
