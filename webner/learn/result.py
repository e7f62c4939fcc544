"""What a method learns, and how it is written to a knowledge base."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlite_utils import Database

from webner.kb import automata, rows
from webner.learn import examples, tables, usage
from webner.learn.corpus import Corpus
from webner.learn.examples import Row
from webner.learn.lines import Lines
from webner.learn.mentions import Mentions, keys_of
from webner.learn.tally import Tally, chance, distinct, ranks
from webner.seeds import Seeds
from webner.text import describe, scan

MAX_NAMES = 120_000  # learned ones
_SEED_LINES = 20_000  # stored whole; a learned name gets one sentence
_TABLE_MENTIONS = 150_000


@dataclass(slots=True)
class Result:
    corpus: Corpus
    lines: Lines
    mentions: Mentions
    labels: np.ndarray  # per mention: the probability of each type and of "not a name"; zeros if it has none
    learned: np.ndarray  # for each learned name, its best mention
    rounds: np.ndarray  # the round in which each was learned; 0 for a name from labelled text
    boundary_weights: Sequence[Row]
    type_weights: Sequence[Row]
    held_out: Sequence[Row] = ()  # name, type, predicted type and the probability of its own
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    automaton: automata.Tables | None = None

    def confident(self) -> np.ndarray:
        """Per mention and type, whether the tables count it."""
        return ((self.labels >= 0.7) | self.mentions.seed)[:, :-1] & (self.mentions.kept | self.mentions.listed)[
            :, None
        ]


def _write_lines(db: Database, result: Result) -> np.ndarray:
    """Store the kept lines that hold a seed, and a sentence for each learned name. Return each mention's line, or 0."""
    corpus, mentions, tokens = result.corpus, result.mentions, result.corpus.tokens
    sentences = np.flatnonzero(tokens["flags"] & scan.SENTENCE)
    extents = np.full((len(mentions), 2), -1)
    sourced = result.learned[mentions.kept[result.learned]]
    extents[sourced, 0] = sentences[sentences.searchsorted(mentions.spans[sourced, 0], "right") - 1]
    extents[sourced, 1] = (
        np.append(sentences, len(tokens))[sentences.searchsorted(mentions.spans[sourced, 1], "right")] - 1
    )
    seeded = np.flatnonzero(mentions.is_seed & mentions.kept)
    seeded = seeded[np.argsort(ranks(mentions.names[seeded], -seeded), kind="stable")[:_SEED_LINES]]
    extents[seeded] = result.lines.spans[result.lines.of(mentions.spans[seeded, 0])]
    stored = np.flatnonzero(extents[:, 0] >= 0)
    spans, numbers = np.unique(extents[stored], axis=0, return_inverse=True)
    pages, page_numbers = np.unique(corpus.page_of(spans[:, 0]), return_inverse=True)
    rows.insert(
        db, "pages", [(at, corpus.pages[page].url, corpus.pages[page].title) for at, page in enumerate(pages, 1)]
    )
    rows.insert(
        db, "lines", zip(range(1, len(spans) + 1), (page_numbers + 1).tolist(), corpus.written(spans), strict=True)
    )
    line_ids = np.zeros(len(mentions), np.int64)
    line_ids[stored] = numbers.reshape(-1) + 1
    return line_ids


def _write_names(db: Database, result: Result, seeds: Seeds, line_ids: np.ndarray) -> None:
    mentions, types, learned = result.mentions, list(seeds.names), result.learned
    counts = Tally(mentions.keys[~mentions.listed])
    sourced = np.flatnonzero(mentions.is_seed & (line_ids > 0))
    sourced = sourced[distinct(mentions.keys[sourced])]
    sources = Tally(mentions.keys[sourced], line_ids[sourced] * 1.0)

    def insert(names: Sequence[str], kinds: Sequence[str], origins: Sequence[str], *columns: np.ndarray) -> None:
        text = scan.scan(names)
        letters, ends = (
            text.spell(0, len(text.letters)),
            np.append(text.tokens["at"], len(text.letters))[text.documents],
        )
        folded = [letters[start : end - 1] for start, end in zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True)]
        found = zip(names, kinds, folded, origins, *(column.tolist() for column in columns), strict=True)
        rows.insert(db, "names", [(*row[:7], int(row[7]) or None) for row in found])

    for kind, names in seeds.names.items():
        keys, ones = keys_of(names), np.ones(len(names))
        found = ones, counts(keys), np.zeros(len(names), int), sources(keys)
        insert(names, [kind] * len(names), ["seed"] * len(names), *found)
    labels = result.labels[learned].astype(np.float64)
    kinds = [types[column] for column in labels[:, :-1].argmax(axis=1)]
    found = labels[:, :-1].max(axis=1).round(3), counts(mentions.keys[learned]), result.rounds, line_ids[learned]
    origins = ["learned" if number else "labelled" for number in result.rounds.tolist()]
    insert(result.corpus.written(mentions.spans[learned]), kinds, origins, *found)
    rows.count_rounds(db)


def _write_tables(db: Database, result: Result, types: Sequence[str]) -> None:
    corpus, mentions, labels = result.corpus, result.mentions, result.confident()
    chosen = np.flatnonzero(labels.any(axis=1))
    place = ranks(mentions.names[chosen], chance(chosen) + mentions.listed[chosen])
    chosen = np.sort(chosen[np.lexsort((chance(chosen), place * ~mentions.is_seed[chosen]))[:_TABLE_MENTIONS]])
    found = examples.of_spans(corpus.reading, mentions.spans[chosen])
    counts = tables.count(found, labels[chosen].astype(np.float32), mentions.keys[chosen])
    rows.insert(db, "ngrams", sorted(tables.ngram_rows(corpus, found, counts, types)))
    rows.insert(db, "contexts", sorted(tables.context_rows(corpus, found, counts, types)))
    kept = np.flatnonzero(labels.any(axis=1) & mentions.kept)
    complete = tables.complete_context_rows(corpus, result.lines, mentions.spans[kept], labels[kept], types)
    rows.insert(db, "complete_contexts", sorted(complete))


def write(db: Database, result: Result, seeds: Seeds) -> None:
    types, corpus = list(seeds.names), result.corpus
    rows.insert(db, "types", [(at, kind, seeds.descriptions[kind]) for at, kind in enumerate(types)])
    _write_names(db, result, seeds, _write_lines(db, result))
    _write_tables(db, result, types)
    rows.insert(db, "case_signatures", sorted(usage.signature_rows(corpus.counts)))
    seen = np.flatnonzero(corpus.usages != describe.UNSEEN)
    words = [
        (corpus.counts.words[at], describe.USAGES[code]) for at, code in zip(seen, corpus.usages[seen], strict=True)
    ]
    rows.insert(db, "words", sorted(words))
    rows.insert(db, "boundary_weights", sorted(result.boundary_weights))
    rows.put_type_weights(db, sorted(result.type_weights))
    rows.insert(db, "held_out_seeds", result.held_out)
    if result.automaton:
        automata.write(db, result.automaton)
    rows.put_settings(db, result.settings)
    for name, arrays in result.arrays.items():
        rows.put_arrays(db, name, arrays)
