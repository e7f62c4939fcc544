"""Turn what rules match into evidence for the decoder."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webner.tag import known
from webner.tag.analysis import Analysis, Reading
from webner.tag.detect import ALONE, FIRST, LAST, MIDDLE, NEVER
from webner.tag.model import CORRECTION_WEIGHT
from webner.text import scan

BINDING = CORRECTION_WEIGHT / 2  # for a type: above anything learned, and below a correction
_PLAIN = ~np.uint8(scan.LINE | scan.SENTENCE)


class Source(NamedTuple):
    """Why a span is matched, and what that says."""

    name: str
    column: int  # of its type; -1 for "not a name"
    weight: float | None = None  # None binds
    yields: bool = False  # to a longer name that the tagger finds around it
    defers: bool = False  # to any seed that it overlaps


class Hit(NamedTuple):
    first: int
    last: int
    source: int  # of two binding hits on the same tokens, the earlier source wins


class Hints:
    """A batch's hits, as claims on bounds, role scores and type scores."""

    def __init__(self, reading: Reading, hits: Sequence[Hit], sources: Sequence[Source], types: int) -> None:
        self.sources, self.types = sources, types
        levels = np.zeros(len(reading.text.tokens), np.uint8)
        for first, last, level in reading.claims.tolist():
            levels[first : last + 1] = level
        held, kept, claimed = levels.tobytes(), [], -1
        for hit in sorted(hits, key=lambda hit: (hit.first, -hit.last, hit.source)):
            source = sources[hit.source]
            firmest = max(held[hit.first : hit.last + 1])
            if source.weight is not None:
                kept.append(hit)
            elif hit.first > claimed and firmest < (known.SEED if source.defers else known.FIXED):
                kept.append(hit)
                claimed = hit.last
        self.hits = np.array(kept, np.int64).reshape(-1, 3)
        self.weights = np.array([source.weight or BINDING for source in sources], np.float32)[self.hits[:, 2]]
        favoured = self.weights > 0
        claims = self.hits[favoured]
        claims[:, 2] = np.where(self.weights[favoured] == BINDING, known.FIXED, known.LEARNED)
        tokens, owners = _tokens_of(claims)
        text = reading.text._replace(tokens=reading.text.tokens.copy())
        text.tokens["flags"][tokens[tokens > claims[owners, 0]]] &= _PLAIN  # a match may run over a line break
        self.reading = reading._replace(text=text, claims=np.concatenate([claims, reading.claims]))

    def add_role_scores(self, scores: np.ndarray) -> None:
        chosen = (self.weights > 0) & (self.weights < BINDING)
        hits = self.hits[chosen]
        tokens, owners = _tokens_of(hits)
        starts, ends = tokens == hits[owners, 0], tokens == hits[owners, 1]
        roles = np.select([starts & ends, starts, ends], [ALONE, FIRST, LAST], MIDDLE)
        np.add.at(scores, (tokens, roles), self.weights[chosen][owners])

    def add_evidence(self, analysis: Analysis) -> None:
        spans, evidence = analysis.spans, analysis.evidence
        learned = next(iter(evidence.values())).shape[1] - 1
        if self.types > learned:
            for name, scores in evidence.items():
                evidence[name] = np.insert(scores, [learned] * (self.types - learned), 0, axis=1)
            evidence["no rule for the type"] = np.zeros((len(spans), self.types + 1), np.float32)
            evidence["no rule for the type"][:, learned:-1] = NEVER
        places = spans[:, 0].searchsorted(self.hits[:, 0])
        chosen = (np.vstack([spans, (-1, -1)])[places] == self.hits[:, :2]).all(axis=1)
        for number in np.unique(self.hits[chosen, 2]).tolist():
            source, rows = self.sources[number], places[chosen & (self.hits[:, 2] == number)]
            scores = evidence.setdefault(source.name, np.zeros((len(spans), self.types + 1), np.float32))
            scores[rows, source.column] += source.weight or BINDING
            if source.column >= learned and (source.weight or BINDING) > 0:
                evidence["no rule for the type"][rows, source.column] = 0


def _tokens_of(hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every token of every hit, and the hit it belongs to."""
    sizes = hits[:, 1] - hits[:, 0] + 1
    owners = np.repeat(np.arange(len(hits)), sizes)
    return hits[owners, 0] + np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners], owners
