"""Say why each span was kept or rejected, in the tagger's own numbers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlite_utils import Database

from webner.errors import InputError
from webner.kb import files, queries
from webner.tag import classify, detect
from webner.tag.model import CORRECTION_WEIGHT
from webner.text import describe, features, hashing, scan

if TYPE_CHECKING:
    from webner.tag.tagger import Tagger

MAX_CHARACTERS = 100_000
_POSITIONS = dict(zip(features.CONTEXT_TEMPLATES, queries.POSITIONS, strict=True))
_ORDINARY = (describe.COMMON, describe.PLAIN, describe.FUNCTION, describe.PARTICLE)
_USAGES = {
    describe.DATE: "a date fragment",
    describe.RANK: "a title in the pages",
    **dict.fromkeys(_ORDINARY, "mostly a lower-case word in the pages"),
}
_NEAR_MISS = 0.2  # the chance of being in a name from which a lower-case word left outside is explained


@dataclass(frozen=True, slots=True)
class Evidence:
    feature: str
    weight: float
    source: str  # n-gram, spelling, context, bounds, or the name of a later step
    rival: float = 0.0  # its weight for the runner-up
    seen: dict[str, int] = field(default_factory=dict)  # how often training saw the n-gram or context, by type


@dataclass(frozen=True, slots=True)
class Word:
    """A token's part in a span. Its `evidence` sums to `total`, its score for that role; staying outside scores 0."""

    text: str
    role: str  # first, middle, last or alone; or candidate, for a token pruned on that score before any role
    probability: float
    usage: str
    case: dict[str, int]  # its case signatures in the pages
    total: float
    evidence: list[Evidence]


@dataclass(frozen=True, slots=True)
class Explanation:
    """A span, and `evidence` that sums to `total`. A rejected one has no type, and the evidence that rejected it."""

    start: int
    end: int
    text: str
    type: str | None
    score: float
    kept: bool
    total: float
    evidence: list[Evidence]
    contested: bool = False  # whether types were weighed; if not, the evidence is about its bounds
    runner_up: str | None = None  # none for "not a name"
    runner_up_total: float = 0.0
    steps: list[str] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    origins: list[queries.Name] = field(default_factory=list)  # the knowledge base's entries for this name

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"origins": [origin._asdict() for origin in self.origins]}


def explain(tagger: "Tagger", text: str, at: int | None = None) -> list[Explanation]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"At most {MAX_CHARACTERS:,} characters can be explained at once. Give a shorter passage.")
    explainer = _Explainer(tagger, text)
    with files.browsed(tagger.path) as db:
        return sorted(explainer.all(db, at), key=lambda row: row.start)


def _number(value: float) -> float:
    return round(float(value), 4) + 0.0


def _total(evidence: list[Evidence]) -> float:
    return _number(sum(item.weight for item in evidence))


def _strongest(evidence: list[Evidence]) -> list[Evidence]:
    return sorted((item for item in evidence if item.weight or item.rival), key=lambda e: -abs(e.weight - e.rival))


class _Explainer:
    def __init__(self, tagger: "Tagger", text: str) -> None:
        self.entities = {entity[:2]: entity for entity in tagger.tag(text)}
        self.text, self.model, self.found = text, tagger.model, tagger.analyse([text])
        self.reading, self.types = self.found.reading, [*tagger.types, None]
        self.tokens, self.scores = self.reading.text.tokens, self.found.scores
        self.unaided = detect.score_roles(self.tokens, self.reading.atoms, self.reading.claims, self.model.boundaries)
        self.bound = detect.constrained(self.found.role_scores, self.reading.claims)
        self.covered = np.zeros(len(self.tokens), bool)
        for first, last in self.found.spans:
            self.covered[first : last + 1] = True

    def all(self, db: Database, at: int | None) -> Iterator[Explanation]:
        def wanted(start: int, end: int) -> bool:
            return at is None or start <= at < end

        for span, (first, last) in enumerate(self.found.spans.tolist()):
            if wanted(*self._offsets(first, last)):
                yield self._typed(db, span, first, last)
        for first, last in self._passed_over():
            if wanted(*self._offsets(first, last)):
                yield self._outside(db, first, last)

    def _offsets(self, first: int, last: int) -> tuple[int, int]:
        return int(self.tokens["start"][first]), int(self.tokens["end"][last])

    def _written(self, first: int, last: int) -> str:
        return self.text[slice(*self._offsets(first, last))]

    def _passed_over(self) -> list[list[int]]:
        """Runs of tokens in no span, which their capitals or their scores made look like a name."""
        tokens, roles = self.tokens, self.found.roles
        opens = (tokens["flags"] & scan.OPENING > 0) & np.isin(tokens["usage"], _ORDINARY)
        capital = (tokens["shape"] >= scan.TITLE) & (tokens["shape"] != scan.LETTER) & ~opens
        close = (roles[:, : detect.OUTSIDE].sum(axis=1) >= _NEAR_MISS) & (tokens["shape"] != scan.SYMBOL)
        runs: list[list[int]] = []
        for at in np.flatnonzero((capital | close) & ~self.covered).tolist():
            if runs and runs[-1][1] == at - 1 and not tokens["flags"][at] & (scan.LINE | scan.SENTENCE):
                runs[-1][1] = at
            else:
                runs.append([at, at])
        return runs

    def _weighted(self, keys: np.ndarray, trace: np.ndarray, weights: detect.Weights) -> Iterator[tuple[Any, ...]]:
        """The template, value and weights of each feature that the model has a row for."""
        rows = hashing.find_all(weights.slots, keys)
        trace, rows = trace[rows >= 0], rows[rows >= 0]
        values = features.values(self.reading.text, self.reading.atoms, trace)
        for (template, value, row), times in Counter(zip(trace[:, 0].tolist(), values, rows, strict=True)).items():
            yield template, value, weights.rows[row].astype(float) * times

    def _word(self, db: Database, at: int, first: int, last: int) -> Word:
        role = detect.role_in(at, first, last)
        free, bound = self.found.role_scores[at, role], self.bound[at, role]
        pruned = free < detect.NEVER / 2
        column, templates = (detect.CANDIDATE, features.GATES) if pruned else (role, features.FIRST_TYPE)
        traced = features.token_features(self.tokens, self.reading.atoms, np.array([at]), templates)
        evidence = [Evidence("any token", detect.BASE, "bounds")] + [
            Evidence(f"{features.TEMPLATES[template]} = {value}", _number(weights[column]), "bounds")
            for template, value, weights in self._weighted(*traced, self.model.boundaries)
        ]
        if self.model.paths:
            evidence = [Evidence("best path through the language models", _number(free), "bounds")]
        elif not pruned:
            evidence.append(Evidence("rules or encoder", _number(free - self.unaided[at, role]), "bounds"))
        if not pruned:
            evidence.append(Evidence("bounds of a seed, correction or rule", _number(bound - free), "bounds"))
        written = self._written(at, at)
        return Word(
            text=written,
            role="candidate" if pruned else detect.ROLES[role],
            probability=_number(self.found.roles[at, role]),
            usage=describe.USAGES[self.tokens["usage"][at]],
            case=dict(queries.case(db, written)),
            total=_total(evidence),
            evidence=_strongest(evidence),
        )

    def _left_out(self, at: int) -> str:
        why = _USAGES.get(int(self.tokens["usage"][at]), "more likely outside a name here")
        return f'Left out "{self._written(at, at)}": {why}.'

    def _outside(self, db: Database, first: int, last: int) -> Explanation:
        """No span was chosen here. The evidence is for taking these tokens as one, against 0 for leaving them."""
        words = [self._word(db, at, first, last) for at in range(first, last + 1)]
        evidence = _strongest(
            [Evidence(f"{w.text}: {item.feature}", item.weight, item.source) for w in words for item in w.evidence]
        )
        steps = [self._left_out(at) for at in range(first, last + 1)]
        place = *self._offsets(first, last), self._written(first, last)
        return Explanation(*place, None, 0.0, False, _total(evidence), evidence, steps=steps, words=words)

    def _parts(self, span: int) -> Iterator[tuple[str, str, str, np.ndarray]]:
        """The source, template, value and weights of everything in a span's scores, in the order of the steps."""
        keys, trace, _ = features.span_features(*self.reading.text[:2], self.reading.atoms, self.found.spans[[span]])
        own = sorted(self._weighted(keys, trace, self.model.typing), key=lambda part: features.AROUND[part[0]])
        for template, value, weights in own:
            source = "context" if features.AROUND[template] else "n-gram" if template == features.NGRAM else "spelling"
            padded = np.insert(weights, [-1] * (len(self.types) - len(weights)), 0)  # for types that only rules give
            yield source, features.TEMPLATES[template], value, padded
        for source, scores in self.found.evidence.items():
            if source != "features":
                yield source, "", "", scores[span].astype(float)

    def _typed(self, db: Database, span: int, first: int, last: int) -> Explanation:
        best, second = np.argsort(-self.scores[span], kind="stable")[:2]
        start, end = self._offsets(first, last)
        origins = queries.named(db, self.reading.text.folded(first, last))
        evidence, stages = [], dict[str, np.ndarray]()
        for source, template, value, weights in self._parts(span):
            if source == "known name":
                source = "correction" if weights.max() >= CORRECTION_WEIGHT else source
            stage = "spelling" if source == "n-gram" else source
            stages[stage] = stages.get(stage, 0) + weights
            feature = f'{template} = "{value}"' if template else source
            shown = _number(weights[best]), source, _number(weights[second]), _seen(db, template, value)
            evidence.append(Evidence(feature, *shown))
        steps = [self._left_out(at) for at in self._neighbours(first, last)] + list(self._turns(stages))
        entity = self.entities.get((start, end))
        score = _number(self.found.certainty[span] * classify.softmax(self.scores[[span]])[0, best])
        if entity is None and self.types[best]:
            steps.append("Dropped: its score is below the minimum.")
        return Explanation(
            start=start,
            end=end,
            text=self.text[start:end],
            type=self.types[best],
            score=entity.score if entity else score if self.types[best] else 0.0,
            kept=entity is not None,
            total=_total(evidence),
            evidence=_strongest(evidence),
            contested=True,
            runner_up=self.types[second],
            runner_up_total=_number(self.scores[span, second]),
            steps=steps,
            words=[self._word(db, at, first, last) for at in range(first, last + 1)],
            origins=origins,
        )

    def _neighbours(self, first: int, last: int) -> Iterator[int]:
        """The capitalised words that touch a span and are in none."""
        for at, joint in (first - 1, first), (last + 1, last + 1):
            touches = 0 <= at < len(self.tokens) and not self.tokens["flags"][joint] & (scan.LINE | scan.SENTENCE)
            if touches and not self.covered[at] and self.tokens["shape"][at] >= scan.TITLE:
                yield at

    def _turns(self, stages: dict[str, np.ndarray]) -> Iterator[str]:
        """Add the sources one by one, and tell each that changes the leading type."""
        running, leader = np.zeros(len(self.types)), None
        for stage, weights in stages.items():
            running = running + weights
            now = self.types[int(running.argmax())] or "not a name"
            if weights.max() > 0 and now != leader:
                yield f"By {stage}: {now}" + (f", no longer {leader}." if leader else ".")
                leader = now


def _seen(db: Database, template: str, value: str) -> dict[str, int]:
    if template == "ngram":
        return {share.type: share.count for share in queries.stored_ngram(db, value)}
    if template in _POSITIONS:
        return {share.type: share.count for share in queries.stored_context(db, value, _POSITIONS[template])}
    return {}
