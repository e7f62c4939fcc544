"""Find the names of a long list, without taking ordinary words for them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from webner.text import describe, hashing, scan
from webner.text.features import NO_WORDS
from webner.text.hashing import combine, find
from webner.text.jit import kernel, step

# What a text must show for an entry to match: nothing; a capital; a capital that is not there merely because a
# sentence starts, since the entry is also an English word; or nothing but capitals.
_ANY_CASE, _CAPITAL, _TELLING_CAPITAL, _ALL_CAPITALS = range(4)
_ACRONYM_LETTERS = 5


class Gazetteer(NamedTuple):
    beginnings: np.ndarray  # a table of every run of tokens that starts a longer name
    slots: np.ndarray
    demands: np.ndarray


@cache
def _english() -> np.ndarray:
    from english_words import get_english_words_set

    words = [word for word in get_english_words_set(["web2"]) if word.islower()]
    return hashing.table(describe.word_keys(hashing.atoms([*words, *(word + "s" for word in words if len(word) > 3)])))


def compile_names(names: Sequence[str], capitalised: bool | None) -> dict[str, np.ndarray]:
    """`capitalised` says whether names of this type have capitals. If that is unknown, each entry's own case tells."""
    text = scan.scan(names)
    tokens, firsts = text.tokens, np.unique(text.documents)[:-1]
    keys, beginnings = _keys(tokens, np.append(firsts, len(tokens)))
    shapes = np.maximum.reduceat(tokens["shape"], firsts)
    english = hashing.find_all(_english(), describe.word_keys(tokens["word"].copy())) >= 0
    demands = np.where(np.logical_and.reduceat(english, firsts), _TELLING_CAPITAL, _CAPITAL).astype(np.uint8)
    least = scan.INNER if capitalised is None else scan.LOWER if capitalised else len(scan.SHAPES)
    demands[shapes < least] = _ANY_CASE
    long = (tokens["size"] > _ACRONYM_LETTERS) & (tokens["shape"] >= scan.LOWER)
    if 2 * (tokens["shape"][long] == scan.UPPER).sum() <= long.sum():  # or else the whole list is in capitals
        alone = np.diff(firsts, append=len(tokens)) == 1
        demands[alone & (shapes == scan.UPPER) & ~long[firsts]] = _ALL_CAPITALS
    order = np.lexsort((demands, keys))
    keys, places = np.unique(keys[order], return_index=True)
    return {"keys": keys, "beginnings": np.unique(beginnings), "demands": demands[order][places]}


def index(keys: np.ndarray, beginnings: np.ndarray, demands: np.ndarray) -> Gazetteer:
    if keys.shape != demands.shape or max(keys.size, beginnings.size) >= hashing.MAX_ROWS:
        raise ValueError("a list of names is malformed or too long")
    tables = (hashing.table(array.astype(np.uint64).ravel()) for array in (beginnings, keys))
    return Gazetteer(next(tables), next(tables), demands.astype(np.uint8).ravel())


@kernel
def _keys(tokens: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, beginnings = np.empty(len(bounds) - 1, np.uint64), np.empty(len(tokens) - len(bounds) + 1, np.uint64)
    for name in range(len(keys)):
        state = NO_WORDS
        for at in range(bounds[name], bounds[name + 1] - 1):
            state = beginnings[at - name] = combine(state, tokens[at].word)
        keys[name] = combine(state, tokens[bounds[name + 1] - 1].word)
    return keys, beginnings


@step
def _shows(tokens: np.ndarray, first: int, last: int, demand: int) -> bool:
    if demand == _ALL_CAPITALS:
        return bool(tokens[first].shape == scan.UPPER and tokens[first].case != scan.LOWER)
    for at in range(first, last + 1):
        token = tokens[at]
        if token.usage in (describe.PROPER, describe.GIVEN, describe.CAPITAL):
            if max(token.shape, token.case) >= scan.INNER:
                return True
        elif first < last or (token.usage != describe.FUNCTION and token.usage != describe.DATE):
            doubtful = token.flags & scan.OPENING or token.shape == scan.UPPER
            ordinary = demand == _TELLING_CAPITAL or (first == last and token.usage != describe.UNSEEN)
            if token.case >= scan.INNER and not (doubtful and ordinary and token.usage != describe.ACRONYM):
                return True
    return demand == _ANY_CASE


@kernel
def match(tokens: np.ndarray, gazetteer: Gazetteer) -> np.ndarray:
    """The first and last token of the longest name that starts at each token, if one does."""
    beginnings, slots, demands = gazetteer
    spans, count = np.empty((len(tokens), 2), np.int64), 0
    for first in range(len(tokens)):
        state, longest = NO_WORDS, -1
        for last in range(first, len(tokens)):
            if last > first and (tokens[last].flags & scan.BLOCK or find(beginnings, state) < 0):
                break
            state = combine(state, tokens[last].word)
            row = find(slots, state)
            if row >= 0 and _shows(tokens, first, last, demands[row]):
                longest = last
        if longest >= 0 and (count == 0 or longest > spans[count - 1, 1]):
            spans[count, 0], spans[count, 1] = first, longest
            count += 1
    return spans[:count]
