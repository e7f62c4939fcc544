"""The paper's method: count what the seeds' own mentions show, and learn nothing further."""

import numpy as np

from webner.learn import boundaries, examples, student, tables
from webner.learn.lines import filter_lines
from webner.learn.mentions import find_mentions
from webner.learn.result import Result
from webner.learn.run import Run
from webner.learn.runs import unseen_are_names
from webner.text import features


def learn(run: Run) -> Result:
    corpus = run.first_pages()
    spans = np.ascontiguousarray(corpus.reading.claims[:, :2])
    lines = filter_lines(corpus, spans)
    mentions = find_mentions(corpus, spans, lines, run.seeds, run.rejected)
    usable = (mentions.kept | mentions.listed) & mentions.seed[:, :-1].any(axis=1)
    found = examples.of_spans(corpus.reading, spans[usable])
    counts = tables.count(found, mentions.seed[usable, :-1].astype(np.float32), mentions.keys[usable])
    weights = tables.weights(found, counts)
    rows = found.readable(corpus.reading, weights, found.strongest(weights, student.MAX_ROWS))
    # Every candidate gets one of the types: "not a name" scores 0, and each length speaks for all the others.
    every = [("length", str(length), *[50.0] * len(run.seeds.names)) for length in range(1, features.MAX_LENGTH + 1)]
    none = np.empty(0, np.int64)
    type_weights = [(*row, 0.0) for row in rows + every]
    return Result(
        corpus,
        lines,
        mentions,
        mentions.seed * 1.0,
        none,
        none,
        boundaries.by_capitals(unseen_are_names(corpus.tokens)),
        type_weights,
    )
