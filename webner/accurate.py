"""`--accurate`: consult the encoder about the spans that the knowledge base is unsure of."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from webner.collect.cache import cache_folder
from webner.encoder import files as encoders
from webner.encoder import judge, model
from webner.encoder.bare import BareJudge
from webner.encoder.categories import CATEGORIES
from webner.errors import EncoderError
from webner.kb import files, rows
from webner.tag import analysis, classify, detect
from webner.tag.analysis import Analysis, Reading
from webner.tag.model import Model

_SURE_OF_TYPE, _SURE_OF_BOUNDS, _WORTH_A_LOOK = 0.995, 0.9, 0.12
_TYPE_SAY, _BOUNDS_SAY, _DOUBT = 1.5, 1.0, 0.01


@dataclass(frozen=True)
class Consultant:
    """A `Rescorer`. It holds no encoder itself, so it can be sent to other processes."""

    source: str
    cache: Path
    judge: judge.Judge

    def _ask(self, reading: Reading, spans: np.ndarray) -> np.ndarray:
        if not len(spans):
            return np.empty((0, len(self.judge.lower_case) + 1), np.float32)
        encoder, text = model.load(encoders.prepare(self.source, self.cache)), reading.text
        texts = text.documents.searchsorted(spans[:, 0], "right")
        firsts, lasts = text.tokens[spans[:, 0]], text.tokens[spans[:, 1]]
        places = np.stack([firsts["start"], lasts["end"], text.bounds[texts - 1], text.bounds[texts]], axis=1).tolist()
        names = [" ".join(reading.joined[start:end].split()) for start, end, *_ in places]
        lower = judge.uncapitalised(text.tokens, spans)
        states = judge.states_of(
            encoder.states, [model.prompt(reading.joined, *place) for place in places], names, lower
        )
        return self.judge.probabilities(
            judge.read(encoder, states, names, self.judge.centre), lower, judge.common_words(text.tokens, spans)
        )

    def _moved(self, found: Analysis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Decode again, once the encoder has had its say on the spans whose bounds are in doubt."""
        rivals = detect.likely_spans(found.roles, _WORTH_A_LOOK, _SURE_OF_BOUNDS)
        named = self._ask(found.reading, rivals)[:, :-1].max(axis=1)
        scores = np.zeros_like(found.role_scores)
        for (first, last), shift in zip(
            rivals.tolist(), (_BOUNDS_SAY * np.log((named + _DOUBT) / 0.7)).tolist(), strict=True
        ):
            scores[first, detect.role_in(first, first, last)] += shift / (1 + (last > first))
            scores[last, detect.LAST] += shift / 2 * (last > first)
        found.role_scores[:] = np.where(found.role_scores > detect.NEVER, found.role_scores + scores, found.role_scores)
        return detect.decode(found.reading.text.tokens, detect.constrained(found.role_scores, found.reading.claims))

    def __call__(self, kb: Model, found: Analysis) -> Analysis:
        spans, certainty, roles = self._moved(found)
        evidence = analysis.own_evidence(kb, found.reading, spans)
        found = replace(found, spans=spans, certainty=certainty, roles=roles, evidence=evidence)
        unsure = classify.softmax(found.scores).max(axis=1) < _SURE_OF_TYPE
        evidence["encoder"] = np.zeros_like(found.scores)
        logs = np.log(self._ask(found.reading, spans[unsure]) + _DOUBT)
        evidence["encoder"][unsure] = _TYPE_SAY * (logs - logs.mean(axis=1, keepdims=True))
        return found


@dataclass(frozen=True)
class BareConsultant(Consultant):
    """For unspaced text, whose teacher is asked about names without their context."""

    judge: BareJudge  # type: ignore[assignment]

    def _ask(self, reading: Reading, spans: np.ndarray) -> np.ndarray:
        tokens = reading.text.tokens
        places = zip(tokens["start"][spans[:, 0]].tolist(), tokens["end"][spans[:, 1]].tolist(), strict=True)
        encoder = model.load(encoders.prepare(self.source, self.cache))
        return self.judge.probabilities(encoder, [reading.joined[start:end] for start, end in places])


def consultant(path: Path, types: int) -> Consultant:
    with files.opened(path) as db:
        source, arrays = rows.settings(db).get("encoder"), rows.arrays(db, "teacher")
    if arrays is None or not isinstance(source, str):
        raise EncoderError(f"{path} was trained with no encoder. Tag without --accurate, or train it again with one.")
    cache = cache_folder()
    width = len(model.load(encoders.prepare(source, cache, "Tag without --accurate.")).head["scale"])
    if {name: array.shape for name, array in arrays.items()} == {
        "centre": (width,),
        "weights": (2 * width + 1, types + 1),
    }:
        return BareConsultant(source, cache, BareJudge(*(np.nan_to_num(arrays[name]) for name in BareJudge._fields)))
    shapes = (
        (width,),
        (3 * width + 1, types),
        (len(CATEGORIES), types),
        (types,),
        (types,),
        (types, judge.EXEMPLARS, 3 * width),
        (types, 3),
    )
    if any(
        name not in arrays or arrays[name].shape != shape
        for name, shape in zip(judge.Judge._fields, shapes, strict=True)
    ):
        raise files.damaged(path, "its teacher does not fit the encoder")
    return Consultant(
        source, cache, judge.Judge(*(np.nan_to_num(arrays[name].astype(np.float32)) for name in judge.Judge._fields))
    )
