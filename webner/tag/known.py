"""Find the names that a knowledge base knows, as whole tokens across any white space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webner.text import scan
from webner.text.describe import CAPITAL, KNOWN
from webner.text.features import MATCH_NAMES, NO_WORDS, name_key
from webner.text.hashing import atom, combine, find, table
from webner.text.jit import kernel, step

# How firmly a match holds. A LEARNED name is one more feature. A SEED is always in a name, and is never cut,
# though a longer name may take it in. A FIXED name has exactly these bounds, but holds like a seed where it looks like
# part of a longer name that is not REJECTED.
REJECTED, LEARNED, SEED, FIXED = range(4)
_ANY_CASE, _CAPITALISED, _ALL_CAPITALS = range(3)
_MATCH_ATOMS = np.array([atom(name) for name in MATCH_NAMES])
_CASES = np.array([atom(name) for name in ("a", "Aa", "A")])


class Names(NamedTuple):
    beginnings: np.ndarray  # a table of every run of tokens that starts a name
    slots: np.ndarray
    levels: np.ndarray
    weights: np.ndarray  # per name: evidence for each type, then for "not a name"


def index(keys: np.ndarray, beginnings: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> Names:
    return Names(table(beginnings), table(keys), levels, weights)


def name_keys(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's key, and the keys of all the names' beginnings."""
    text = scan.scan(names)
    keys, beginnings = _name_keys(text.tokens, text.documents)
    return keys, np.unique(beginnings)


@step
def _case(tokens: np.ndarray, first: int, last: int, written: bool) -> int:
    """`WHO` matches only in capitals and `Mark` only with one; `hay fever` and `Rock music` match in any case."""
    capitals = upper = words = 0
    for at in range(first, last + 1):
        shape = tokens[at].shape if written else max(tokens[at].shape, tokens[at].case)
        words += shape >= scan.LOWER
        capitals += shape >= scan.INNER
        upper += shape >= scan.UPPER
    if not capitals or (written and capitals == 1 < words and tokens[first].shape == scan.TITLE):
        return _ANY_CASE
    return _ALL_CAPITALS if upper == words and (not written or tokens[first].size <= 4) else _CAPITALISED


@kernel
def _name_keys(tokens: np.ndarray, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, beginnings = np.zeros(len(documents) - 1, np.uint64), np.empty(len(tokens), np.uint64)
    for name in range(len(keys)):
        first, last = documents[name], documents[name + 1] - 1
        state = NO_WORDS
        for at in range(first, last + 1):
            state = beginnings[at] = combine(state, tokens[at].word)
        if first <= last:
            keys[name] = combine(state, _CASES[_case(tokens, first, last, True)])
    return keys, beginnings


@step
def _row(slots: np.ndarray, levels: np.ndarray, state: np.uint64, tokens: np.ndarray, first: int, last: int) -> int:
    """The firmest name that these tokens spell in a case it accepts, or -1."""
    best = -1
    for case in range(_case(tokens, first, last, False), -1, -1):
        row = find(slots, combine(state, _CASES[case]))
        if row >= 0 and (best < 0 or (levels[best] == LEARNED and levels[row] != LEARNED)):
            best = row
    return best


@kernel
def evidence(tokens: np.ndarray, spans: np.ndarray, names: Names) -> np.ndarray:
    """The weights of the known name that each span is, or zeros."""
    _, slots, levels, weights = names
    found = np.zeros((len(spans), weights.shape[1]), np.float32)
    for span in range(len(spans)):
        first, last = spans[span, 0], spans[span, 1]
        row = _row(slots, levels, name_key(tokens, first, last), tokens, first, last)
        for column in range(weights.shape[1] if row >= 0 else 0):
            found[span, column] = weights[row, column]
    return found


@step
def _runs_on(tokens: np.ndarray, first: int, last: int) -> bool:
    """Whether a capital follows, or a proper noun comes before: `Jordan Valley`, `Ann Jordan`; not `Mayor Jordan`."""
    apart = scan.LINE | scan.SENTENCE
    if last + 1 < len(tokens) and not tokens[last + 1].flags & apart and tokens[last + 1].case >= scan.TITLE:
        return True
    joined = not tokens[first].flags & apart and first > 0
    return bool(joined and tokens[first - 1].case >= scan.TITLE and tokens[first - 1].usage <= CAPITAL)


@kernel
def match(tokens: np.ndarray, atoms: np.ndarray, names: Names) -> np.ndarray:
    """Mark known names in `atoms`, and return first token, last token and level of those that bind the decoder.

    Of overlapping names the leftmost wins, then the longest.
    """
    beginnings, slots, levels, _ = names
    claims = np.empty((len(tokens), 3), np.int64)
    count, marked, claimed, rejected = 0, -1, -1, -1
    for first in range(len(tokens)):
        state, longest, firmest, level = NO_WORDS, -1, -1, 0
        for last in range(first, len(tokens)):
            state = combine(state, tokens[last].word)
            if (last > first and tokens[last].flags & scan.BLOCK) or find(beginnings, state) < 0:
                break
            row = _row(slots, levels, state, tokens, first, last)
            if row >= 0 and levels[row] == REJECTED:
                rejected = max(rejected, last)
            elif row >= 0:
                longest = last
                if levels[row] >= SEED:
                    firmest, level = last, levels[row]
        if tokens[first].flags & scan.ADDRESS and (tokens[first].flags & scan.GLUED or longest == first):
            continue
        within = marked >= firmest or longest > firmest
        if level == FIXED and rejected < firmest and (within or _runs_on(tokens, first, firmest)):
            level = SEED
        if longest >= 0 and first > marked:
            opens = (
                first > marked + 1 and tokens[first - 1].flags & scan.OPENING and not tokens[first].flags & scan.LINE
            )
            if opens and (longest > first or firmest >= 0):
                atoms[first - 1, KNOWN] = _MATCH_ATOMS[5]
            marked = longest
            for at in range(first, longest + 1):
                role = 4 if first == longest else 1 if at == first else 3 if at == longest else 2
                atoms[at, KNOWN] = _MATCH_ATOMS[role]
                if at > first and tokens[at].flags & scan.LINE:
                    tokens[at].flags &= ~(scan.LINE | scan.SENTENCE)  # a known name runs on over one line break
        if firmest >= 0 and first > claimed:
            claimed = firmest
            claims[count, 0], claims[count, 1], claims[count, 2] = first, firmest, level
            count += 1
            for at in range(first + 1, firmest + 1):
                tokens[at].flags &= ~(scan.LINE | scan.SENTENCE)
    return claims[:count]
