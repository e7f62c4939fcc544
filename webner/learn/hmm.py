"""The generative baseline for labelled text: a hidden Markov model, estimated by counting.

Each type has states for the word before a name, its first, middle and last words, a name of one word, and the word
after. A word between two names is the one before the second.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from webner.kb.automata import Tables
from webner.learn.boundaries import roles_of
from webner.learn.corpus import Corpus
from webner.learn.labels import Labels
from webner.learn.result import Result
from webner.learn.run import Run
from webner.learn.smoothing import Smoothed, count_pairs, transition, with_edges
from webner.learn.spans import from_spans
from webner.tag import automaton, detect
from webner.tag.automaton import EDGE
from webner.text import scan

_PARTS = (*detect.ROLES, "before", "after")
_OUTSIDE = "outside"
_RARE = 2  # a form met less often gives way to a vaguer one, as unknown words will


def _words(corpus: Corpus) -> tuple[list[str], np.ndarray]:
    """The most exact form of each token that is not rare."""
    words: list[str] = []
    chosen = np.full(len(corpus.tokens), -1)
    for form in automaton.WORD_AND_SHAPE, automaton.ENDING_AND_SHAPE, automaton.SHAPE:
        spelt, places = automaton.forms(corpus.reading.text, corpus.reading.atoms, form)
        left = np.flatnonzero(chosen < 0)
        left = left[(np.bincount(places[left])[places[left]] >= _RARE) | (form == automaton.SHAPE)]
        chosen[left] = len(words) + places[left]
        words += spelt
    return words, chosen


def _path(spans: np.ndarray, columns: np.ndarray, begins: np.ndarray) -> np.ndarray:
    """Each token's state: 0 outside, then those of each type in turn."""
    roles, (firsts, lasts) = roles_of(spans, len(begins)), spans.T
    bases, inside = 1 + len(_PARTS) * columns, roles != detect.OUTSIDE
    path = np.zeros(len(begins), np.int64)
    joined = ~np.append(begins, True)
    for part, places, joints in ("after", lasts + 1, lasts + 1), ("before", firsts - 1, firsts):
        path[places[joined[joints]]] = bases[joined[joints]] + _PARTS.index(part)
    path[inside] = np.repeat(bases, lasts - firsts + 1) + roles[inside]
    return path


def _successors(types: Sequence[str]) -> dict[str, list[str]]:
    before = [f"{kind} before" for kind in types]
    starts = [f"{kind} {role}" for kind in types for role in ("first", "alone")]
    found = {EDGE: [_OUTSIDE, *before, *starts], _OUTSIDE: [EDGE, _OUTSIDE, *before]}
    for kind in types:
        found[f"{kind} before"] = [f"{kind} first", f"{kind} alone"]
        found[f"{kind} first"] = found[f"{kind} middle"] = [f"{kind} middle", f"{kind} last"]
        found[f"{kind} last"] = found[f"{kind} alone"] = [EDGE, f"{kind} after", *before, *starts]
        found[f"{kind} after"] = found[_OUTSIDE]
    return found


def learn(run: Run, corpus: Corpus, labels: Labels) -> Result:
    """The corpus holds the labelled pages alone. The seeds add their words to their types' states."""
    types, size = list(run.seeds.names), len(corpus.tokens)
    result = from_spans(run, corpus, labels.spans, labels.columns, len(labels.spans))
    seeds = result.mentions.listed & result.mentions.seed[:, :-1].any(axis=1)
    spans = np.vstack([labels.spans, result.mentions.spans[seeds]])
    columns = np.append(labels.columns, result.mentions.seed[seeds].argmax(axis=1))
    states = [(_OUTSIDE, None, _OUTSIDE)] + [
        (f"{kind} {part}", kind, part if part in detect.ROLES else _OUTSIDE) for kind in types for part in _PARTS
    ]
    names, begins = [*(state[0] for state in states), EDGE], corpus.tokens["flags"] & scan.LINE > 0
    path, (words, places) = _path(spans, columns, begins), _words(corpus)
    emitted = count_pairs(names, path, words, places)

    # A state's words back off to those of all states of its sort, and these to all words. That last factor is the
    # same on every path, so it is left out.
    sorts = {state: "not in a name" if role == _OUTSIDE else f"in {kind}" for state, kind, role in states}
    pooled = {sort: Counter[str]() for sort in sorts.values()}
    for state, sort in sorts.items():
        pooled[sort].update(emitted[state])
    totals = sum(pooled.values(), Counter[str]())
    models = {sort: Smoothed(counts, lambda word: totals[word] / size) for sort, counts in pooled.items()}
    models |= {state: Smoothed(emitted[state], models[sort]) for state, sort in sorts.items()}

    sequence = with_edges(path[: corpus.end], begins[: corpus.end], len(states))
    taken = count_pairs(names, sequence[:-1], names, sequence[1:])
    arcs = []
    for source, targets in _successors(types).items():
        total = sum(taken[source][target] for target in targets) + 1
        for target in targets:
            chance = (taken[source][target] + 1 / len(targets)) / total
            arcs.append(transition(source, target, chance, *([] if target == EDGE else [sorts[target], target])))
    result.automaton = Tables(states, arcs, sorted(row for name, of in models.items() for row in of.ratio_rows(name)))
    return result
