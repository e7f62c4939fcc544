"""Find relations between entities, by patterns."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import tee
from typing import Any, NamedTuple

import numpy as np

from webner.errors import InputError
from webner.rules import wordings
from webner.rules.kinds import family
from webner.rules.patterns import Extents, Pattern, View
from webner.rules.rulebook import Rulebook
from webner.tag import analysis
from webner.tag.tagger import Tagger
from webner.text import scan

_BATCH_CHARACTERS = 200_000
_SENTENCE_REACH = 500  # characters either side of a match


class Relation(NamedTuple):
    """`subject` and `object` are canonical names, or values such as a date in ISO 8601."""

    relation: str
    subject: str
    object: str
    details: dict[str, str]  # the pattern's other labelled parts, such as `post`
    score: float  # the lowest of its entities' scores
    start: int  # the offsets of its first part and its last
    end: int
    sentence: str


@cache
def _ready() -> list[tuple[str, Pattern]]:
    return [(name, Pattern(source)) for name, sources in wordings.PATTERNS.items() for source in sources]


class RelationFinder:
    """Finds the ready relations, and any that a tagger's rules define. Threads may share it."""

    def __init__(self, tagger: Tagger) -> None:
        own = tagger.extension
        book = own.detailed() if isinstance(own, Rulebook) else Rulebook(tagger, None, numeric=True, variants=True)
        if not book.relations and not {"PER", "ORG"} & set(map(family, book.types)):
            raise InputError(
                f"The ready relations are about the types PER and ORG, and {tagger.path.name} has "
                f"{', '.join(tagger.types)}. Train with such seeds, or give relations of your own with --rules."
            )
        self.tagger = copy.copy(tagger)
        self.tagger.extension = book
        self.patterns = [(rule.type, rule.patterns[0]) for rule in book.relations] + _ready()

    def find(self, text: str) -> list[Relation]:
        """The relations in a text, in order."""
        return self._find([text], [self.tagger.tag(text)])[0]

    def find_many(self, texts: Iterable[str]) -> Iterator[list[Relation]]:
        """Yield each text's relations, reading only a batch ahead."""
        if isinstance(texts, str):
            raise TypeError("find_many takes several texts, not one string. Call find(text) instead.")
        texts, again = tee(texts)
        batch, tagged, size = [], [], 0
        for entities, text in zip(self.tagger.tag_many(texts), again, strict=True):
            batch.append(text)
            tagged.append(entities)
            size += len(text) + 100
            if size >= _BATCH_CHARACTERS:
                yield from self._find(batch, tagged)
                batch, tagged, size = [], [], 0
        yield from self._find(batch, tagged)

    def _find(self, texts: Sequence[str], tagged: Sequence[Sequence[Any]]) -> list[list[Relation]]:
        batch = _Batch(analysis.read(texts, self.tagger.model.lexicon, self.tagger.model.names), tagged)
        found: list[dict[tuple[Any, ...], Relation]] = [{} for _ in texts]
        for name, pattern in self.patterns:
            for parts in pattern.find(batch.view):
                if "subject" in parts and "object" in parts:
                    number, relation = batch.relation(name, parts)
                    found[number].setdefault((name, parts["subject"], parts["object"]), relation)
        return [sorted(own.values(), key=lambda relation: (relation.start, relation.end)) for own in found]


class _Batch:
    def __init__(self, reading: analysis.Reading, tagged: Sequence[Sequence[Any]]) -> None:
        self.joined, self.text = reading.joined, reading.text
        self.starts, self.ends = self.text.tokens["start"].copy(), self.text.tokens["end"].copy()
        entities = [entity for own in tagged for entity in own]
        bases = np.repeat(self.text.bounds[:-1], [len(own) for own in tagged])
        offsets = np.array([entity[:2] for entity in entities], np.int64).reshape(-1, 2) + bases[:, None]
        spans = np.stack([self.starts.searchsorted(offsets[:, 0]), self.ends.searchsorted(offsets[:, 1])], axis=1)
        self.entities = dict(zip(map(tuple, spans.tolist()), entities, strict=True))
        self.view = View(self.text, spans, [entity.type for entity in entities])
        opens = (self.text.tokens["flags"] & scan.SENTENCE > 0) & ~self.view.continues
        self.sentences = np.append(np.flatnonzero(opens), len(opens))

    def relation(self, name: str, parts: Extents) -> tuple[int, Relation]:
        """The number of a match's text, and what it says."""
        del parts[""]
        values = {label: self._value(span) for label, span in parts.items()}
        scores = [self.entities[parts[label]].score for label in ("subject", "object") if parts[label] in self.entities]
        first, last = min(parts.values())[0], max(parts.values())[1]
        start, end = self.starts.item(first), self.ends.item(last)
        opening, closing = self.sentences.searchsorted([first, last], "right")
        low = max(self.starts.item(self.sentences[opening - 1]), start - _SENTENCE_REACH)
        high = min(self.ends.item(self.sentences[closing] - 1), end + _SENTENCE_REACH)
        number = int(self.text.bounds.searchsorted(start, "right")) - 1
        base, subject, other = self.text.bounds.item(number), values.pop("subject"), values.pop("object")
        score = min(scores, default=1.0)
        return number, Relation(name, subject, other, values, score, start - base, end - base, self.joined[low:high])

    def _value(self, span: tuple[int, int]) -> str:
        entity = self.entities.get(span)
        if entity and entity.value is not None:
            return f"{entity.value} {entity.unit or ''}".strip()
        return (entity and entity.canonical) or " ".join(self.joined[self.starts[span[0]] : self.ends[span[1]]].split())
