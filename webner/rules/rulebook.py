"""What extends a tagger with rules, numeric entities and name variants."""

import copy
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from webner.rules import gazetteer, store, syntax
from webner.rules.evidence import Hints, Hit, Source
from webner.rules.patterns import View
from webner.rules.search import Regex, matches
from webner.rules.variants import canonical_names
from webner.tag import analysis
from webner.tag.analysis import Analysis, PartsOfSpeech, Reading
from webner.tag.entity import DetailedEntity, Entity
from webner.tag.model import Model
from webner.tag.tagger import Tagger
from webner.text import describe, scan

NUMERIC_TYPES = ("DATE", "TIME", "MONEY", "PERCENT", "NUMBER", "EMAIL")
MAX_MATCH_BYTES = 500
_NAME_USAGES = (describe.PROPER, describe.GIVEN, describe.CAPITAL, describe.MIXED, describe.ACRONYM)
_SURE_BOUNDS = 0.5  # the least probability of a longer name that a match yields to


class _Active(NamedTuple):
    rule: syntax.Rule
    names: gazetteer.Gazetteer | None
    source: int


def read_rules(path: Path, types: Sequence[str]) -> list[syntax.Rule]:
    """A file's rules, checked against the types of the knowledge base that they are for."""
    rules = syntax.read_rules(path)
    syntax.check_types(rules, [*types, *NUMERIC_TYPES], path)
    return rules


class Rulebook:
    """A tagger's `extension`. Nothing in it changes while tagging."""

    def __init__(self, tagger: Tagger, rules: Path | None, *, numeric: bool, variants: bool) -> None:
        self.numeric, self.variants, self.types = False, variants, tagger.model.types
        stored = bool(tagger.settings.get("rules"))
        more = syntax.read_rules(rules) if rules else []
        self._sources: list[Source] = []
        self._rules: list[_Active] = []
        self.relations: list[syntax.Rule] = []
        for rule, names in store.read(tagger.path, stored, more) if stored or more else []:
            if rule.kind == "relation":
                self.relations.append(rule)
                continue
            column = -1 if rule.type == syntax.NO_NAME else self._column(rule.type)
            yields = rule.is_gazetteer or rule.kind in ("starts", "ends")
            self._rules.append(_Active(rule, names, len(self._sources)))
            self._sources.append(Source(str(rule), column, rule.weight, yields))
            if rule.kind == "follows":  # the next source keeps the trigger out of any name
                self._sources.append(Source(str(rule), -1, rule.weight))
        if rules:
            syntax.check_types(more, [*self.types, *NUMERIC_TYPES], rules)
        if numeric:
            self._add_numeric()
        self.uses_pos = any(pattern.uses_pos for active in self._rules for pattern in active.rule.patterns)

    def _add_numeric(self) -> None:
        self.numeric = True
        self._numeric_sources = {kind: len(self._sources) + at for at, kind in enumerate(NUMERIC_TYPES)}
        self._sources = self._sources + [
            Source(f"numeric {kind}", self._column(kind), yields=kind in ("DATE", "NUMBER"), defers=True)
            for kind in NUMERIC_TYPES
        ]

    def detailed(self) -> "Rulebook":
        """The same rules, with numeric entities and name variants."""
        book = copy.copy(self)
        book.variants = True
        if not book.numeric:
            book._add_numeric()
        return book

    def _column(self, kind: str) -> int:
        """A type's place among the types, whatever its letter case. A new one is added."""
        if kind.casefold() not in map(str.casefold, self.types):
            self.types += (kind,)
        return [own.casefold() for own in self.types].index(kind.casefold())

    def analyse(
        self, model: Model, reading: Reading, rescore: analysis.Rescorer | None, pos: Sequence[PartsOfSpeech] | None
    ) -> Analysis:
        """Decode up to three times: alone, for longer names; with the plain rules; with those that test entities."""

        def decoded(hits: Sequence[Hit], rescore: analysis.Rescorer | None = None) -> Analysis:
            hints = Hints(reading, hits, self._sources, len(self.types))
            return analysis.analyse(model, hints.reading, rescore, hints)

        def standing(hits: list[Hit]) -> list[Hit]:
            if not any(self._sources[hit.source].yields for hit in hits):
                return hits
            if not alone:
                alone.append(analysis.analyse(model, reading))
            inside = _inside_names(hits, alone[0])
            return [
                hit for hit, held in zip(hits, inside, strict=True) if not (held and self._sources[hit.source].yields)
            ]

        if not self._sources:
            return analysis.analyse(model, reading, rescore)
        alone: list[Analysis] = []
        view = View(reading.text, pos=_token_tags(reading.text, pos) if pos and self.uses_pos else None)
        late = [active for active in self._rules if any(pattern.uses_entities for pattern in active.rule.patterns)]
        lines = _Lines(reading) if any(active.rule.regex for active in self._rules) else None
        hits = self._numeric_hits(reading) if self.numeric else []
        for active in self._rules:
            if active.names:
                found = gazetteer.match(reading.text.tokens, active.names).tolist()
                hits += [Hit(first, last, active.source) for first, last in found]
            elif lines and active.rule.regex:
                hits += _whole_tokens(reading.text, [(*span, active.source) for span in lines.find(active.rule.regex)])
            elif not any(pattern.uses_entities for pattern in active.rule.patterns):
                hits += _pattern_hits(active, view)
        hits = standing(hits)
        if late:
            draft = decoded(hits)
            columns = draft.scores.argmax(axis=1)
            named = columns < len(self.types)
            view = View(draft.reading.text, draft.spans[named], [self.types[at] for at in columns[named]], view.pos)
            hits += standing([hit for active in late for hit in _pattern_hits(active, view)])
        return decoded(hits, rescore)

    def _numeric_hits(self, reading: Reading) -> list[Hit]:
        found = import_module("webner.rules.numeric").find(reading.joined, reading.text)
        return _whole_tokens(reading.text, [(start, end, self._numeric_sources[kind]) for start, end, kind in found])

    def detail(self, text: str, entities: list[Entity]) -> list[Entity]:
        """The entities with their values and canonical names, where those were asked for."""
        if not (entities and (self.numeric or self.variants)):
            return entities
        value = import_module("webner.rules.numeric").value if self.numeric else None
        names = [entity for entity in entities if entity.type.upper() not in NUMERIC_TYPES]
        canonical = dict(zip(names, canonical_names(text, names), strict=True)) if self.variants else {}
        return [
            DetailedEntity(*e, *(value(e.type.upper(), e.text) if value else (None, None)), canonical.get(e))  # type: ignore
            for e in entities
        ]


class _Lines:
    """A batch in UTF-8, with each text and line ending in a line feed."""

    def __init__(self, reading: Reading) -> None:
        bounds = reading.text.bounds
        text = "\n".join(reading.joined[low:high] for low, high in zip(bounds, bounds[1:], strict=False))
        self.data = text.replace("\r", "\n").encode(errors="replace")
        self.joins = bounds[1:-1] + np.arange(len(bounds) - 2)
        self.trailing = np.flatnonzero(np.frombuffer(self.data, np.uint8) & 0xC0 == 0x80)  # bytes that start no letter

    def find(self, regex: Regex) -> list[list[int]]:
        """The start and end in the batch of each match, or of its group called `name`."""
        group = regex.groupindex.get(b"name", 0)
        spans = np.array([match.span(group) for match in matches(regex, self.data, MAX_MATCH_BYTES)], np.int64)
        spans -= self.trailing.searchsorted(spans)
        return (spans - self.joins.searchsorted(spans)).tolist()


def _whole_tokens(text: scan.Tokens, found: Sequence[tuple[int, ...]]) -> list[Hit]:
    """Hits for those of some starts, ends and sources that cut no token."""
    if not (found and len(text.tokens)):
        return []
    rows, starts, ends = np.array(found), text.tokens["start"], text.tokens["end"]
    hits = np.stack([ends.searchsorted(rows[:, 0], "right"), starts.searchsorted(rows[:, 1]) - 1, rows[:, 2]], axis=1)
    whole = (starts.take(hits[:, 0], mode="clip") >= rows[:, 0]) & (ends[hits[:, 1]] <= rows[:, 1])
    return list(map(Hit._make, hits[whole & (hits[:, 0] <= hits[:, 1])].tolist()))


def _pattern_hits(active: _Active, view: View) -> Iterator[Hit]:
    pattern, *exceptions = active.rule.patterns
    if any(exception.uses_pos for exception in exceptions) and view.pos is None:
        return
    barred = {at for other in exceptions for found in other.find(view) for at in range(found[""][0], found[""][1] + 1)}
    for found in pattern.find(view):
        if "trigger" in found and view.text.tokens["shape"][found["trigger"][0]] >= scan.INNER:
            yield Hit(*found["trigger"], active.source + 1)
        first, last = found.get("name" if "name" in pattern.labels else "", (0, -1))
        for out, run in groupby(range(first, last + 1), barred.__contains__):
            if not out:
                tokens = list(run)
                yield Hit(tokens[0], tokens[-1], active.source)


def _inside_names(hits: Sequence[Hit], found: Analysis) -> list[bool]:
    """Whether each hit is a mere part of a name that the tagger finds unaided."""
    scores = found.scores
    names = found.spans[(scores.argmax(axis=1) < scores.shape[1] - 1) & (found.certainty >= _SURE_BOUNDS)]
    firsts, lasts, _ = np.array(hits).T
    low, high = np.vstack([names, (-1, -1)])[names[:, 0].searchsorted(firsts, "right") - 1].T
    tokens, claims = found.reading.text.tokens, found.reading.claims
    # A first word whose capital only starts the sentence, as in "Visit Oslo", makes no longer name.
    idle = (tokens["flags"][low] & scan.OPENING > 0) & ~np.isin(tokens["usage"][low], _NAME_USAGES)
    low = low + (idle & (low < firsts) & ~np.isin(low, claims[:, 0]))
    return ((lasts <= high) & (high - low > lasts - firsts)).tolist()


def _token_tags(text: scan.Tokens, pos: Sequence[PartsOfSpeech]) -> np.ndarray:
    """For each of webner's tokens, the tag of the caller's token in which it starts."""
    bounds = text.bounds.tolist()
    given = sorted(
        (low + start, min(low + end, high), tag)
        for low, high, tags in zip(bounds, bounds[1:], pos, strict=False)
        for start, end, tag in tags
    )
    starts, ends, tags = zip(*given, (bounds[-1] + 1, 0, ""), strict=True)
    places = np.searchsorted(starts, text.tokens["start"], "right") - 1
    return np.array(tags, object)[np.where(text.tokens["start"] < np.array(ends)[places], places, -1)]
