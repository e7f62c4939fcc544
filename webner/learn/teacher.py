"""Type names with the encoder, from what it says of the seeds."""

from functools import partial
from pathlib import Path

import numpy as np

from webner.encoder import files, judge, memory, model
from webner.learn import questions, softmax, terms
from webner.learn.claims import catch_all, claims
from webner.learn.corpus import Corpus
from webner.learn.mentions import Mentions, mean_by
from webner.learn.run import Run
from webner.learn.tally import numbered, paired
from webner.learn.unspaced.segment import is_unspaced
from webner.seeds import Seeds

_PENALTY, _LEAST_LIKENESS = 5e-4, 0.65
_CATCH_ALL_HANDICAP = 1.0  # its seeds have little in common, so it would take whatever is unfamiliar


def choose_encoder(encoder: bool | str | Path, seeds: Seeds, cache: Path) -> str | None:
    """The encoder's name or folder. It is fetched now, so that a failure comes before any crawling."""
    if encoder is False:
        return None
    default = files.MULTILINGUAL if is_unspaced(seeds) else files.ENGLISH
    source = default if encoder is True else str(Path(encoder).resolve())
    files.prepare(source, cache)
    return source


class Teacher:
    def __init__(self, run: Run, corpus: Corpus, mentions: Mentions, source: str, budget: int) -> None:
        self.seeds, self.mentions, self.source, self.budget = run.seeds, mentions, source, budget
        self.encoder = model.load(files.prepare(source, run.cache))
        self.asked = questions.choose(corpus, mentions, budget)
        spans = mentions.spans[self.asked]
        names, self.lower = corpus.written(spans), judge.uncapitalised(corpus.tokens, spans) | mentions.term[self.asked]
        ask = partial(memory.states, source, run.cache, pool=run.pool)
        states = judge.states_of(ask, questions.prompts(corpus, mentions, self.asked), names, self.lower)
        self.centre = states.mean(axis=0)
        self.answers = judge.read(self.encoder, states, names, self.centre)
        self.common = judge.common_words(corpus.tokens, spans)
        self.hunch = terms.noun_odds(corpus, spans)

    def _exemplars(self, seed: np.ndarray) -> tuple[np.ndarray, tuple[float, float, float]]:
        """One type's rows of `Judge.exemplars` and `Judge.scales`."""
        vectors, names = self.answers.vectors, self.mentions.names[self.asked]
        own = np.unique(names[seed])[: judge.EXEMPLARS]
        exemplars = np.zeros((judge.EXEMPLARS, vectors.shape[1]), np.float32)
        exemplars[: len(own)] = model.unit(((names[seed] == own[:, None]) * 1.0) @ vectors[seed])
        seeds = [
            judge.likeness(vectors[names == name], np.delete(exemplars, at, axis=0)).mean()
            for at, name in enumerate(own)
        ]
        if len(own) <= judge.NEIGHBOURS:  # too few to compare with each other
            exemplars, seeds = np.resize(exemplars[: max(len(own), 1)], exemplars.shape), []
        others = judge.likeness(vectors[self.mentions.term[self.asked]][::5], exemplars)
        typical = max(float(np.median(seeds or [0])), _LEAST_LIKENESS)
        return exemplars, (
            float(np.median([0, *others])),
            typical,
            self.answers.rarity[seed].sum() / max(seed.sum(), 1),
        )

    def judge(self, seed: np.ndarray) -> judge.Judge:
        """Fit to the seeds: each type counts equally, and so does each of its seeds."""
        seed = seed[self.asked, :-1]
        given = np.flatnonzero(seed.any(axis=1))
        names, targets = self.mentions.names[self.asked[given]], seed[given].astype(np.float32)
        targets /= np.bincount(names)[names, None]
        targets /= targets.sum(axis=0) + 1e-9
        shares = claims(self.seeds, targets.T @ self.answers.kinds[given])
        claimed = (self.answers.kinds @ shares).sum(axis=1)
        usual = np.array([np.median(claimed[own]) if own.any() else 0.5 for own in seed.T], np.float32)
        weights = softmax.fit(self.answers.vectors[given], targets, _PENALTY)
        weights[-1] -= _CATCH_ALL_HANDICAP * catch_all(self.seeds)
        lower = terms.lower_case_shares(self.seeds).astype(np.float32)
        exemplars, scales = zip(
            *(self._exemplars(own & (share > 0)) for own, share in zip(seed.T, lower, strict=True)), strict=True
        )
        return judge.Judge(
            self.centre, weights, shares, usual, lower, np.array(exemplars), np.array(scales, np.float32)
        )

    def label(self, seed: np.ndarray) -> np.ndarray:
        """Each mention's probabilities, given which mentions are seeds of which types; zeros if it has none."""
        mentions = self.mentions
        answers = np.zeros(seed.shape, np.float32)
        answers[self.asked] = self.judge(seed).probabilities(self.answers, self.lower, self.common, self.hunch)
        labels = mean_by(mentions.names, answers) + mean_by(numbered(paired(mentions.pages, mentions.keys))[0], answers)
        # A short form takes its full name's type, unless the encoder has been asked about it several times.
        own = np.minimum(np.bincount(mentions.names[self.asked], minlength=len(mentions))[mentions.names] / 3, 1) ** 2
        short = mentions.keys[mentions.heads] != mentions.keys
        labels[short] = labels[mentions.heads[short]] + 1.5 * own[short, None] * labels[short]
        return labels / (labels.sum(axis=1, keepdims=True) + 1e-20)

    def stored(self) -> tuple[str, dict[str, np.ndarray]]:
        """The encoder's name, and what `--accurate` needs to read its answers."""
        return self.source, self.judge(self.mentions.seed)._asdict()
