"""Describe each token by what features are made of: its word, its kind and its affixes."""

from typing import NamedTuple

import numpy as np

from webner.text import scan
from webner.text.hashing import EMPTY, add_letter, atom, combine, empty_table, find, put
from webner.text.jit import kernel, step
from webner.text.scan import LINE, LOWER, NUMBER, OPENING, SENTENCE, SYMBOL, TITLE, UPPER, YEAR

# How the training text uses a word, counted from its case signatures and neighbours. DATE is set from the text at hand.
# A GIVEN word is a proper one that starts many names.
# A HEAD ends seeds such as `1924 Irish general election`; the words that lead up to one in a text share its usage.
USAGES = (
    "unseen",
    "proper",
    "capital",
    "mixed",
    "common",
    "lower",
    "function",
    "particle",
    "title",
    "acronym",
    "date",
    "head",
    "given",
)
UNSEEN, PROPER, CAPITAL, MIXED, COMMON, PLAIN, FUNCTION, PARTICLE, RANK, ACRONYM, DATE, HEAD, GIVEN = range(len(USAGES))

FIELDS = ("word", "kind", "prefix", "suffix", "known")
WORD, KIND, PREFIX, SUFFIX, KNOWN = range(len(FIELDS))
AFFIX = 3  # letters

KIND_NAMES = [
    f"{opening}{shape}/{usage}" for opening in ("", "^") for shape in scan.SHAPES for usage in USAGES
]  # such as ^Aa/common: a usually lower-case word, capitalised at a sentence's start
_KINDS = np.array([atom(name) for name in KIND_NAMES]).reshape(2, len(scan.SHAPES), len(USAGES))
NUM, EDGE, NO_MATCH = atom("NUM"), atom("EDGE"), atom("NO")

_WEEKDAY, _MONTH, _GIVEN_MONTH, _SHORT_MONTH = 1, 2, 3, 4
_CALENDAR = {
    _WEEKDAY: "monday tuesday wednesday thursday friday saturday sunday",
    _MONTH: "january february march july september october november december",
    _GIVEN_MONTH: "april may june august",  # also people's names
    _SHORT_MONTH: "jan feb mar apr jun jul aug sep sept oct nov dec",
}
_DATE_WORDS = np.array([atom(word) for words in _CALENDAR.values() for word in words.split()])
_DATE_KINDS = np.array([kind for kind, words in _CALENDAR.items() for _ in words.split()])
_DOT, _HYPHEN, _SLASH, _AT, _WWW = map(atom, (*".-/@", "www"))
DOT, DASH = atom("DOT"), atom("DASH")  # the kinds of a dot that ends no sentence, and of a hyphen after a space


class Lexicon(NamedTuple):
    slots: np.ndarray  # finds a word's row
    usages: np.ndarray


@step
def word_key(word: np.uint64) -> np.uint64:
    return combine(EMPTY, word)


@kernel
def word_keys(words: np.ndarray) -> np.ndarray:
    keys = np.empty(len(words), np.uint64)
    for at in range(len(words)):
        keys[at] = word_key(words[at])
    return keys


@step
def _is_date(tokens: np.ndarray, at: int, low: int, high: int) -> bool:
    """Whether a capitalised word is a date fragment: July in `July John Hiat`, but not May in `Theresa May`."""
    kind = 0
    for entry in range(len(_DATE_WORDS)):
        if _DATE_WORDS[entry] == tokens[at].word:
            kind = _DATE_KINDS[entry]
    if kind <= _WEEKDAY:
        return kind == _WEEKDAY
    after = at + 1 + (kind == _SHORT_MONTH and at + 1 < high and tokens[at + 1].word == _DOT)
    before, following = tokens[max(at - 1, low)], tokens[min(after, high - 1)]
    if NUMBER <= before.shape <= YEAR or NUMBER <= following.shape <= YEAR:
        return True
    if kind == _SHORT_MONTH or (at > low and before.case >= TITLE and before.usage not in (FUNCTION, PLAIN, DATE)):
        return False
    return kind == _MONTH or not (after < high and following.case >= TITLE)


@step
def _shouts(tokens: np.ndarray, low: int, high: int) -> bool:
    """Whether a sentence is a headline, in capitals or with a capital on every word."""
    upper = capitals = plain = 0
    for at in range(low, high):
        token = tokens[at]
        if token.shape == LOWER and (upper or token.usage != FUNCTION or token.size > 3):
            return False
        upper += token.shape == UPPER and token.usage != ACRONYM
        capitals += token.shape == TITLE
        plain += token.shape == TITLE and at > low and token.usage == PLAIN
    return upper > max(1, capitals) or (plain > 1 and capitals > 3)


@step
def _restore_case(tokens: np.ndarray, low: int, high: int, capitalised: np.ndarray) -> None:
    """Give a sentence's words the case they would have in ordinary prose."""
    shouts = _shouts(tokens, low, high)
    for at in range(low, high):
        token = tokens[at]
        if token.shape == LOWER:
            if token.usage in (PROPER, GIVEN):
                token.case = TITLE
        elif shouts and (token.shape == UPPER or token.shape == TITLE or token.shape == scan.LETTER):
            named = token.usage in (UNSEEN, PROPER, GIVEN, CAPITAL, RANK) or (
                token.usage not in (FUNCTION, PARTICLE) and find(capitalised, word_key(token.word)) >= 0
            )
            if token.usage != ACRONYM and (token.size > 1 or token.usage == FUNCTION):
                token.case = TITLE if named or token.flags & OPENING else LOWER
        elif token.shape == UPPER and token.size > 3 and token.usage != ACRONYM and token.usage != UNSEEN:
            token.case = TITLE  # a dateline, or emphasis


@step
def _mark_addresses(tokens: np.ndarray, low: int, high: int) -> None:
    """The parts of a URL or an e-mail address are no names, whatever their case."""
    start, address = low, False
    for at in range(low + 1, high + 1):
        if at < high and tokens[at].flags & scan.GLUED and tokens[at].shape != scan.IDEOGRAPH:
            word, before = tokens[at].word, tokens[at - 1].word
            address |= word == _SLASH == before or (word == _DOT and before == _WWW)
            address |= word == _DOT and at - 2 > start and tokens[at - 2].word == _AT and at + 1 < high
            continue
        for part in range(start, at if address else start):
            tokens[part].flags |= scan.ADDRESS
            if tokens[part].shape >= LOWER:
                tokens[part].case, tokens[part].usage = LOWER, FUNCTION
        start, address = at + (at < high and tokens[at].shape == scan.IDEOGRAPH), False


@step
def _mark_head(tokens: np.ndarray, head: int, low: int) -> None:
    """Mark the lower-case words between a head and the capitalised words before it, and a year before those."""
    at = head
    while at > max(low, head - 3) and tokens[at].case == LOWER and tokens[at].usage != FUNCTION:
        at -= 1
    if tokens[at].case < TITLE or tokens[at].usage in (FUNCTION, DATE):
        tokens[head].usage = PLAIN
        return
    for between in range(at + 1, head):
        tokens[between].usage = HEAD
    while at > max(low, head - 12) and tokens[at].case >= TITLE and not tokens[at].flags & SENTENCE:
        at -= 1
    if tokens[at].shape == YEAR:
        tokens[at].usage = HEAD


@kernel
def describe(tokens: np.ndarray, letters: np.ndarray, documents: np.ndarray, lexicon: Lexicon) -> np.ndarray:
    """Set each token's usage and case, and return its atoms: one hash per field."""
    atoms = np.empty((len(tokens), len(FIELDS)), np.uint64)
    slots, usages = lexicon
    for document in range(len(documents) - 1):
        low, high = documents[document], documents[document + 1]
        capitals = 0
        for at in range(low, high):
            row = find(slots, word_key(tokens[at].word))
            tokens[at].usage = usages[row] if row >= 0 else UNSEEN
            capitals += tokens[at].shape == TITLE
        capitalised = empty_table(capitals)  # the words that this text capitalises in mid-sentence
        for at in range(low, high):
            token = tokens[at]
            if token.shape == TITLE and not token.flags & OPENING and token.usage != FUNCTION:
                put(capitalised, word_key(token.word), 0)
        start = low
        for at in range(low + 1, high + 1):
            if at == high or tokens[at].flags & SENTENCE:
                _restore_case(tokens, start, at, capitalised)
                start = at
        _mark_addresses(tokens, low, high)
        for at in range(low, high):
            if tokens[at].usage == HEAD:
                _mark_head(tokens, at, low)
        for at in range(low, high):
            token = tokens[at]
            if token.case == TITLE and _is_date(tokens, at, low, high):
                token.usage = DATE
            opening = token.flags & OPENING and token.case == TITLE and find(capitalised, word_key(token.word)) < 0
            if opening and at > low + 1 and not token.flags & LINE and tokens[at - 2].usage == RANK:
                opening = not (tokens[at - 1].flags & scan.GLUED and tokens[at - 2].size <= 4)  # Gen. Lee
            token.flags = token.flags | OPENING if opening else token.flags & ~OPENING
            itself = token.shape == SYMBOL or (token.case == LOWER and token.usage == FUNCTION)
            atoms[at, WORD] = NUM if NUMBER <= token.shape <= YEAR else token.word
            atoms[at, KIND] = token.word if itself else _KINDS[1 if opening else 0, token.case, token.usage]
            if token.word == _HYPHEN and not token.flags & scan.GLUED:
                atoms[at, KIND] = DASH
            elif token.word == _DOT and token.flags & scan.GLUED and at + 1 < high:
                atoms[at, KIND] = _DOT if tokens[at + 1].flags & SENTENCE else DOT
            prefix = suffix = EMPTY
            size = min(AFFIX, token.size)
            for letter in range(size):
                prefix = add_letter(prefix, letters[token.at + letter])
                suffix = add_letter(suffix, letters[token.at + token.size - size + letter])
            atoms[at, PREFIX], atoms[at, SUFFIX], atoms[at, KNOWN] = prefix, suffix, NO_MATCH
    return atoms
