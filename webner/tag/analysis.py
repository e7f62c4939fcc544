"""The one path from texts to typed spans, with every intermediate result kept for explaining it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from webner.tag import automaton, classify, detect, document, known
from webner.tag.entity import Entity
from webner.tag.model import Model
from webner.text import describe, scan


class Reading(NamedTuple):
    """Texts as the features see them."""

    joined: str
    text: scan.Tokens
    atoms: np.ndarray
    claims: np.ndarray  # first token, last token and level of each span that binds the decoder


@dataclass(slots=True)
class Analysis:
    reading: Reading
    role_scores: np.ndarray  # per token and role, from its features alone
    roles: np.ndarray  # per token and role, its probability
    spans: np.ndarray  # first and last token
    certainty: np.ndarray  # per span, the probability of its bounds
    evidence: dict[str, np.ndarray]  # by source: per span, a score for each type and for "not a name"

    @property
    def scores(self) -> np.ndarray:
        first, *rest = self.evidence.values()
        return sum(rest, first)

    @property
    def firsts(self) -> np.ndarray:
        """Where each text's spans begin, and the number of spans."""
        return self.spans[:, 0].searchsorted(self.reading.text.documents)


Rescorer = Callable[[Model, Analysis], Analysis]
PartsOfSpeech = Iterable[tuple[int, int, str]]  # the start, end and tag of each token of a text


class Hints(Protocol):
    """Further evidence for one batch: on bounds before decoding, and on types after it."""

    def add_role_scores(self, scores: np.ndarray) -> None: ...

    def add_evidence(self, analysis: Analysis) -> None: ...


class Extension(Protocol):
    """What calls `analyse` with hints, such as those of rules. Its types are the model's, then any of its own."""

    types: tuple[str, ...]
    uses_pos: bool

    def analyse(
        self, model: Model, reading: Reading, rescore: Rescorer | None, pos: Sequence[PartsOfSpeech] | None
    ) -> Analysis: ...

    def detail(self, text: str, entities: list[Entity]) -> list[Entity]: ...


def read(texts: Sequence[str], lexicon: describe.Lexicon, names: known.Names) -> Reading:
    text = scan.scan(texts)
    atoms = describe.describe(text.tokens, text.letters, text.documents, lexicon)
    return Reading("".join(texts), text, atoms, known.match(text.tokens, atoms, names))


def own_evidence(model: Model, reading: Reading, spans: np.ndarray) -> dict[str, np.ndarray]:
    """What each span's own features, and the list of known names, say of its type."""
    tokens, letters = reading.text[:2]
    return {
        "features": classify.score_types(tokens, letters, reading.atoms, spans, model.typing),
        "known name": known.evidence(tokens, spans, model.names),
    }


def add_document_evidence(analysis: Analysis) -> None:
    tokens, letters = analysis.reading.text[:2]
    listed = document.lists(tokens, analysis.spans)
    analysis.evidence["same list"] = document.votes(analysis.scores, listed, document.SAME_LIST)
    groups = document.groups(tokens, letters, analysis.spans, analysis.firsts)
    document.set_apart(groups, analysis.spans, analysis.evidence["known name"])
    analysis.evidence["same name"] = document.votes(analysis.scores, groups, document.SAME_NAME)


def analyse(model: Model, reading: Reading, rescore: Rescorer | None = None, hints: Hints | None = None) -> Analysis:
    tokens = reading.text.tokens
    role_scores = detect.score_roles(tokens, reading.atoms, reading.claims, model.boundaries)
    if model.paths:
        role_scores[:] = 0
    if hints:
        hints.add_role_scores(role_scores)
    if model.paths:
        role_scores = automaton.score_roles(tokens, reading.atoms, reading.claims, role_scores, model.paths)
    spans, certainty, roles = detect.decode(tokens, detect.constrained(role_scores, reading.claims))
    analysis = Analysis(reading, role_scores, roles, spans, certainty, own_evidence(model, reading, spans))
    if model.paths:
        found = tokens, reading.atoms, spans, role_scores, len(model.types), model.paths
        analysis.evidence["language models"] = automaton.score_types(*found)
    if rescore:
        analysis = rescore(model, analysis)
    if hints:
        hints.add_evidence(analysis)
    add_document_evidence(analysis)
    return analysis
