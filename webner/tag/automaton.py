"""Score roles and types by the best paths through states whose transitions read words with language models.

A token's score for a role is that of the best path giving it that role, so the decoder finds the Viterbi path's spans
unless other evidence says otherwise. A language model is a table of back-off bigrams, in which "" stands for any word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import orjson

from webner.kb.automata import Tables
from webner.tag import detect, known
from webner.tag.detect import NEVER, OUTSIDE
from webner.text import describe, features, hashing, scan
from webner.text.hashing import atom, combine, find
from webner.text.jit import kernel, step

EDGE = "EDGE"  # the state, and the word, before and after each line
ROLES = (*detect.ROLES, "outside")
MAX_STATES, MAX_MODELS = 2_000, 3  # the second, on one transition
# A token is read as the first of these forms that the language models have.
WORD_AND_SHAPE, WORD, ENDING_AND_SHAPE, SHAPE = range(4)
_UNHEARD = -1000.0  # for a word that a model lacks: worse than any real path, and better than breaking a claim
_BEAM, _CLEAR = 900.0, 60.0
_LONG_LINE = 1_000  # tokens; a longer one is searched in parts, divided outside a name
_NUMERALS = {
    "ONES": "two three four five six seven eight nine",
    "TEENS": "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen",
    "TENS": "twenty thirty forty fifty sixty seventy eighty ninety",
}
_CLASS_OF = {word: name for name, words in _NUMERALS.items() for word in words.split()}
_NUMERAL_WORDS, _NUMERAL_CLASSES = (np.array(list(map(atom, words))) for words in (_CLASS_OF, _CLASS_OF.values()))
_SHAPES = np.array([atom(f"<{shape}>") for shape in scan.SHAPES])
_START, _ENDING, _EDGE, _ANY = features.NO_WORDS, atom("ENDING"), atom(EDGE), atom("")


class Automaton(NamedTuple):
    states: np.ndarray  # role and type of each; the first is EDGE
    starts: np.ndarray  # where each state's transitions begin
    transitions: np.ndarray  # the target, then its language models, counted from 1
    weights: np.ndarray
    models: np.ndarray  # per language model, its key
    vocabulary: np.ndarray
    slots: np.ndarray
    entries: np.ndarray


def keys_of(words: Sequence[str]) -> np.ndarray:
    return features.keys_of([features.NAME] * len(words), words)


@kernel
def _entry_keys(models: np.ndarray, previous: np.ndarray, words: np.ndarray) -> np.ndarray:
    keys = np.empty(len(models), np.uint64)
    for row in range(len(keys)):
        keys[row] = combine(combine(models[row], previous[row]), words[row])
    return keys


def compile_tables(tables: Tables, types: Sequence[str]) -> dict[str, np.ndarray]:
    states = {EDGE: (OUTSIDE, 0)} | {
        state: (ROLES.index(role), 0 if kind is None else types.index(kind)) for state, kind, role in tables.states
    }
    numbers, models = {state: number for number, state in enumerate(states)}, {"": 0}
    arcs = []
    for source, target, weight, names in tables.transitions:
        used = [models.setdefault(name, len(models)) for name in orjson.loads(names)]
        arcs.append((numbers[source], numbers[target], *used, *[0] * (MAX_MODELS - len(used)), weight))
    table = np.array(sorted(arcs), np.float64).reshape(len(arcs), MAX_MODELS + 3)
    model, previous, word = (keys_of([row[column] for row in tables.language_models]) for column in range(3))
    return {
        "states": np.array(list(states.values()), np.int32),
        "transitions": table[:, :-1].astype(np.int32),
        "transition_weights": table[:, -1].astype(np.float32),
        "models": keys_of(list(models)),
        "vocabulary": np.union1d(previous, word),
        "entry_keys": _entry_keys(model, previous, word),
        "entries": np.array([row[3] for row in tables.language_models], np.float32),
    }


def index(
    states: np.ndarray,
    transitions: np.ndarray,
    weights: np.ndarray,
    models: np.ndarray,
    *lookup: np.ndarray,
    types: int,
) -> Automaton:
    """`lookup` is the vocabulary, the entries' keys and their weights. The kernel checks no bounds, so this does."""
    sources, limits = transitions[:, 0], [len(states)] * 2 + [len(models)] * MAX_MODELS
    inside = (states >= 0).all() and (states < (len(ROLES), types)).all() and (np.diff(sources) >= 0).all()
    sized = 0 < len(states) <= MAX_STATES and 0 < len(models) <= MAX_STATES
    if not (sized and inside and (transitions >= 0).all() and (transitions < limits).all()):
        raise ValueError("its states and transitions do not fit together")
    starts, (vocabulary, keys, entries) = sources.searchsorted(np.arange(len(states) + 1)), lookup
    tables = hashing.table(vocabulary), hashing.table(keys)
    return Automaton(states, starts, transitions[:, 1:].copy(), weights, models, *tables, entries)


@step
def _form(tokens: np.ndarray, atoms: np.ndarray, at: int, form: int) -> np.uint64:
    word, shape = atoms[at, describe.WORD], _SHAPES[tokens[at].shape]
    if form == WORD_AND_SHAPE:
        return combine(combine(_START, word), shape)
    if form == ENDING_AND_SHAPE:
        return combine(combine(combine(_START, _ENDING), atoms[at, describe.SUFFIX]), shape)
    if form == SHAPE:
        return combine(_START, shape)
    for entry in range(len(_NUMERAL_WORDS)):
        if _NUMERAL_WORDS[entry] == word:
            return combine(_START, _NUMERAL_CLASSES[entry])
    return combine(_START, word)


@kernel
def _forms(tokens: np.ndarray, atoms: np.ndarray, form: int) -> np.ndarray:
    keys = np.empty(len(tokens), np.uint64)
    for at in range(len(tokens)):
        keys[at] = _form(tokens, atoms, at, form)
    return keys


def forms(text: scan.Tokens, atoms: np.ndarray, form: int) -> tuple[list[str], np.ndarray]:
    """The distinct spellings of the tokens in one form, and each token's place among them."""
    _, firsts, places = np.unique(_forms(text.tokens, atoms, form), return_index=True, return_inverse=True)
    letters, spelt = text.spell(0, len(text.letters)), []
    for at, size, code in text.tokens[firsts][["at", "size", "shape"]].tolist():
        written, shape = letters[at : at + size], f"<{scan.SHAPES[code]}>"
        word = "NUM" if scan.NUMBER <= code <= scan.YEAR else written
        ending = f"ENDING {written[-describe.AFFIX :]} {shape}"
        spelt.append((f"{word} {shape}", _CLASS_OF.get(word, word), ending, shape)[form])
    return spelt, places


@step
def _read(
    models: np.ndarray, slots: np.ndarray, entries: np.ndarray, previous: np.uint64, word: np.uint64, out: np.ndarray
) -> None:
    """Each language model's weight for a word: the pair's own, or the previous word's back-off plus the word's."""
    anything = combine(_START, _ANY)
    for model in range(1, len(models)):
        after, alone = combine(models[model], previous), combine(models[model], anything)
        row, back_off = find(slots, combine(after, word)), -1
        if row < 0:
            row, back_off = find(slots, combine(alone, word)), find(slots, combine(after, anything))
        if row < 0:
            row = find(slots, combine(alone, anything))
        out[model] = (entries[row] if row >= 0 else _UNHEARD) + (entries[back_off] if back_off >= 0 else 0)


@step
def _gain(transitions: np.ndarray, arc: int, heard: np.ndarray, at: int) -> float:
    return float(heard[at, transitions[arc, 1]] + heard[at, transitions[arc, 2]] + heard[at, transitions[arc, 3]])


@kernel
def _search(
    tokens: np.ndarray, atoms: np.ndarray, given: np.ndarray, rows: np.ndarray, by: int, out: np.ndarray, a: Automaton
) -> None:
    """Raise `out[rows[token], role or type]` to how far the best path through there falls short of the best of all.

    `by` is 0 for roles and 1 for types. `given` adds a score for each token's role.
    """
    states, starts, transitions, weights, models, vocabulary, slots, entries = a
    size = min(len(tokens), 2 * _LONG_LINE) + 2
    forward, heard = np.empty((size, len(states))), np.zeros((size, len(models)), np.float32)
    floors, added = np.empty(size), np.zeros((size, len(ROLES)), np.float32)
    later, earlier = np.empty(len(states)), np.empty(len(states))
    edge, low = combine(_START, _EDGE), 0
    while low < len(tokens):
        forward[0], previous, length, best = -np.inf, edge, 0, 0
        forward[0, 0], floors[0] = 0, -1
        while True:  # step `length` reads token `low + length`, and one more step reads the edge
            at, word = low + length, edge
            ended = at == len(tokens) or (length > 0 and tokens[at].flags & scan.LINE > 0) or length == size - 2
            ended = ended or (length >= _LONG_LINE and states[best, 0] == OUTSIDE and given[at, OUTSIDE] > NEVER / 2)
            for form in range(0 if ended else SHAPE + 1):
                word = _form(tokens, atoms, at, form)
                if find(vocabulary, word) >= 0:
                    break
            _read(models, slots, entries, previous, word, heard[length])
            for role in range(len(ROLES)):
                added[length, role] = 0 if ended else given[at, role]
            now = forward[length + 1]
            now[:] = -np.inf
            for source in range(len(states)):
                if forward[length, source] >= floors[length]:
                    for arc in range(starts[source], starts[source + 1]):
                        target = transitions[arc, 0]
                        if (target == 0) == ended:
                            score = weights[arc] + _gain(transitions, arc, heard, length)
                            score += forward[length, source] + added[length, states[target, 0]]
                            now[target] = max(now[target], score)
            best = now.argmax()
            floors[length + 1] = now[best] - _BEAM
            if ended:
                break
            previous, length = word, length + 1
        total = forward[length + 1, 0]
        later[:] = -np.inf
        later[0] = 0
        for back in range(length if total > -np.inf else 0, 0, -1):
            earlier[:] = -np.inf
            row = rows[low + back - 1]
            for source in range(1, len(states)):
                if forward[back, source] >= floors[back]:
                    for arc in range(starts[source], starts[source + 1]):
                        target = transitions[arc, 0]
                        score = weights[arc] + _gain(transitions, arc, heard, back) + added[back, states[target, 0]]
                        earlier[source] = max(earlier[source], score + later[target])
                    short = forward[back, source] + earlier[source] - total
                    if row >= 0 and short > out[row, states[source, by]]:
                        out[row, states[source, by]] = short
            later, earlier = earlier, later
        low += length


def score_roles(
    tokens: np.ndarray, atoms: np.ndarray, claims: np.ndarray, scores: np.ndarray, automaton: Automaton
) -> np.ndarray:
    """Each token's score for each role, over the paths that respect the claims, with these scores added to them."""
    bound, best = detect.constrained(scores, claims), np.full_like(scores, -_CLEAR)
    _search(tokens, atoms, bound, np.arange(len(tokens)), 0, best, automaton)
    best -= best[:, OUTSIDE, None]
    return best - np.where(bound > NEVER / 2, bound - scores, 0)  # the decoder gives seeds their bonus again


def score_types(
    tokens: np.ndarray, atoms: np.ndarray, spans: np.ndarray, role_scores: np.ndarray, types: int, automaton: Automaton
) -> np.ndarray:
    """Among the paths with just these spans, how much better the best that gives a span each type is than no name."""
    rows, inside = np.full(len(tokens), -1), np.zeros(len(tokens) + 1, np.int64)
    rows[spans[:, 0]], inside[spans[:, 0]] = np.arange(len(spans)), 1
    inside[spans[:, 1] + 1] -= 1
    given = np.zeros_like(role_scores)
    given[inside.cumsum()[:-1] == 0, :OUTSIDE] = NEVER
    given = detect.constrained(given, np.column_stack([spans, np.full(len(spans), known.FIXED)]))
    scores = np.full((len(spans), types + 1), -_CLEAR, np.float32)
    _search(tokens, atoms, given, rows, 1, scores, automaton)
    scores += role_scores[spans[:, 0], np.where(spans[:, 0] == spans[:, 1], detect.ALONE, detect.FIRST), None].clip(
        0.01
    )
    scores[:, -1] = 0
    return scores
