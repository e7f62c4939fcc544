"""Patterns over tokens.

A pattern is translated to a regular expression over fixed-width rows, one per token: a letter for the token's role in
an entity, then 0 or 1 for each of the pattern's tests. A row of line breaks parts the sentences.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from webner.rules.kinds import family
from webner.rules.search import Regex, compile_regex, matches
from webner.text import describe, scan
from webner.text.hashing import atom

MAX_TOKENS, MAX_TESTS, MAX_REPEATS = 100, 200, 50  # of a match, of a pattern and of {m,n}
FIELDS = ("word", "shape", "type", "pos")
SHAPES = (*scan.SHAPES, "capital", "name")
_LOWER_USAGES = (describe.COMMON, describe.PLAIN, describe.FUNCTION, describe.PARTICLE, describe.RANK)
_DOT = atom(".")

_QUOTED = r'"(?:[^"\\]|\\.)+"'
_VALUE = rf'{_QUOTED}|/(?:[^/\\]|\\.)+/|[^\s|"\[\]=]+'
_WORD = rf'{_QUOTED}|[^\s"/()\[\]<>{{}}|?*+^$:]+'
_CONDITION = re.compile(rf"\s*(\w+)\s*(!?)=\s*((?:{_VALUE})(?:\|(?:{_VALUE}))*)\s*")
_ITEM = re.compile(
    rf"\s*(?:(?P<label>[A-Za-z_]+):|(?P<test>\[(?:{_CONDITION.pattern})*+\s*\])|<(?P<entity>[^<>]+)>"
    rf"|(?P<repeat>[?*+]|\{{\d+(?:,\d*)?\}})|(?P<mark>[()|^$])|(?P<words>(?:{_WORD})(?:/(?:{_WORD}))*))"
)


class Condition(NamedTuple):
    field: str
    values: tuple[str, ...]  # any of them will do; a word is in quotes, or between slashes if it is an expression
    negated: bool = False


Test = tuple[Condition, ...]  # all must hold
Extents = dict[str, tuple[int, int]]  # the first and last token of each labelled part, and under "" of the whole


@dataclass
class View:
    """The tokens of a batch, with whatever is known of their entities and parts of speech."""

    text: scan.Tokens
    spans: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    types: Sequence[str] = ()  # of each span
    pos: np.ndarray | None = None  # each token's tags, with spaces between them; empty if it has none
    _columns: dict[Condition, np.ndarray] = field(default_factory=dict)

    @cached_property
    def numbers(self) -> np.ndarray:
        return np.arange(len(self.tokens))

    @property
    def tokens(self) -> np.ndarray:
        return self.text.tokens

    @cached_property
    def shapes(self) -> np.ndarray:
        return self.tokens["shape"].copy()

    @cached_property
    def vocabulary(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct words, a token of each, and each token's place among them."""
        return np.unique(self.tokens["word"], return_index=True, return_inverse=True)

    @cached_property
    def owners(self) -> np.ndarray:
        """Each token's span, or -1."""
        owners = self.spans[:, 0].searchsorted(self.numbers, "right") - 1
        return np.where(self.numbers <= np.append(self.spans[:, 1], -1)[owners], owners, -1)

    @cached_property
    def roles(self) -> np.ndarray:
        """Per token: o for outside, m for middle, f for first, l for last or a for alone."""
        firsts, lasts = np.vstack([self.spans, (-1, -1)])[self.owners].T
        codes = (self.owners >= 0) + (firsts == self.numbers).astype(int) + 2 * (lasts == self.numbers)
        return np.frombuffer(b"omfla", np.uint8)[codes]

    @cached_property
    def continues(self) -> np.ndarray:
        """Whether each token is in the same entity as the one before it."""
        return (self.roles == ord("m")) | (self.roles == ord("l"))

    def passes(self, test: Test) -> np.ndarray:
        passed = np.ones(len(self.numbers), bool)
        for condition in test:
            if condition not in self._columns:
                self._columns[condition] = getattr(self, f"_{condition.field}")(condition.values) != condition.negated
            passed &= self._columns[condition]
        return passed

    def _word(self, values: tuple[str, ...]) -> np.ndarray:
        words, firsts, numbers = self.vocabulary
        listed, least, expressions = _word_choice(values)
        shapes = np.full(len(words), len(scan.SHAPES), np.uint8)  # per word, the least shape in which it passes
        places = np.minimum(words.searchsorted(listed), len(words) - 1)
        present = words[places] == listed
        np.minimum.at(shapes, places[present], least[present])
        for regex in expressions:
            letters = self.text.spell(0, len(self.text.letters))
            spelt = (letters[at : at + size] for at, size in self.tokens[firsts][["at", "size"]].tolist())
            shapes[[bool(regex.fullmatch(word.encode())) for word in spelt]] = 0
        return self.shapes >= shapes.take(numbers)

    def _shape(self, values: tuple[str, ...]) -> np.ndarray:
        wanted = np.array([shape in values for shape in scan.SHAPES])
        wanted[scan.YEAR] |= "NUM" in values
        wanted[scan.TITLE :] |= "capital" in values
        found = wanted[self.shapes]
        if "name" in values:
            usage, opens = self.tokens["usage"], self.tokens["flags"] & scan.OPENING > 0
            plain = (usage == describe.FUNCTION) & (self.tokens["size"] > 1) | opens & np.isin(usage, _LOWER_USAGES)
            found |= (self.tokens["case"] >= scan.INNER) & ((self.owners >= 0) | ~(plain | (usage == describe.DATE)))
        return found

    def _type(self, values: tuple[str, ...]) -> np.ndarray:
        wanted = {kind for kind in set(self.types) if any(is_type(kind, value) for value in values)}
        return np.array([*map(wanted.__contains__, self.types), False])[self.owners]

    def _pos(self, values: tuple[str, ...]) -> np.ndarray:
        tags = [] if self.pos is None else self.pos.tolist()
        wanted = {t for t in set(tags) if any(fnmatchcase(one, v.upper()) for one in t.upper().split() for v in values)}
        return np.fromiter(map(wanted.__contains__, tags), bool)


def is_type(kind: str, written: str) -> bool:
    """Whether `<written>` accepts a type: by its name in any case, as `*`, or as PER, LOC or ORG by a usual name."""
    return written.casefold() in ("*", kind.casefold()) or written.upper() == family(kind)


@lru_cache(maxsize=4096)
def _word_choice(values: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, list[Regex]]:
    tokens = scan.scan([value[1:-1] for value in values if value[0] == '"']).tokens
    least = np.where(tokens["shape"] >= scan.INNER, scan.INNER, 0).astype(np.uint8)
    expressions = [compile_regex(value[1:-1], any_case=True) for value in values if value[0] == "/"]
    return tokens["word"].copy(), least, expressions


def quoted(text: str) -> str:
    """A text as a pattern that matches it."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[0] == '"' else value


def _split(values: Sequence[str]) -> list[list[str]]:
    """Each value's tokens, in quotes."""
    texts = [_unquoted(value) for value in values]
    found, joined = scan.scan(texts), "".join(texts)
    words = [f'"{joined[start:end]}"' for start, end in found.tokens[["start", "end"]].tolist()]
    phrases = [words[low:high] for low, high in pairwise(found.documents.tolist())]
    if not all(phrases):
        raise ValueError("a pair of quotes holds no word")
    return phrases


def _condition(name: str, negated: str, written: str) -> Condition:
    name, values = name.lower(), re.findall(_VALUE, written)
    if name not in FIELDS:
        raise ValueError(f"a token has no {name!r}; test its {', '.join(FIELDS)}")
    if name != "word":
        values = [_unquoted(value) for value in values]
        if name == "shape" and (unknown := set(values) - set(SHAPES)):
            raise ValueError(f"there is no shape {min(unknown)!r}; choose from {', '.join(SHAPES)}")
        return Condition(name, tuple(values), bool(negated))
    words = _split([value for value in values if value[0] != "/"])
    if long := [word for word in words if len(word) > 1]:
        raise ValueError(f"[word=...] tests one token, but {' '.join(long[0])} are several; put them outside brackets")
    choice = (*(word for (word,) in words), *(value for value in values if value[0] == "/"))
    _word_choice(choice)
    return Condition(name, choice, bool(negated))


class Pattern:
    """A compiled pattern. A faulty one raises `ValueError`."""

    def __init__(self, source: str) -> None:
        self._tests: dict[Test, int] = {}
        self._abbreviations: set[str] = set()  # words given with their dot, which therefore ends no sentence
        template = self._translate(source.strip())
        size = len(self._tests)
        if size > MAX_TESTS:
            raise ValueError(f"it has {size} different tests, over the limit of {MAX_TESTS}; split it")
        self._regex = compile_regex(
            template.format(*("." * at + "1" + "." * (size - at - 1) for at in range(size))), longest=True
        )
        if self._regex.fullmatch(b""):
            raise ValueError("it can match no tokens at all; make one item compulsory")
        self.labels: dict[str, int] = {name.decode(): at for name, at in self._regex.groupindex.items()}
        conditions = [condition for test in self._tests for condition in test]
        self.types = {value for condition in conditions if condition.field == "type" for value in condition.values}
        self.uses_entities = bool(self.types) or any(c.field == "shape" and "name" in c.values for c in conditions)
        self.uses_pos = any(condition.field == "pos" for condition in conditions)

    def _translate(self, source: str) -> str:
        """The expression, with a numbered field in place of each test's digits."""
        parts: list[str] = []
        labels: set[str] = set()
        at, depth, label, repeatable = 0, 0, "", False
        while at < len(source):
            if not (item := _ITEM.match(source, at)):
                raise ValueError(f"cannot read {source[at:].strip()[:30]!r}; close brackets, and put symbols in quotes")
            at, kind, written = item.end(), item.lastgroup, item[0].strip()
            if label and (kind in ("label", "repeat") or written in (")", "|", "^", "$")):
                break
            opening = f"(?P<{label}>" if label else "(?:"
            if kind == "label":
                if item[kind] in labels:
                    raise ValueError(f"the label {written} is used twice")
                labels.add(item[kind])
            elif kind == "repeat":
                if not repeatable:
                    raise ValueError(f"{written} has nothing to repeat; to repeat a labelled item, write label:(item+)")
                if any(int(number) > MAX_REPEATS for number in re.findall(r"\d+", written)):
                    raise ValueError(f"{written} is over the limit of {MAX_REPEATS}; use + instead")
                parts.append(written.replace("{", "{{").replace("}", "}}"))
            elif kind == "mark":
                depth += (written == "(") - (written == ")")
                if depth < 0:
                    raise ValueError("a ) has no ( before it")
                parts.append(opening if written == "(" else written)
            else:
                parts.append(f"{opening}{getattr(self, f'_{kind}')(written)})")
            repeatable = written == ")" or (kind in ("test", "entity", "words") and not label)
            label = item[kind] if kind == "label" else ""
        if label or depth:
            raise ValueError(f"the label {label}: has no item after it" if label else "a ( is never closed")
        return "".join(parts)

    def _row(self, *conditions: Condition, role: str = "[a-o]") -> str:
        return f"{role}{{{self._tests.setdefault(conditions, len(self._tests))}}}"

    def _test(self, written: str) -> str:
        return self._row(*(_condition(*parts) for parts in _CONDITION.findall(written[1:-1])))

    def _entity(self, written: str) -> str:
        condition = Condition("type", tuple(kind.strip() for kind in written[1:-1].split("|")))
        alone, first, middle, last = (self._row(condition, role=role) for role in "afml")
        return f"{alone}|{first}(?:{middle})*{last}"

    def _words(self, written: str) -> str:
        phrases = _split(re.findall(_WORD, written))
        self._abbreviations |= {word for phrase in phrases for word, after in pairwise(phrase) if after == '"."'}
        endings: dict[tuple[str, ...], list[str]] = {}  # phrases that differ only in their first word share tests
        for first, *rest in phrases:
            endings.setdefault(tuple(rest), []).append(first)
        return "|".join(
            "".join(self._row(Condition("word", words)) for words in (tuple(firsts), *zip(rest)))
            for rest, firsts in endings.items()
        )

    def find(self, view: View) -> Iterator[Extents]:
        """Yield the matches, leftmost and then longest first. None overlaps another or leaves its sentence."""
        if not len(view.numbers) or (self.uses_pos and view.pos is None):
            return
        columns = [view.passes(test) for test in self._tests]
        breaks = view.tokens["flags"] & scan.SENTENCE > 0
        if self._abbreviations:
            short = view.passes((Condition("word", tuple(sorted(self._abbreviations))),))
            breaks[2:] &= ~(short[:-2] & (view.tokens["word"][1:-1] == _DOT))
        breaks |= view.tokens["flags"] & scan.LINE > 0
        breaks &= ~view.continues
        places, width = np.arange(len(breaks)) + breaks.cumsum(), 1 + len(columns)
        rows = np.full((places[-1] + 1, width), ord("\n"), np.uint8)
        rows[places, 0], rows[places, 1:] = view.roles, np.array(columns, np.uint8).T + ord("0")
        if self.uses_pos and view.pos is not None:
            rows[places[view.pos == ""]] = ord("\n")
        numbers = np.zeros(len(rows), np.int64)
        numbers[places] = view.numbers
        for match in matches(self._regex, rows.tobytes(), MAX_TOKENS * width):
            spans = {label: match.span(at) for label, at in (("", 0), *self.labels.items())}
            yield {
                label: (numbers.item(start // width), numbers.item(end // width - 1))
                for label, (start, end) in spans.items()
                if end > start
            }
