"""Split text into tokens.

A token is a run of letters and digits, one ideograph or one symbol, so `AT&T` and `AT & T` are the same three
tokens. Tokens are compared folded: in lower case, without accents or invisible characters, with plain quotes.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from webner.text.hashing import EMPTY, add_letter, code_points, offsets
from webner.text.jit import kernel, step

# Classes of characters. Those from _SMALL on make up words.
_SPACE, _TAB, _BREAK, _HIDDEN, _ACCENT, _SYMBOL, _IDEOGRAPH, _SMALL, _CAPITAL, _UNCASED, _DIGIT = range(11)

# Shapes of tokens. Those from TITLE on start with a capital.
SHAPES = ("symbol", "NUM", "YEAR", "ideograph", "uncased", "a", "a1", "aA", "Aa", "AaA", "A", "A1", "I")
SYMBOL, NUMBER, YEAR, IDEOGRAPH, UNCASED, LOWER, LOWER_DIGIT, INNER, TITLE, CAMEL, UPPER, UPPER_DIGIT, LETTER = range(
    13
)

# Flags of tokens.
GLUED = 1  # no space before it
SENTENCE = 2  # first in a sentence
OPENING = 4  # where any word would have a capital: first word of a sentence or a quotation
LINE = 8  # first on its line, or in a table's cell
BLOCK = 16  # first in its text, or after a blank line
ADDRESS = 32  # part of a URL or an e-mail address; set by `describe`

TOKEN = np.dtype(
    [
        ("word", "u8"),  # hash of the folded letters
        ("start", "i4"),
        ("end", "i4"),
        ("at", "i4"),  # where its folded letters start in `Tokens.letters`
        ("size", "i4"),
        ("shape", "u1"),
        ("flags", "u1"),
        ("case", "u1"),  # the shape it would have in ordinary prose; set by `describe`
        ("usage", "u1"),  # set by `describe`
    ],
    align=True,
)

_PLAIN = dict(zip("‘’‚‛`´ʼ′“”„‟«»″‐‑‒−—―ς", "''''''''\"\"\"\"\"\"\"----––σ", strict=True))
_IDEOGRAPHS = ((0x0E00, 0x0EFF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
_CLASSES = {"Lu": _CAPITAL, "Lt": _CAPITAL, "Ll": _SMALL, "Nd": _DIGIT, "Cf": _HIDDEN, "Cc": _SPACE, "Zs": _SPACE}


class Tokens(NamedTuple):
    """The tokens of several texts, with offsets into the texts joined end to end."""

    tokens: np.ndarray
    letters: np.ndarray  # the folded tokens, with one space around each
    documents: np.ndarray  # each text's first token, and the number of tokens
    bounds: np.ndarray  # each text's first character, and the number of characters

    def folded(self, first: int, last: int) -> str:
        """The folded form of a run of tokens."""
        start, end = self.tokens[first], self.tokens[last]
        return self.spell(start["at"], end["at"] + end["size"])

    def spell(self, start: int, end: int) -> str:
        return self.letters[start:end].tobytes().decode("utf-32-le", "replace")


@cache
def _alphabet() -> np.ndarray:
    """Per code point, its folded form shifted left by 8, plus its class. The last entry serves all later ones."""
    points = np.arange(0x32400, dtype=np.uint32)
    classes = np.full(len(points), _SYMBOL, np.uint32)
    classes[0xA000:0xD7A4] = _UNCASED
    for point in (*range(0x3400), *range(0xA640, 0xAC00), *range(0xFB00, 0x10000)):
        letter = chr(point)
        category = unicodedata.category(letter)
        classes[point] = _CLASSES.get(category, _UNCASED if category[0] in "LM" else _SYMBOL)
        base, *marks = list(unicodedata.normalize("NFKD", letter))
        plain = base if category[0] in "LNP" and all("\u0300" <= mark <= "\u036f" for mark in marks) else letter
        points[point] = ord((_PLAIN.get(letter) or _PLAIN.get(plain) or plain).lower()[0])
    for low, high in _IDEOGRAPHS:
        classes[low : high + 1] = _IDEOGRAPH
    classes[0x300:0x370] = _ACCENT
    classes[0xFE00:0xFE10] = _HIDDEN
    classes[[0x30FB, 0x2BC]] = _SYMBOL
    classes[[0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029]] = _BREAK
    classes[0x200B] = _SPACE
    classes[0x09] = _TAB
    points[0xD800:0xE000] = 0xFFFD
    return points << 8 | classes


def scan(texts: Sequence[str]) -> Tokens:
    bounds = offsets(texts)
    return Tokens(*_scan(code_points("".join(texts)), bounds, _alphabet()), bounds)


@step
def _entry(alphabet: np.ndarray, points: np.ndarray, at: int, end: int) -> int:
    if at >= end:
        return _SPACE
    point = np.int64(points[np.uint64(at)])
    return int(alphabet[np.uint64(point)]) if point < len(alphabet) else int(point << 8 | _SYMBOL)


@step
def _continues(alphabet: np.ndarray, points: np.ndarray, at: int, end: int, size: int, kinds: int) -> bool:
    """Whether the symbol at `at` belongs to the word so far, as in 1,000.5, U.S. and O'Brien."""
    symbol = _entry(alphabet, points, at, end) >> 8
    after, then = _entry(alphabet, points, at + 1, end) & 255, _entry(alphabet, points, at + 2, end)
    if kinds == 1 << _DIGIT:
        return (symbol == 46 or symbol == 44) and after == _DIGIT
    if symbol == 39:
        return size == 1 and kinds == 1 << _CAPITAL and after == _CAPITAL and then & 255 >= _SMALL
    if symbol != 46 or kinds != 1 << _CAPITAL:
        return False
    if size == 1:
        return after == _CAPITAL and then & 255 < _SMALL
    return size > 2 and points[at - 2] == 46


@step
def _shape(first: int, kinds: int, capitals: int, size: int) -> int:
    small, digit = kinds & 1 << _SMALL, kinds & 1 << _DIGIT
    if first == _CAPITAL:
        if small:
            return TITLE if capitals == 1 else CAMEL
        return UPPER_DIGIT if digit else LETTER if size == 1 else UPPER
    if capitals:
        return INNER
    if small:
        return LOWER_DIGIT if digit else LOWER
    return UNCASED if kinds & 1 << _UNCASED else NUMBER


@step
def _ends_sentence(tokens: np.ndarray, letters: np.ndarray, last: int) -> bool:
    """Whether a token is a closing stop, and not the dot of an initial or of a word like `Mr` or `Sgt`."""
    letter = letters[tokens[last].at]
    if letter != 46:
        return bool(letter == 33 or letter == 63 or letter == 0x3002)
    if not tokens[last].flags & GLUED:
        return True
    word = tokens[last - 1]
    if word.shape != TITLE:
        return bool(word.shape != LETTER)
    for at in range(word.at, word.at + word.size):
        if letters[at] in (97, 101, 105, 111, 117, 121) or letters[at] > 127:
            return True
    return False


@kernel
def _scan(points: np.ndarray, bounds: np.ndarray, alphabet: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    tokens = np.empty(len(points), TOKEN)
    letters = np.empty(2 * len(points) + 1, np.uint32)
    documents = np.zeros(len(bounds), np.int64)
    letters[0] = 32
    count, used = 0, 1
    for document in range(len(bounds) - 1):
        at, end = bounds[document], bounds[document + 1]
        spaces, breaks, stopped, opening = 0, 2, False, False
        while at < end:
            entry = _entry(alphabet, points, at, end)
            first = entry & 255
            if first <= _ACCENT:
                spaces += 3 if first == _TAB else first == _SPACE
                if first == _BREAK and not (points[at] == 13 and at + 1 < end and points[at + 1] == 10):
                    breaks += 2 if points[at] == 0x2029 else 1
                at += 1
                continue
            token = tokens[count]
            token.start, token.at = at, used
            word, kinds, capitals, kind = EMPTY, 0, 0, first
            while True:
                if kind > _ACCENT:
                    letters[np.uint64(used)] = entry >> 8
                    word = add_letter(word, entry >> 8)
                    used += 1
                    kinds |= (kind >= _SMALL) << kind
                    capitals += kind == _CAPITAL
                at += 1
                if kind != _HIDDEN:
                    token.end = at
                entry = _entry(alphabet, points, at, end)
                kind = entry & 255
                if kind >= _SMALL and first >= _SMALL:
                    if (
                        letters[used - 1] == 46
                        and kinds == 1 << _CAPITAL
                        and _entry(alphabet, points, at + 1, end) & 255 >= _SMALL
                    ):
                        break  # J.R.Tolkien
                elif kind == _SYMBOL and first >= _SMALL:
                    if not _continues(alphabet, points, at, end, used - token.at, kinds):
                        break
                elif kind != _ACCENT and kind != _HIDDEN:
                    break
            token.word, token.size = word, used - token.at
            letters[used] = 32
            used += 1
            letter = letters[token.at]
            if first < _SMALL:
                token.shape = SYMBOL if first == _SYMBOL else IDEOGRAPH
            else:
                token.shape = _shape(first, kinds, capitals, token.size)
                if token.shape == NUMBER and token.size == 4 and 49 <= letter <= 50 and letters[token.at + 1] >= 48:
                    token.shape = YEAR
            flags = (LINE if breaks or spaces > 2 else 0 if spaces else GLUED) | (BLOCK if breaks > 1 else 0)
            quotes = letter == 34 and spaces > 0 and kind == _CAPITAL
            if breaks or (stopped and (token.shape >= TITLE or token.shape == IDEOGRAPH or quotes)):
                flags |= SENTENCE
            opening = opening or (flags & (SENTENCE | LINE)) != 0
            if token.shape == SYMBOL:
                token.flags = flags
                stopped = _ends_sentence(tokens, letters, count) or (stopped and not quotes and letter in (34, 39, 41))
                opening = (
                    opening
                    or letter == 58
                    or (letter == 34 and not breaks and letters[token.at - 2] == 44 and spaces > 0)
                )
            else:
                token.flags = flags | (OPENING if opening else 0)
                stopped = opening = False
            token.case, token.usage = token.shape, 0
            spaces, breaks = 0, 0
            count += 1
        documents[document + 1] = count
    return tokens[:count], letters[:used], documents
