"""The names, lines and counts of a knowledge base, for the methods that are given typed spans or decode them."""

from dataclasses import replace

import numpy as np

from webner.learn.corpus import Corpus
from webner.learn.lines import filter_lines
from webner.learn.mentions import find_mentions, mean_by
from webner.learn.result import MAX_NAMES, Result
from webner.learn.run import Run
from webner.learn.tally import Tally, ranks


def from_spans(
    run: Run, corpus: Corpus, spans: np.ndarray, columns: np.ndarray, labelled: int, prior: Result | None = None
) -> Result:
    """A result without weights. The first so many spans are `labelled`; `prior` supplies the pages after the last."""
    labels = np.eye(len(run.seeds.names) + 1, dtype=np.float32)[columns]
    rest = prior.mentions.spans if prior else corpus.reading.claims[:, :2]
    start = corpus.reading.text.documents[corpus.page_of(spans[-1, 0]) + 1] if prior else corpus.end
    dropped = rest[:, 0].searchsorted(start)
    every = np.vstack([spans, rest[dropped:]])
    lines = filter_lines(corpus, every, lenient=True)
    mentions = find_mentions(corpus, every, lines, run.seeds, run.rejected)
    labels = np.vstack([labels, prior.labels[dropped:] if prior else mentions.seed[len(spans) :]])

    own, seeds = np.arange(len(spans)), Tally(mentions.keys[mentions.is_seed])
    means = mean_by(mentions.names[own], labels[own]) if len(own) else labels[own]
    # A name with capitals matches only with them, so the spelling with the fewest stands for all.
    capitals = np.array([sum(map(str.isupper, name)) for name in corpus.written(spans)])
    named = own[ranks(mentions.names[own], 1000.0 * (own < labelled) - 2 * capitals + mentions.kept[own]) == 0]
    named = named[seeds(mentions.keys[named]) == 0][: labelled + MAX_NAMES]
    labels[named] = means[named]
    result = Result(corpus, lines, mentions, labels, named, (named >= labelled).astype(np.int64), [], [])
    if prior is None:
        return result
    kept = (prior.learned >= dropped) & (Tally(mentions.keys[own])(prior.mentions.keys[prior.learned]) == 0)
    learned = np.append(named, prior.learned[kept] - dropped + len(spans))
    rounds = np.append(result.rounds, prior.rounds[kept])
    return replace(prior, lines=lines, mentions=mentions, labels=labels, learned=learned, rounds=rounds)
