"""Choose the names in a user's own texts that are most worth a correction."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import tee

from webner.kb import corrections, files, queries
from webner.kb.queries import Question
from webner.kb.records import folded
from webner.tag.entity import Entity
from webner.tag.tagger import Tagger

_AROUND = 100  # characters of the line shown on either side


def _line(text: str, entity: Entity) -> str:
    before, after = text[max(entity.start - _AROUND, 0) : entity.start], text[entity.end : entity.end + _AROUND]
    return " ".join((before.rpartition("\n")[2] + entity.text + after.partition("\n")[0]).split())


def choose(tagger: Tagger, texts: Iterable[str], limit: int | None) -> list[Question]:
    """Rank names by the mentions that are likely wrong: the sum of one minus each mention's score."""
    queries.row_limit(limit)
    counts: Counter[str] = Counter()
    doubts: dict[str, float] = defaultdict(float)
    least: dict[str, tuple[Entity, str]] = {}  # each name's least sure mention, and its line
    to_tag, to_quote = tee(texts)
    for entities, text in zip(tagger.tag_many(to_tag), to_quote, strict=True):
        for entity in entities:
            if entity.type in tagger.model.types:
                key = folded(entity.text)
                counts[key] += 1
                doubts[key] += 1 - entity.score
                if key not in least or entity.score < least[key][0].score:
                    least[key] = entity, _line(text, entity)
    with files.browsed(tagger.path) as db:
        settled = {folded(correction.name) for correction in corrections.listed(db)}
    found = [
        Question(
            " ".join(entity.text.split()),
            entity.type,
            round(1 - doubts[key] / counts[key], 3),
            counts[key],
            round(doubts[key], 2),
            line,
            None,
        )
        for key, (entity, line) in least.items()
        if key not in settled and doubts[key] > 0
    ]
    return sorted(found, key=lambda question: (-question.doubt, question.name))[:limit]
