"""Fit the tagger's ordinary weights to labelled text, from nothing or from where bootstrapping left them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from webner.learn import boundaries, examples, student, usage
from webner.learn.corpus import Corpus, Pages, name_list
from webner.learn.examples import Row
from webner.learn.labels import Labels
from webner.learn.result import Result
from webner.learn.run import Run
from webner.learn.runs import covered
from webner.learn.spans import from_spans
from webner.learn.tally import Tally, paired
from webner.tag import analysis, detect, model
from webner.tag.analysis import Reading
from webner.text import describe, features, scan

log = logging.getLogger(__name__)
_FOLDS = 5
_VISITS = 1_200_000  # tokens
# Bounds are fitted to find too many spans, since the types' features see more and can still reject one. These learn
# from the mistakes of bounds that find yet more.
_MARGIN, _RASH_MARGIN = 3.0, 6.0
# True labels bear more and longer steps than a teacher's, and less hiding of a name's own words.
_EPOCHS, _VIEW_SHARES = 5, (0.35, 0.35, 0.2, 0.1)
_RATES = np.array([{"ngram": 0.04, "topic": 0.03, "name": 0.4}.get(name, 0.15) for name in features.TEMPLATES])


def _folds(tokens: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The tokens at which to cut the text into parts of about equal size: at sentences, and never within a span."""
    free = np.append(np.flatnonzero(tokens["flags"] & scan.SENTENCE), len(tokens))
    free = free[~covered(spans[spans[:, 0] < spans[:, 1]] + (1, 0), len(tokens) + 1)[free]]
    return np.unique(free[free.searchsorted(np.linspace(0, len(tokens), _FOLDS + 1))])


def _as_if_new(run: Run, corpus: Corpus, labels: Labels, spans: np.ndarray, known: Sequence[str]) -> Reading:
    """The labelled text, each part read without the names and word counts that only that part gives.

    Otherwise every name in training would be a known one, and the weights would learn to find no other.
    """
    texts = [page.text for page in labels.pages]
    reading = analysis.read([*texts, "\n\n".join(run.listed)], corpus.lexicon, name_list([], "seed"))
    tokens, bounds = reading.text.tokens, reading.text.bounds[: len(texts) + 1]
    cuts = _folds(tokens[: reading.text.documents[-2]], spans)
    offsets = np.append(tokens["start"][cuts[:-1]], bounds[-1])
    pieces = [(start, reading.joined[start:end]) for start, end in pairwise(np.union1d(bounds, offsets).tolist())]
    counts = [usage.count_words([text for at, text in pieces if low <= at < high]) for low, high in pairwise(offsets)]
    for fold, (low, high) in enumerate(pairwise(cuts)):
        lexicon = corpus.lexicon
        if len(corpus.pages) == len(texts) and len(counts) > 1:
            others = usage.merged([Pages(run.pool).counts, *counts[:fold], *counts[fold + 1 :]])
            usages = np.where(np.isin(others.hashes, corpus.titles.ranks), describe.RANK, usage.usages(others))
            lexicon = replace(corpus, counts=others, usages=usages.astype(np.uint8)).lexicon
        names = {name for name, first in zip(labels.names, labels.spans[:, 0], strict=True) if not low <= first < high}
        part = analysis.read(texts, lexicon, name_list([*known, *sorted(names)], "learned"))
        tokens[low:high], reading.atoms[low:high] = part.text.tokens[low:high], part.atoms[low:high]
    within = covered(spans[spans[:, 0] < spans[:, 1]] + (1, 0), len(tokens))
    tokens["flags"][within] &= ~np.uint8(scan.LINE | scan.SENTENCE)
    return reading


def _false_spans(reading: Reading, spans: np.ndarray, start: Sequence[Row]) -> np.ndarray:
    """What bounds fitted to the other parts wrongly find in each part."""
    tokens, places = reading.text.tokens, np.arange(reading.text.documents[-2])
    found = []
    for low, high in pairwise(_folds(tokens[: len(places)], spans)):
        others = np.delete(places, np.s_[low:high])
        rows = (
            boundaries.fit(reading, spans, others, None, start, margin=_RASH_MARGIN, visits=0) if len(others) else start
        )
        weights = model.weights(model.compile_weights("boundary", rows, 5), "boundary", 5)
        scores = detect.score_roles(tokens[low:high], reading.atoms[low:high], reading.claims, weights)
        found.append(detect.decode(tokens[low:high], scores)[0] + low)
    guesses = np.concatenate(found)
    return guesses[Tally(paired(*spans.T))(paired(*guesses.T)) == 0]


def _true_spans(labels: Labels, prior: Result | None, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The labelled spans and their types, with those that bootstrapping found of types that only the seeds have."""
    if prior is None:
        return labels.spans, labels.columns
    spans, columns = prior.mentions.spans, prior.labels.argmax(axis=1)
    unlabelled = np.setdiff1d(np.arange(len(labels.seeds.names)), labels.columns)
    taken = np.append(0, covered(labels.spans, len(prior.corpus.tokens)).cumsum())
    chosen = np.isin(columns, unlabelled) & (prior.labels.max(axis=1) > 0.5) & (spans[:, 0] < end)
    chosen &= taken[spans[:, 0]] == taken[spans[:, 1] + 1]
    return np.vstack([labels.spans, spans[chosen]]), np.append(labels.columns, columns[chosen])


def learn(run: Run, corpus: Corpus, labels: Labels, prior: Result | None = None) -> Result:
    """The labelled pages come first in the corpus. `prior` is what bootstrapping learned from it."""
    log.info("Fitting the weights to %s labelled names.", f"{len(labels.spans):,}")
    end, width = corpus.reading.text.documents[len(labels.pages)], len(run.seeds.names) + 1
    result = from_spans(run, corpus, labels.spans, labels.columns, len(labels.spans), prior)
    spans, columns = _true_spans(labels, prior, end)
    known = run.listed + corpus.written(result.mentions.spans[result.learned[result.rounds > 0]])
    reading = _as_if_new(run, corpus, labels, spans, known)

    start = prior.boundary_weights if prior else boundaries.by_capitals()
    # A first pass reads the text as the finished tagger will, so that even a name labelled only once is found again.
    names = name_list(known + labels.names, "learned")
    again = analysis.read([page.text for page in labels.pages], corpus.lexicon, names)
    again.text.tokens["flags"] = reading.text.tokens["flags"][:end]
    rows = boundaries.fit(again, spans, np.arange(end), None, start, margin=_MARGIN, visits=0)
    result.boundary_weights = boundaries.fit(reading, spans, np.arange(end), None, rows, margin=_MARGIN, visits=_VISITS)

    false = _false_spans(reading, spans, start)
    targets = np.eye(width, dtype=np.float32)[np.append(columns, np.full(len(false), -1))]
    listed = result.mentions.listed & (prior is None)  # seeds and corrections, unless the prior has learned from them
    found = examples.of_spans(reading, np.vstack([spans, false, result.mentions.spans[listed]]))
    weights, unmet = found.start_from(prior.type_weights if prior else [], width)
    targets = np.vstack([targets, result.labels[listed]])
    weights = student.fit(found, targets, weights, epochs=_EPOCHS, rates=_RATES, shares=_VIEW_SHARES)
    result.type_weights = found.readable(reading, weights, found.strongest(weights, student.MAX_ROWS)) + unmet
    return result
