"""Language-model tagging (after Wang, IBM): a bigram model of each type's names, and a general one around them."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from webner.kb.automata import Tables
from webner.learn.corpus import Corpus, name_list
from webner.learn.examples import Row
from webner.learn.labels import Labels
from webner.learn.result import Result
from webner.learn.run import Run
from webner.learn.runs import covered
from webner.learn.smoothing import Counts, Smoothed, count_pairs, transition, weight, with_edges
from webner.learn.spans import from_spans
from webner.tag import analysis, automaton, detect, model
from webner.tag.automaton import EDGE
from webner.text import scan

log = logging.getLogger(__name__)
ROUNDS = 4  # of decoding and re-estimating, at most
_MAX_PAIRS = 300_000  # of the general model
_PAGE_TOKENS = 2_000_000  # that are decoded in each round
_GENERAL = "general"
Pairs = dict[str, Counter[str]]


def _name_rows(kind: str, pairs: Pairs, size: int) -> Iterator[Row]:
    """A name starts and ends only as listed ones do. Within it, a pair of words that none has cuts one short."""
    totals = Counter[str]()
    for counts in pairs.values():
        totals.update(counts)
    tokens, names = totals.total(), pairs[EDGE].total()
    yield f"{kind} cut short", "", "", 0.0
    yield from ((f"{kind} first", "", word, weight(size * count / names)) for word, count in pairs[EDGE].items())
    yield from ((f"{kind} next", "", word, weight(count / tokens)) for word, count in totals.items() if word != EDGE)
    for previous in pairs.keys() - {EDGE}:
        following = Smoothed(pairs[previous], lambda word: totals[word] / tokens)
        rows = following.bigram_rows(f"{kind} next", previous, size, 1 / size)
        yield from (row for row in rows if row[2] != EDGE)
        if EDGE in pairs[previous]:
            yield f"{kind} last", "", previous, weight(following(EDGE))
            yield from (
                (f"{kind} cut short", previous, word, weight(1 / size)) for word in pairs[previous].keys() - {EDGE}
            )


def _tables(names: dict[str, Pairs], totals: Counts, pairs: Pairs) -> Tables:
    """In the general model's counts, a whole name is one word, such as <FUND>. With no counts, it is uniform."""
    classes = {f"<{kind}> ": kind for kind in names}  # the space sets them apart from any token
    size = len({word for own in names.values() for word in own} | totals.keys() | classes.keys()) + 1
    unigram = Smoothed(totals, lambda _: 1 / size)
    after = {previous: Smoothed(pairs.get(previous, {}), unigram) for previous in pairs.keys() | classes.keys()}

    rows = [row for kind, own in names.items() for row in _name_rows(kind, own, size)]
    for name in _GENERAL, "any word":
        rows.append((name, "", "", weight(unigram(""))))
        rows += [(name, "", word, weight(unigram(word))) for word in totals.keys() - classes.keys()]
    for previous, following in after.items():
        if previous in classes:
            rows += following.ratio_rows(f"after {classes[previous]}")
            continue
        rows += following.bigram_rows(_GENERAL, previous)
        for word, kind in classes.items():
            rows.append((f"before {kind}", previous, "", weight(following(word) / unigram(word))))
    rows += [(f"before {kind}", "", "", weight(unigram(word))) for word, kind in classes.items()]

    arcs = [transition(source, target, 1, _GENERAL) for source, target in product((EDGE, _GENERAL), repeat=2)]
    for word, kind in classes.items():
        entries = {f"{kind} first": [f"{kind} first"], f"{kind} alone": [f"{kind} first", f"{kind} last"]}
        for (target, models), source in product(entries.items(), (EDGE, _GENERAL)):
            arcs.append(transition(source, target, 1, f"before {kind}", *models))
        for (target, models), (other, earlier), role in product(entries.items(), classes.items(), ("last", "alone")):
            arcs.append(transition(f"{earlier} {role}", target, after[other](word), f"{earlier} cut short", *models))
        for source in f"{kind} first", f"{kind} middle":
            arcs.append(transition(source, f"{kind} middle", 1, f"{kind} next"))
            arcs.append(transition(source, f"{kind} last", 1, f"{kind} next", f"{kind} last"))
        for source, target in product((f"{kind} last", f"{kind} alone"), (EDGE, _GENERAL)):
            arcs.append(transition(source, target, 1, f"{kind} cut short", f"after {kind}", "any word"))
    states = [(_GENERAL, None, "outside"), *((f"{kind} {role}", kind, role) for kind in names for role in detect.ROLES)]
    return Tables(states, arcs, sorted(row for row in rows if row[2] not in classes))


def _name_pairs(
    names: Sequence[str],
    corpus: Corpus,
) -> Pairs:
    reading = analysis.read(names, corpus.lexicon, name_list([], "seed"))
    words, places = automaton.forms(reading.text, reading.atoms, automaton.WORD)
    sequence = with_edges(places, reading.text.tokens["flags"] & scan.BLOCK > 0, len(words))
    return count_pairs([*words, EDGE], sequence[:-1], [*words, EDGE], sequence[1:])


def _general_counts(
    reading: analysis.Reading, spans: np.ndarray, columns: np.ndarray, types: Sequence[str]
) -> tuple[Counts, Pairs]:
    words, places = automaton.forms(reading.text, reading.atoms, automaton.WORD)
    kept = ~covered(spans, len(places))
    places[spans[:, 0]], kept[spans[:, 0]] = len(words) + columns, True
    words += [*(f"<{kind}> " for kind in types), EDGE]
    sequence = with_edges(places[kept], reading.text.tokens["flags"][kept] & scan.LINE > 0, len(words) - 1)
    totals = {word: count for word, count in zip(words, np.bincount(sequence[1:]).tolist(), strict=False) if count}
    return totals, count_pairs(words, sequence[:-1], words, sequence[1:], _MAX_PAIRS)


def learn(run: Run, corpus: Corpus, labels: Labels | None) -> Result:
    """Start from a uniform general model, or from the labelled text's, then decode the pages and count again."""
    types, lists = list(run.seeds.names), labels.with_names(run.seeds, run.rejected) if labels else run.seeds
    seeds = [(name, kind, "seed") for kind, names in run.seeds.names.items() for name in names]
    empty = model.compile_weights("type", [], len(types) + 1)
    known = model.names(model.compile_names(types, seeds), types, [(name, None) for name in run.rejected])
    names = {kind: _name_pairs(listed, corpus) for kind, listed in lists.names.items()}

    given = len(labels.pages) if labels else 0
    pages = int(np.clip(corpus.reading.text.documents.searchsorted(_PAGE_TOKENS), given, len(corpus.pages)))
    reading = analysis.read([page.text for page in corpus.pages[:pages]], corpus.lexicon, known)
    true = np.column_stack([labels.spans, labels.columns]) if labels else np.empty((0, 3), np.int64)
    found, tables = true, _tables(names, {}, {})
    if labels:
        texts = analysis.read([page.text for page in labels.pages], corpus.lexicon, known)
        tables = _tables(names, *_general_counts(texts, labels.spans, labels.columns, types))
    for number in range(1, ROUNDS + 1 if pages > given else 0):
        arrays = automaton.compile_tables(tables, types)
        unused = model.weights(empty, "type", len(types) + 1)
        tagger = model.Model(tuple(types), corpus.lexicon, known, unused, unused, model.paths(arrays, types))
        decoded = analysis.analyse(tagger, reading)
        spans = np.column_stack([decoded.spans, decoded.scores.argmax(axis=1)])
        spans = np.vstack([true, spans[(spans[:, 0] >= reading.text.documents[given]) & (spans[:, 2] < len(types))]])
        if number > 1 and np.array_equal(spans, found):
            break
        log.info("Round %d: %s names in the pages.", number, f"{len(spans):,}")
        found, tables = spans, _tables(names, *_general_counts(reading, spans[:, :2], spans[:, 2], types))
    result = from_spans(run, corpus, np.ascontiguousarray(found[:, :2]), found[:, 2], len(true))
    result.automaton = tables
    return result
