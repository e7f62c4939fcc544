"""Bootstrapping: type the pages' names from the seeds, search for the surest, and fit the tagger's weights to all."""

import logging
from dataclasses import dataclass

import numpy as np

from webner.collect.page import Query
from webner.encoder import files, model
from webner.learn import boundaries, examples, tables, terms
from webner.learn.corpus import Corpus, name_list
from webner.learn.cotrain import CoTraining
from webner.learn.distil import distil, spread_over_names
from webner.learn.examples import Row
from webner.learn.lines import Lines, filter_lines
from webner.learn.mentions import Mentions, find_mentions, mean_by
from webner.learn.phrases import find_phrases
from webner.learn.result import MAX_NAMES, Result
from webner.learn.run import Run
from webner.learn.runs import unseen_are_names
from webner.learn.tally import Tally, chance, distinct, ranks
from webner.learn.teacher import Teacher
from webner.text.describe import UNSEEN
from webner.text.scan import LOWER

log = logging.getLogger(__name__)
_PROMPTS = 6_000, 10_000, 28_000  # what the encoder has been asked by the end of each round
_SEARCHES, _PAGES_PER_SEARCH = 120, 8  # in each round after the first
_TOLERATED_DRIFT = 0.05
_BOUNDARY_TOKENS = 3_000_000
_FOLDS = 3
_ENOUGH_TOKENS = 30_000  # to know the everyday words
_FLOOR, _NAMES_FOR_FLOOR = 0.5, 2_000  # from fewer names, scores are too rough to drop spans by


@dataclass(frozen=True, slots=True)
class Round:
    corpus: Corpus
    lines: Lines
    mentions: Mentions
    teacher: Teacher | CoTraining
    labels: np.ndarray


def _openers(run: Run, corpus: Corpus) -> bool:
    """Whether an unseen word that opens a sentence is worth typing."""
    mostly_lower_case = terms.lower_case_shares(run.seeds).mean() >= 0.5 and corpus.end > _ENOUGH_TOKENS
    return bool(mostly_lower_case) or unseen_are_names(corpus.tokens)


def _teach(run: Run, corpus: Corpus, source: str | None, prompts: int) -> Round:
    spans = find_phrases(corpus, run.listed, _openers(run, corpus))
    encoder = model.load(files.prepare(source, run.cache)) if source else None
    lower_case = terms.candidates(corpus, spans, run.seeds, encoder)
    lines = filter_lines(corpus, np.concatenate([spans, lower_case]), lenient=True)
    mentions = find_mentions(corpus, spans, lines, run.seeds, run.rejected, lower_case)
    teacher = (
        Teacher(run, corpus, mentions, source, prompts)
        if source
        else CoTraining(corpus, mentions, terms.lower_case_shares(run.seeds) > 0)
    )
    return _labelled(corpus, lines, teacher)


def _labelled(corpus: Corpus, lines: Lines, teacher: Teacher | CoTraining) -> Round:
    mentions = teacher.mentions
    labels = _with_seeds(teacher.label(mentions.seed), mentions)
    chosen, spans = terms.settle(corpus, mentions, labels, teacher.encoder)
    return Round(corpus, lines, mentions.take(corpus, chosen, spans), teacher, labels[chosen])


def _with_seeds(labels: np.ndarray, mentions: Mentions) -> np.ndarray:
    """A seed has its type, or one of its types."""
    given = np.where(mentions.listed[:, None], 1, labels + 0.01) * mentions.seed
    return np.where(mentions.is_seed[:, None], given / (given.sum(axis=1, keepdims=True) + 1e-9), labels).astype(
        np.float32
    )


def _recognition(state: Round) -> float:
    """The guard against drift: how well the counts from the learned names alone tell the seeds' types."""
    mentions, chosen = state.mentions, spread_over_names(state.mentions, state.labels, 40_000)
    found = examples.of_spans(state.corpus.reading, mentions.spans[chosen])
    seed = mentions.is_seed[chosen]
    weights = tables.weights(found, tables.count(found, state.labels[chosen] * ~seed[:, None], mentions.keys[chosen]))
    right = mentions.seed[chosen, (found.matrix @ weights).argmax(axis=1)][seed]
    return float(np.average(right, weights=1 / Tally(mentions.keys[chosen][seed])(mentions.keys[chosen][seed])))


def _sure_names(state: Round) -> np.ndarray:
    """One mention of each name that is no seed and surely has a type."""
    mentions = state.mentions
    sure = (mean_by(mentions.names, state.labels)[:, :-1].max(axis=1) >= 0.8) & ~mentions.is_seed & mentions.kept
    chosen = np.flatnonzero(sure & (mentions.keys[mentions.heads] == mentions.keys) & state.labels.any(axis=1))
    return chosen[distinct(mentions.keys[chosen])]


def _queries(run: Run, state: Round, chosen: np.ndarray, asked: set[str]) -> list[Query]:
    """Searches for the surest new names of each type. One that only a corpus has shown stays on this machine."""
    mentions, types = state.mentions, list(run.seeds.names)
    labels, spread = mean_by(mentions.names, state.labels)[chosen], mentions.spread()[chosen]
    public = mentions.spread(np.array([not page.local for page in state.corpus.pages] + [False])[mentions.pages] * 1.0)
    worth = labels.max(axis=1) * np.minimum(spread, 3) + 0.1 * np.minimum(np.diff(mentions.spans[chosen]).ravel(), 1)
    names = state.corpus.written(mentions.spans[chosen])
    worth[[name in asked for name in names]] = 0
    turn = ranks(labels.argmax(axis=1), worth)
    picked = [at for at in np.argsort(turn, kind="stable") if turn[at] < _SEARCHES / len(types) and worth[at]]
    return [
        Query(names[at], run.seeds.descriptions[types[labels[at].argmax()]], _PAGES_PER_SEARCH, not public[chosen[at]])
        for at in picked
    ]


def _held_out(run: Run, state: Round) -> list[Row]:
    """What the teacher makes of each seed when a third of the seeds, itself among them, are withheld."""
    mentions, types = state.teacher.mentions, [*run.seeds.names, None]
    seeds = np.flatnonzero(mentions.listed & mentions.seed[:, :-1].any(axis=1))
    seeds = seeds[distinct(mentions.keys[seeds])]
    kinds = mentions.seed[seeds].argmax(axis=1)
    folds = np.where(np.bincount(kinds)[kinds] > 1, ranks(kinds, chance(mentions.keys[seeds])) % _FOLDS, -1)
    rows = []
    for fold in range(_FOLDS):
        hidden = seeds[folds == fold]
        labels = state.teacher.label(mentions.seed & ~np.isin(mentions.names, mentions.names[hidden])[:, None])
        names = state.corpus.written(mentions.spans[hidden])
        for name, kind, label in zip(names, kinds[folds == fold], mean_by(mentions.names, labels)[hidden], strict=True):
            if label.any():
                rows.append((name, types[kind], types[label.argmax()], round(float(label[kind]), 3)))
    return sorted(rows, key=lambda row: row[:2])


def _learned(state: Round, labels: np.ndarray) -> np.ndarray:
    """The clearest mention of each name worth listing: a typed one that was taught, or that several pages give."""
    mentions = state.mentions
    spread, in_full = mentions.spread(), mentions.keys[mentions.heads] == mentions.keys
    listed = Tally(mentions.keys[mentions.is_seed])(mentions.keys) > 0
    means = mean_by(mentions.names, labels)
    worthy = (means[:, :-1].max(axis=1) >= 0.5) & (state.labels.any(axis=1) | (spread > 1))
    chosen = np.flatnonzero(worthy & mentions.kept & in_full & ~listed)
    tokens = state.corpus.tokens[mentions.spans[chosen, 0]]
    clarity = (labels[chosen] * means[chosen]).sum(axis=1) + (tokens["case"] == tokens["shape"])
    chosen = chosen[ranks(mentions.names[chosen], clarity) == 0]
    return np.sort(chosen[np.argsort(-spread[chosen], kind="stable")[:MAX_NAMES]])


def _boundary_weights(run: Run, state: Round, labels: np.ndarray, learned: np.ndarray) -> list[Row]:
    corpus, mentions = state.corpus, state.mentions
    names = name_list(corpus.written(mentions.spans[learned]) + run.listed, "learned")
    named = ~mentions.term | (labels[:, :-1].max(axis=1) >= 0.5)
    unseen = mentions.term & (corpus.tokens["usage"][mentions.spans[:, 1]] == UNSEEN)
    new_words = (corpus.tokens["usage"] == UNSEEN) & (corpus.tokens["shape"] == LOWER)
    if corpus.end > _ENOUGH_TOKENS and (named & unseen).sum() > 0.05 * new_words.sum():
        named |= unseen  # so many new words are names that all are worth typing
    share = _BOUNDARY_TOKENS / max(corpus.end, 1)
    pages = chance(np.arange(len(corpus.pages))) < share * np.where(corpus.searched[:-1], 2, 0.8)
    among = np.flatnonzero(np.repeat(pages | (share >= 1), np.diff(corpus.reading.text.documents[:-1])))
    return boundaries.fit(
        corpus.reading, mentions.spans[named], among, names, boundaries.by_capitals(_openers(run, corpus))
    )


def learn(run: Run, encoder: str | None) -> Result:
    state = _teach(run, run.first_pages(), encoder, _PROMPTS[0])
    best, asked, found_in = _recognition(state), set[str](), []
    for number, prompts in enumerate(_PROMPTS[1:], 1):
        sure = _sure_names(state)
        found_in.append(Tally(state.mentions.keys[sure]))
        log.info("Round %d: %s names typed with confidence.", number, f"{len(sure):,}")
        queries = _queries(run, state, sure, asked)
        asked.update(query.phrase for query in queries)
        if not run.search(queries):
            break
        del state
        state = _teach(run, run.read(), encoder, prompts)
        if (recognition := _recognition(state)) < best - _TOLERATED_DRIFT:
            log.info("The pages of round %d led away from the seeds, and are left out.", number + 1)
            run.take_back()
            del state
            state = _teach(run, run.read(), encoder, _PROMPTS[-1])
            break
        best = max(best, recognition)
    if isinstance(state.teacher, Teacher) and state.teacher.budget < _PROMPTS[-1]:
        state = _teach(run, state.corpus, encoder, _PROMPTS[-1])
    return _finish(run, state, found_in)


def _finish(run: Run, state: Round, found_in: list[Tally]) -> Result:
    log.info("Fitting the weights.")
    corpus, mentions = state.corpus, state.mentions
    held_out = _held_out(run, state)
    type_weights, labels = distil(corpus.reading, mentions, state.labels, state.teacher.encoder)
    learned = _learned(state, labels)
    labels[learned] = mean_by(mentions.names, labels)[learned]
    rounds = np.select([found(mentions.keys[learned]) > 0 for found in found_in] + [True], range(1, len(found_in) + 2))

    boundary_weights = _boundary_weights(run, state, labels, learned)
    result = Result(corpus, state.lines, mentions, labels, learned, rounds, boundary_weights, type_weights, held_out)
    if len(learned) >= _NAMES_FOR_FLOOR and state.teacher.encoder:  # a name without a capital never scores as high
        result.settings["floor"] = round(_FLOOR * float(1 - terms.lower_case_shares(run.seeds).mean()), 2)
    if isinstance(state.teacher, Teacher):
        result.settings["encoder"], result.arrays["teacher"] = state.teacher.stored()
    return result
