"""Features: what the weights of a knowledge base are attached to.

A feature is a template and a value, such as `word[-1]` and `in`. An offset counts tokens before the first or after
the last token of the span, or of the single token. Training and tagging both get their keys here.
"""

import re
from collections.abc import Sequence

import numpy as np

from webner.text import describe, hashing
from webner.text.describe import AFFIX, EDGE, FIELDS, FUNCTION, KIND_NAMES
from webner.text.hashing import EMPTY, add_letter, atom, combine
from webner.text.jit import kernel, step
from webner.text.scan import LINE, LOWER, Tokens

# These score a token's role in a name. The first GATES of them also decide whether it is a candidate at all.
BOUNDARY_TEMPLATES = (
    "word[0] kind[0]",
    "kind[-1] kind[0] kind[+1]",
    "known[0] kind[0]",
    "kind[0]",
    "word[-1] kind[0]",
    "kind[0] word[+1]",
    "word[0] kind[+1]",
    "kind[-1] word[0]",
    "kind[-2] kind[-1] kind[0]",
    "kind[0] kind[+1] kind[+2]",
    "word[-1] word[0]",
    "word[0] word[+1]",
    "suffix[0] kind[0]",
    "prefix[0] kind[0]",
)
GATES = 3

CONTEXT_TEMPLATES = ("word[-3]", "word[-2]", "word[-1]", "word[+1]", "word[+2]", "word[+3]")
_AROUND = (*CONTEXT_TEMPLATES, "word[-2] word[-1]", "word[+1] word[+2]", "word[-1] word[+1]")
_WITHIN = ("word[0]", "word[last]", "kind[0] kind[last]", "suffix[last]")
# These score a span's type. `inside` is any word of it, `topic` any plain word near it, `length` its token count.
TYPE_TEMPLATES = (*_AROUND, *_WITHIN, "inside", "topic", "length", "name", "ngram")
TEMPLATES = (*BOUNDARY_TEMPLATES, *TYPE_TEMPLATES)
FIRST_TYPE = len(BOUNDARY_TEMPLATES)
INSIDE, TOPIC, LENGTH, NAME, NGRAM = range(len(TEMPLATES) - 5, len(TEMPLATES))
AROUND = np.array([name in (*_AROUND, "topic") for name in TEMPLATES])  # the context view; the rest is the name view

NGRAM_SIZES = (3, 7)
_NGRAM_LETTERS, _INSIDE_WORDS, _TOPIC_WORDS = 48, 12, 12
MAX_FEATURES = 320  # of one span
_LAST, _FIRST_WORD = 9, TEMPLATES.index("word[0]")
MAX_LENGTH = 5  # longer spans have this length too
_LENGTHS = np.array([atom(str(length)) for length in range(1, MAX_LENGTH + 1)])
_SEEDS = np.array([atom(name) for name in TEMPLATES])
MATCH_NAMES = ("NO", "first", "middle", "last", "alone", "before")  # a token's place in a known name
_CONSTANTS = {int(atom(name)): name for name in (*KIND_NAMES, *MATCH_NAMES, "NUM", "EDGE", "DOT", "DASH")}


def _parts(template: str) -> list[tuple[int, int]]:
    found = re.findall(r"(\w+)\[(.+?)\]", template) or [("word", "0")]
    return [(FIELDS.index(field), _LAST if offset == "last" else int(offset)) for field, offset in found]


_PARTS = np.array([[*_parts(name), (-1, 0), (-1, 0)][:3] for name in TEMPLATES])


@step
def _place(offset: int, first: int, last: int) -> int:
    return last if offset == _LAST else last + offset if offset > 0 else first + offset


@step
def window(tokens: np.ndarray, first: int, last: int, reach: int) -> tuple[int, int]:
    """The first and last token within reach of a span, on its line."""
    low, high = first, last
    while low > first - reach and not tokens[low].flags & LINE:
        low -= 1
    while high < last + reach and high + 1 < len(tokens) and not tokens[high + 1].flags & LINE:
        high += 1
    return low, high


@step
def key(template: int, atoms: np.ndarray, first: int, last: int, low: int, high: int) -> np.uint64:
    state = _SEEDS[template]
    for part in range(3):
        field = _PARTS[template, part, 0]
        if field >= 0:
            at = _place(_PARTS[template, part, 1], first, last)
            state = combine(state, atoms[np.uint64(at), np.uint64(field)] if low <= at <= high else EDGE)
    return state


@step
def name_key(tokens: np.ndarray, first: int, last: int) -> np.uint64:
    state = NO_WORDS
    for at in range(first, last + 1):
        state = combine(state, tokens[at].word)
    return state


NO_WORDS = _SEEDS[NAME]


@step
def _note(keys: np.ndarray, trace: np.ndarray, count: int, value: np.uint64, template: int, a: int, b: int) -> int:
    keys[count] = value
    if len(trace):
        trace[count, 0], trace[count, 1], trace[count, 2] = template, a, b
    return count + 1


@step
def span_keys(
    tokens: np.ndarray,
    letters: np.ndarray,
    atoms: np.ndarray,
    first: int,
    last: int,
    keys: np.ndarray,
    trace: np.ndarray,
) -> int:
    """Write a span's type features to `keys` and return their number. Unless empty, `trace` gets their origins."""
    low, high = window(tokens, first, last, _TOPIC_WORDS)
    count = 0
    for template in range(FIRST_TYPE, INSIDE):
        if first < last or template != _FIRST_WORD:  # Paris says little of Paris Holloway
            count = _note(keys, trace, count, key(template, atoms, first, last, low, high), template, first, last)
    for at in range(first, min(last + 1, first + _INSIDE_WORDS)):
        count = _note(keys, trace, count, key(INSIDE, atoms, at, at, at, at), INSIDE, at, at)
    for at in range(low, high + 1):
        if not first <= at <= last and tokens[at].case == LOWER and tokens[at].usage != FUNCTION:
            count = _note(keys, trace, count, key(TOPIC, atoms, at, at, at, at), TOPIC, at, at)
    length = combine(_SEEDS[LENGTH], _LENGTHS[min(last - first, len(_LENGTHS) - 1)])
    count = _note(keys, trace, count, length, LENGTH, first, last)
    count = _note(keys, trace, count, name_key(tokens, first, last), NAME, first, last)
    end = tokens[last].at + tokens[last].size + 1  # with the space on either side
    for start in range(max(tokens[first].at - 1, end - _NGRAM_LETTERS), end):
        state = EMPTY
        for stop in range(start + 1, min(start + NGRAM_SIZES[1], end) + 1):
            state = add_letter(state, letters[stop - 1])
            if stop - start >= NGRAM_SIZES[0]:
                count = _note(keys, trace, count, combine(_SEEDS[NGRAM], state), NGRAM, start, stop)
    return count


@kernel
def span_features(
    tokens: np.ndarray, letters: np.ndarray, atoms: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys and origins of all the spans' type features, and where each span's begin."""
    keys = np.empty(MAX_FEATURES * len(spans), np.uint64)
    trace = np.empty((len(keys), 3), np.int32)
    starts = np.zeros(len(spans) + 1, np.int64)
    for span in range(len(spans)):
        at = starts[span]
        starts[span + 1] = at + span_keys(tokens, letters, atoms, spans[span, 0], spans[span, 1], keys[at:], trace[at:])
    return keys[: starts[-1]], trace[: starts[-1]], starts


@kernel
def token_features(
    tokens: np.ndarray, atoms: np.ndarray, places: np.ndarray, templates: int
) -> tuple[np.ndarray, np.ndarray]:
    """The keys and origins of these tokens' boundary features: so many for each token in turn."""
    keys, trace = np.empty(len(places) * templates, np.uint64), np.empty((len(places) * templates, 3), np.int32)
    count = 0
    for at in places:
        low, high = window(tokens, at, at, 2)
        for template in range(templates):
            count = _note(keys, trace, count, key(template, atoms, at, at, low, high), template, at, at)
    return keys, trace


@kernel
def name_keys(tokens: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    keys = np.empty(len(firsts), np.uint64)
    for span in range(len(keys)):
        keys[span] = name_key(tokens, firsts[span], lasts[span])
    return keys


@kernel
def _origins(tokens: np.ndarray, atoms: np.ndarray, trace: np.ndarray) -> np.ndarray:
    """Per feature and part: its atom, and the range of letters that spells it."""
    found = np.zeros((len(trace), 3, 3), np.uint64)
    for row in range(len(trace)):
        template, first, last = trace[row]
        if template == NGRAM:
            found[row, 0, 1], found[row, 0, 2] = first, last
        elif template == NAME:
            found[row, 0, 1], found[row, 0, 2] = tokens[first].at, tokens[last].at + tokens[last].size
        else:
            low, high = window(tokens, first, last, 3)
            for part in range(3):
                field, at = _PARTS[template, part, 0], _place(_PARTS[template, part, 1], first, last)
                if field >= 0 and low <= at <= high:
                    start, end = tokens[at].at, tokens[at].at + tokens[at].size
                    found[row, part, 0] = atoms[at, field]
                    found[row, part, 1] = max(start, end - AFFIX) if field == describe.SUFFIX else start
                    found[row, part, 2] = min(end, start + AFFIX) if field == describe.PREFIX else end
                elif field >= 0:
                    found[row, part, 0], found[row, part, 2] = EDGE, 1
    return found


def values(text: Tokens, atoms: np.ndarray, trace: np.ndarray) -> list[str]:
    """The readable value of each traced feature."""
    letters = text.spell(0, len(text.letters))
    return [
        str(min(last - first + 1, len(_LENGTHS)))
        if template == LENGTH
        else " ".join([_CONSTANTS.get(hashed) or letters[start:end] for hashed, start, end in parts if end])
        for (template, first, last), parts in zip(
            trace.tolist(), _origins(text.tokens, atoms, trace).tolist(), strict=True
        )
    ]


def keys_of(templates: Sequence[int], readable: Sequence[str]) -> np.ndarray:
    """The keys of features, from their templates and readable values."""
    numbers = np.array(templates, np.int64)
    return _keys_of(numbers, hashing.code_points("".join(readable)), hashing.offsets(readable))


@kernel
def _keys_of(templates: np.ndarray, points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    keys = np.empty(len(templates), np.uint64)
    for row in range(len(templates)):
        state, word = _SEEDS[templates[row]], EMPTY
        for at in range(bounds[row], bounds[row + 1]):
            if points[at] == 32 and templates[row] != NGRAM:
                state, word = combine(state, word), EMPTY
            else:
                word = add_letter(word, points[at])
        keys[row] = combine(state, word)
    return keys
