"""From seeds and unspaced pages to a tagger: find the words, type them, mark the names, and fit the weights."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from webner.collect.page import Query
from webner.learn import boundaries
from webner.learn.corpus import Corpus, name_list
from webner.learn.distil import distil
from webner.learn.examples import Row
from webner.learn.lines import filter_lines
from webner.learn.mentions import find_mentions, keys_of, mean_by
from webner.learn.result import MAX_NAMES, Result
from webner.learn.run import Run
from webner.learn.runs import covered
from webner.learn.tally import Tally, chance, distinct, paired, ranks
from webner.learn.unspaced import compounds, segment, spelling, vocabulary
from webner.learn.unspaced.wordtypes import WordTeacher
from webner.text import describe, hashing, scan

log = logging.getLogger(__name__)
_DIVISIONS, _FOLDS, _SURE = 2, 3, 0.8
_LATER_ROUNDS, _SEARCHES, _PAGES_PER_SEARCH = 2, 120, 8  # while the pages hold less than the boundary weights can use
_PLAIN_WORDS = 0.15  # examples of "not a name" for the type weights, for each distinct name
_BOUNDARY_TOKENS = 4_000_000
# A character's usage says how often it stands in a name, as a word's says how often it has a capital.
_USAGES = {0.85: describe.PROPER, 0.6: describe.CAPITAL, 0.3: describe.MIXED, 0.08: describe.COMMON, -1: describe.PLAIN}


class Round(NamedTuple):
    corpus: Corpus
    text: segment.Characters
    plain: np.ndarray  # the first division into words
    words: vocabulary.Vocabulary
    seed: np.ndarray  # per word, the types that list it as a seed
    teacher: WordTeacher
    labels: np.ndarray


def _divided(
    tokens: np.ndarray, text: segment.Characters, plain: np.ndarray, words: vocabulary.Vocabulary, labels: np.ndarray
) -> np.ndarray:
    """Divide the text again, now into plain words, known names and new names; then once more with what that shows."""
    classes = np.eye(labels.shape[1], dtype=np.float32)
    labels = labels * (~words.phrase[:, None] | ((labels > 0.4) & (classes[-1] == 0)))  # a phrase is a name or nothing
    wanted, keys = labels.any(axis=1), segment.keys(tokens, plain)
    single = np.flatnonzero(plain[:, 0] == plain[:, 1])
    single = single[distinct(keys[single])]
    single = single[words.rows(keys[single]) < 0]
    known, known_keys = np.vstack([plain[single], words.spans[wanted]]), np.append(keys[single], words.keys[wanted])
    shares = np.vstack([np.tile(classes[-1], (len(single), 1)), labels[wanted]])
    counts = np.append(Tally(keys)(keys[single]), words.counts[wanted])
    spelt, weights = words.spans[~words.phrase], labels[~words.phrase] ** 2
    met, met_labels = plain, shares[hashing.find_all(hashing.table(known_keys), keys)]
    for _ in range(_DIVISIONS):
        model = spelling.fit(text, (counts[:, None] + 0.2) * shares, spelt, weights, met, met_labels)
        met = segment.divide(tokens, text, known, model)
        keys, met_labels = segment.keys(tokens, met), classes[met[:, 2]]
        counts, once = Tally(keys)(known_keys), distinct(paired(keys, met[:, 2]))
        spelt, weights = met[once, :2], met_labels[once]
    return met


def _with_seeds(corpus: Corpus, names: np.ndarray) -> np.ndarray:
    """The pages' names, less those that cut a seed, and the seeds that no name covers. Those have the type -1."""
    claims, size = corpus.reading.claims, len(corpus.tokens)
    within = np.append(
        False, covered(claims[claims[:, 1] > claims[:, 0], :2] - [0, 1], size)
    )  # between a seed's tokens
    names = names[~within[names[:, 0]] & ~within[names[:, 1] + 1] & (names[:, 1] < corpus.end)]
    bare = claims[~covered(names[:, :2], size)[claims[:, 0]]]
    names = np.vstack([names, np.column_stack([bare[:, :2], np.full(len(bare), -1)])])
    return names[names[:, 0].argsort()]


def _with_usages(corpus: Corpus, names: np.ndarray) -> Corpus:
    tokens, counts = corpus.tokens, corpus.counts
    ideographs = tokens["shape"] == scan.IDEOGRAPH
    words, inside = tokens["word"][ideographs], covered(names[:, :2], len(tokens))[ideographs]
    met = Tally(words)(counts.hashes)
    share = (Tally(words, inside * 1.0)(counts.hashes) + 1) / (met + 2)
    usages = np.where(met > 0, np.select([share > least for least in _USAGES], list(_USAGES.values())), corpus.usages)
    corpus = replace(corpus, usages=usages.astype(np.uint8))
    atoms = describe.describe(*corpus.reading.text[:3], corpus.lexicon)
    return replace(corpus, reading=corpus.reading._replace(atoms=atoms))


def _fitted(run: Run, corpus: Corpus, words: np.ndarray, names: np.ndarray) -> Result:
    """The weights that find these `names`, and that reject a sample of the other `words`."""
    names, none = _with_seeds(corpus, names), len(run.seeds.names)
    corpus = _with_usages(corpus, names)
    tokens = corpus.tokens
    inside = np.append(0, covered(names[:, :2], len(tokens)).cumsum())
    others = words[(words[:, 1] > words[:, 0]) & (inside[words[:, 1] + 1] == inside[words[:, 0]])]
    others = others[distinct(segment.keys(tokens, others))]
    size = int(_PLAIN_WORDS * len(distinct(segment.keys(tokens, names))))
    every = np.vstack([names, others[np.argsort(chance(others[:, 0]))[:size]]])
    every = every[every[:, 0].argsort()]
    spans = np.ascontiguousarray(every[:, :2])
    lines = filter_lines(corpus, names[:, :2], lenient=True)
    mentions = find_mentions(corpus, spans, lines, run.seeds, run.rejected)
    labels = np.where(mentions.is_seed[:, None], mentions.seed, every[:, 2:] == np.arange(none + 1)).astype(np.float32)
    labels /= labels.sum(axis=1, keepdims=True) + 1e-20
    type_weights, labels = distil(corpus.reading, mentions, labels, None)

    # Only a name of several pages is listed, so that the boundary weights learn to find those that are not.
    spread, means, learned = mentions.spread(), mean_by(mentions.names, labels), distinct(mentions.keys)
    learned = learned[((spread > 1) & (means[:, :-1].max(axis=1) >= 0.5) & ~mentions.is_seed)[learned]]
    learned = np.sort(learned[np.argsort(-spread[learned], kind="stable")[:MAX_NAMES]])
    labels[learned] = means[learned]
    pages = chance(np.arange(len(corpus.pages))) < _BOUNDARY_TOKENS / max(corpus.end, 1)
    among = np.flatnonzero(np.repeat(pages, np.diff(corpus.reading.text.documents[:-1])))
    listed = name_list(corpus.written(spans[learned]) + run.listed, "learned")
    named = spans[(every[:, 2] != none) & ~mentions.seed[:, -1]]
    boundary_weights = boundaries.fit(corpus.reading, named, among, listed, [])
    return Result(
        corpus, lines, mentions, labels, learned, np.ones(len(learned), np.int64), boundary_weights, type_weights
    )


def _queries(run: Run, state: Round, asked: set[str]) -> list[Query]:
    """Searches for the surest new names of each type. One that only a corpus has shown stays on this machine."""
    corpus, words, kinds = state.corpus, state.words, state.labels.argmax(axis=1)
    sure = np.flatnonzero((state.labels[:, :-1].max(axis=1) > _SURE) & ~state.seed.any(axis=1) & ~words.phrase)
    sure = sure[np.array([name not in asked for name in corpus.written(words.spans[sure])], bool)]
    sure = sure[ranks(kinds[sure], words.spread[sure] + chance(words.keys[sure])) < _SEARCHES / len(run.seeds.names)]
    public = "\n".join(page.text for page in corpus.pages if not page.local)
    descriptions = [run.seeds.descriptions[kind] for kind in run.seeds.names]
    return [
        Query(name, descriptions[kind], _PAGES_PER_SEARCH, name not in public)
        for name, kind in zip(corpus.written(words.spans[sure]), kinds[sure], strict=True)
    ]


def _held_out(run: Run, state: Round) -> list[Row]:
    """What the teacher makes of each seed when a third of the seeds, itself among them, are withheld."""
    seeds, types = np.flatnonzero(state.seed[:, :-1].any(axis=1) & state.teacher.common), [*run.seeds.names, None]
    kinds, names = state.seed[seeds].argmax(axis=1), state.corpus.written(state.words.spans[seeds])
    folds = np.where(np.bincount(kinds)[kinds] > 1, ranks(kinds, chance(state.words.keys[seeds])) % _FOLDS, -1)
    rows = []
    for fold in range(_FOLDS):
        rest = state.seed.copy()
        rest[seeds[folds == fold]] = False
        labels = state.teacher.taught(rest)[seeds]
        for at in np.flatnonzero(folds == fold):
            rows.append(
                (names[at], types[kinds[at]], types[labels[at].argmax()], round(float(labels[at, kinds[at]]), 3))
            )
    return sorted(rows, key=lambda row: row[:2])


def _teach(run: Run, corpus: Corpus, encoder: str | None) -> Round:
    log.info("Finding the words.")
    text = segment.characters(corpus.tokens)
    plain, longer = segment.first_divisions(corpus.tokens, text)
    words = vocabulary.describe(corpus, text, plain, longer)
    seed = np.stack(
        [np.isin(words.keys, keys_of(names)) for names in (*run.seeds.names.values(), run.rejected)], axis=1
    )
    log.info("Typing %s words.", f"{len(words.keys):,}")
    teacher = WordTeacher(run, corpus, text, words, seed, encoder)
    return Round(corpus, text, plain, words, seed, teacher, teacher.label(seed))


def learn(run: Run, encoder: str | None) -> Result:
    state, asked = _teach(run, run.first_pages(), encoder), set[str]()
    for _ in range(_LATER_ROUNDS):
        queries = _queries(run, state, asked) if state.corpus.end < _BOUNDARY_TOKENS else []
        asked.update(query.phrase for query in queries)
        if not (queries and run.search(queries)):
            break
        state = _teach(run, run.read(), encoder)
    log.info("Marking the names.")
    corpus, text, plain, words, _, teacher, labels = state
    found = _divided(corpus.tokens, text, plain, words, labels)
    models = words.titled | (labels[:, :-1].max(axis=1) > _SURE)
    names = compounds.join(corpus.tokens, text, found, plain, words.spans[models], labels[models])
    log.info("Fitting the weights.")
    result = _fitted(run, corpus, found, names)
    result.held_out = _held_out(run, state)
    if encoder:
        result.settings["encoder"], result.arrays["teacher"] = encoder, teacher.judge(labels)._asdict()
    return result
