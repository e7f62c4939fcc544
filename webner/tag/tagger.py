"""The tagger that users hold."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any

import numpy as np

from webner.errors import InputError
from webner.tag import analysis, model
from webner.tag.classify import normalise
from webner.tag.entity import Entity
from webner.tag.highlight import Entities
from webner.text.jit import kernel

MAX_CHARACTERS = 50_000_000  # of one text
_BATCH_CHARACTERS, _BATCH_TEXTS = 60_000, 1_000  # a batch's arrays stay in the processor's cache


@kernel
def _results(
    tokens: np.ndarray,
    bounds: np.ndarray,
    firsts: np.ndarray,
    spans: np.ndarray,
    certainty: np.ndarray,
    scores: np.ndarray,
    known: np.ndarray,
    least: float,
    floor: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the kept spans: offsets (in their text, then the batch) and type, scores, and where each text's begin."""
    fields, confidences = np.empty((5, len(spans)), np.int64), np.empty(len(spans))
    kept, probabilities = np.zeros(len(firsts), np.int64), np.empty((1, scores.shape[1]), np.float32)
    count = 0
    for text in range(len(firsts) - 1):
        for span in range(firsts[text], firsts[text + 1]):
            best = normalise(scores, span, probabilities, 0)
            confidence = np.rint(min(certainty[span] * probabilities[0, best], 1.0) * 1e4) / 1e4
            if (
                best < scores.shape[1] - 1
                and confidence >= least
                and (confidence >= floor or known[span, min(best, known.shape[1] - 1)] > 0)
            ):
                start, end = tokens[spans[span, 0]].start, tokens[spans[span, 1]].end
                fields[0, count], fields[1, count] = start - bounds[text], end - bounds[text]
                fields[2, count], fields[3, count], fields[4, count] = start, end, best
                confidences[count] = confidence
                count += 1
        kept[text + 1] = count
    return fields[:, :count], confidences[:count], kept


class Tagger:
    """Tags texts from one knowledge base. It is safe to share between threads, and to send to other processes."""

    def __init__(self, path: str | Path, *, min_score: float = 0.0) -> None:
        if not 0 <= min_score <= 1:
            raise InputError(f"The minimum score is {min_score}, but scores run from 0 to 1. Choose one in that range.")
        self.path = Path(path).resolve()
        self.min_score = float(min_score)
        self.rescore: analysis.Rescorer | None = None  # `webner.load` sets it, for `accurate`
        self.extension: analysis.Extension | None = None  # `webner.load` sets it, for rules and the like
        self.model, self.settings = model.read(path)
        floor = self.settings.get("floor")
        self.floor = floor if isinstance(floor, float) else 0.0  # the least score of a name that the user did not give

    @property
    def types(self) -> tuple[str, ...]:
        return (self.extension or self.model).types

    @property
    def uses_pos(self) -> bool:
        """Whether any rule tests parts of speech."""
        return bool(self.extension and self.extension.uses_pos)

    def tag(self, text: str, *, pos: analysis.PartsOfSpeech | None = None) -> list[Entity]:
        """The entities in a text, in order. `pos` gives rules each token's start, end and part of speech."""
        entities = Entities(self._tag([_checked(text)], None if pos is None else [pos])[0])
        entities.source = text, self.types
        return entities

    def tag_many(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Yield each text's entities, reading only a batch ahead. This is several times faster on short texts."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts, not one string. Call tag(text) instead.")
        batch: list[str] = []
        size = 0
        for text in texts:
            batch.append(_checked(text))
            size += len(text)
            if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_TEXTS:
                yield from self._tag(batch)
                batch, size = [], 0
        yield from self._tag(batch)

    def analyse(self, texts: Sequence[str], pos: Sequence[analysis.PartsOfSpeech] | None = None) -> analysis.Analysis:
        """Every span, kept or not, with its evidence."""
        reading = analysis.read(texts, self.model.lexicon, self.model.names)
        if self.extension:
            return self.extension.analyse(self.model, reading, self.rescore, pos)
        return analysis.analyse(self.model, reading, self.rescore)

    def _tag(self, texts: Sequence[str], pos: Sequence[analysis.PartsOfSpeech] | None = None) -> list[list[Entity]]:
        found = self.analyse(texts, pos)
        joined, text, types = found.reading.joined, found.reading.text, self.types
        fields, scores, firsts = _results(
            text.tokens,
            text.bounds,
            found.firsts,
            found.spans,
            found.certainty,
            found.scores,
            found.evidence["known name"],
            self.min_score,
            self.floor,
        )
        starts, ends, lows, highs, columns = fields.tolist()
        names = [joined[low:high] for low, high in zip(lows, highs, strict=True)]
        rows = zip(starts, ends, names, map(types.__getitem__, columns), scores.tolist(), strict=True)
        entities: list[Any] = list(map(tuple.__new__, repeat(Entity), rows))  # Entity(...) would run Python code
        tagged = [entities[low:high] for low, high in pairwise(firsts.tolist())]
        return list(map(self.extension.detail, texts, tagged)) if self.extension else tagged

    def __repr__(self) -> str:
        return f"<Tagger {self.path.name}: {', '.join(self.types)}>"


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"A text to tag must be a str, not {type(text).__name__}. Decode it, or leave it out.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A text has {len(text):,} characters, over the limit of {MAX_CHARACTERS:,}. Split it.")
    return text
