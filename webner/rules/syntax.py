"""Read a rule file: one rule a line, as `TYPE kind [weight]: value`."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from webner import seeds
from webner.errors import InputError
from webner.rules.patterns import Pattern, is_type, quoted
from webner.rules.search import Regex, compile_regex

KINDS = ("regex", "names", "list", "starts", "ends", "follows", "pattern", "relation")
NO_NAME = "O"  # the type of a rule that says what is not a name
MAX_RULES, MAX_LINE, MAX_WEIGHT, MAX_NAMES = 2_000, 100_000, 100, 5_000_000
_RULE = re.compile(rf"(\S.*?) ({'|'.join(KINDS)})(?: ([-+]?\d+(?:[.,]\d+)?))?", re.IGNORECASE)
_NAME = '([shape=I] "." | [shape=name] {}?)* [shape=name]'
_TRIGGERS = {
    "starts": "{} " + _NAME.format("-"),
    "ends": _NAME.format("-/&") + " {}",
    "follows": "trigger:({}+) name:(" + _NAME.format("-") + ")",
}


@dataclass
class Rule:
    """A rule as it is stored, and what it compiles to. Without a weight, it binds."""

    line: int
    type: str
    kind: str
    weight: float | None
    value: str
    names: Sequence[str] = ()  # a gazetteer's, until it is compiled
    regex: Regex = None
    patterns: list[Pattern] = field(default_factory=list)  # what it matches, then what is taken out of that

    def __post_init__(self) -> None:
        if self.kind == "regex":
            self.regex = _regex(self.value)
        elif self.kind in _TRIGGERS:
            words = [form for word in _items(self.value) for form in _spellings(word, self.kind)]
            self.patterns = [Pattern(_TRIGGERS[self.kind].format("/".join(map(quoted, words))))]
        elif self.kind in ("pattern", "relation"):
            self.patterns = [
                Pattern(source) for source in re.split(r'\sEXCEPT\s(?=[^"]*(?:"[^"]*"[^"]*)*$)', self.value)
            ]
            labels = self.patterns[0].labels.keys()
            if self.kind == "pattern" and labels - {"name"}:
                raise ValueError(f"the label {min(labels - {'name'})}: means nothing here; mark the entity with name:")
            if self.kind == "relation" and not labels >= {"subject", "object"}:
                raise ValueError("a relation needs the labels subject: and object:")
            if self.kind == "relation" and (self.weight is not None or self.patterns[1:] or self.patterns[0].uses_pos):
                raise ValueError("a relation takes no weight, EXCEPT or part of speech")

    @property
    def is_gazetteer(self) -> bool:
        return self.kind in ("names", "list")

    def __str__(self) -> str:
        value = self.value if len(self.value) <= 40 else self.value[:37] + "..."
        return f"rule {self.line} ({self.type} {self.kind}: {value})"


def _regex(source: str) -> Regex:
    if r"\C" in re.findall(r"\\.", source):
        raise ValueError(r"\C matches a byte, not a character; use a dot")
    try:
        regex = compile_regex(source)
    except ValueError as error:
        raise ValueError(f"{error}; the syntax is RE2's, which has no look-around or back-references") from error
    if regex.fullmatch(b""):
        raise ValueError("the expression can match no text at all; make one part compulsory")
    return regex


def _items(value: str) -> list[str]:
    separator = ";" if ";" in value and "," not in value else ","
    return [
        item.strip() for item in next(csv.reader([value], delimiter=separator, skipinitialspace=True)) if item.strip()
    ]


def _spellings(word: str, kind: str) -> tuple[str, ...]:
    """A trigger with a dot also matches without it. One that stands before a name may always have a dot."""
    bare = word.removesuffix(".") or word
    return bare, bare + "." if kind == "follows" and bare[0].isupper() else word


@contextmanager
def _at_line(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, csv.Error, InputError) as error:
        raise InputError(f"{path}, line {line}: {str(error).rstrip('.')}.") from error


def read_rules(path: Path) -> list[Rule]:
    """The rules in a file, with the names of its lists."""
    rules: list[Rule] = []
    for number, line in enumerate(seeds.read_text(path).split("\n"), 1):
        line = re.split(r"\s#\s", line.strip(), maxsplit=1)[0].strip()
        if line and not line.startswith("#"):
            with _at_line(path, number):
                if len(rules) == MAX_RULES:
                    raise ValueError(f"over the limit of {MAX_RULES:,} rules; put names in a list")
                rules.append(_rule(number, line, path.parent))
    if not rules:
        raise InputError(f"{path} holds no rules. Write one a line, such as: ORG ends: GmbH, Ltd")
    return rules


def _rule(number: int, line: str, folder: Path) -> Rule:
    if len(line) > MAX_LINE:
        raise ValueError(f"over the limit of {MAX_LINE:,} characters; put names in a list")
    head, _, value = line.partition(":")
    parts, value = _RULE.fullmatch(" ".join(head.split())), value.strip()
    if not (parts and value and parts[1].isprintable()):
        raise ValueError(
            f"{line[:60]!r} is not a rule. Write a type, a kind, perhaps a weight, then a colon and a value, as in "
            f"ORG ends: GmbH. The kinds are {', '.join(KINDS)}"
        )
    weight = float(parts[3].replace(",", ".")) if parts[3] else None
    if weight is not None and not 0 < abs(weight) <= MAX_WEIGHT:
        raise ValueError(f"a weight runs from -{MAX_WEIGHT} to {MAX_WEIGHT} and is not 0; leave it out to bind")
    rule = Rule(number, parts[1], parts[2].lower(), weight, value)
    if rule.kind == "list":
        file = folder / Path(value.strip('"')).expanduser()
        rule.names, rule.value = _listed(file, rule.type), file.name  # the knowledge base keeps no local path
    elif rule.kind == "names":
        rule.names = _items(value)
    if rule.is_gazetteer and not 0 < len(rule.names) <= MAX_NAMES:
        raise ValueError(f"it lists {len(rule.names):,} names; give from 1 to {MAX_NAMES:,}")
    return rule


def _listed(file: Path, kind: str) -> Sequence[str]:
    if file.suffix.lower() in (".csv", ".tsv", ".toml", ".xlsx", ".xls", ".ods", ".json"):
        by_type = {given.casefold(): names for given, names in seeds.read_seeds(file).names.items()}
        if kind.casefold() not in by_type:
            raise ValueError(f"{file} has no names of type {kind}; it has {', '.join(by_type)}")
        return by_type[kind.casefold()]
    lines = seeds.read_text(file).split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) > seeds.MAX_NAME_CHARACTERS or "\t" in line.strip():
            raise ValueError(f"line {number} of {file} has columns, or is too long for a name; give one name a line")
    return list(dict.fromkeys(name for name in map(str.strip, lines) if name and not name.startswith("# ")))


def check_types(rules: Sequence[Rule], types: Collection[str], path: Path) -> None:
    """Refuse a pattern that waits for a type which nothing gives."""
    known = sorted({*types, *(rule.type for rule in rules if rule.kind != "relation")})
    for rule in rules:
        with _at_line(path, rule.line):
            for written in sorted(kind for pattern in rule.patterns for kind in pattern.types):
                if not any(is_type(kind, written) for kind in known):
                    raise ValueError(f"there is no type {written!r}; choose from {', '.join(known)}")
