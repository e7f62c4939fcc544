"""What a knowledge base holds, and how good it looks from its own held-out seeds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlite_utils import Database

from webner.kb import corrections, rows, slim
from webner.kb.records import select

_BINS = 10


class TypeInfo(NamedTuple):
    """`recall` is the share of held-out seeds given their own type; `precision`, of those given this type."""

    type: str
    description: str
    seeds: int
    learned: int
    held_out: int
    precision: float | None
    recall: float | None


class Confusion(NamedTuple):
    type: str
    taken_for: str | None  # none for "not a name"
    seeds: int


class WeakSeed(NamedTuple):
    name: str
    type: str
    problem: str


class Growth(NamedTuple):
    round: int
    type: str
    names: int  # added in that round; round 0 holds the seeds


class Bin(NamedTuple):
    type: str
    confidence: float  # the lower edge of a tenth
    names: int


@dataclass(frozen=True)
class Info:
    method: str
    notice: str | None  # of a slim copy
    summary: dict[str, Any]  # training's account of pages, lines and mentions
    types_with_few_seeds: list[str]
    corrections: int
    types: list[TypeInfo]
    confusions: list[Confusion]
    weak_seeds: list[WeakSeed]
    rounds: list[Growth]
    confidences: list[Bin]

    def as_dict(self) -> dict[str, Any]:
        return {key: _plain(value) for key, value in vars(self).items()}


def _plain(value: Any) -> Any:
    return [row if isinstance(row, str) else row._asdict() for row in value] if isinstance(value, list) else value


_TYPES = """
SELECT type, description, coalesce(seeds, 0), coalesce(learned, 0), held_out, round(precision, 3), round(recall, 3)
FROM types JOIN type_quality USING (type) LEFT JOIN (
    SELECT type, sum(names * (round = 0)) AS seeds, sum(names * (round > 0)) AS learned FROM rounds GROUP BY type
) USING (type)
ORDER BY recall DESC, id"""
_CONFUSIONS = """
SELECT type, predicted, count(*) FROM held_out_seeds WHERE predicted IS NOT type GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2"""
_MISTAKEN = """
SELECT name, type, CASE
    WHEN predicted IS type THEN printf('only %.0f%% sure of its type when held out', 100 * probability)
    ELSE 'taken for ' || coalesce(predicted, 'no name') || ' when held out' END
FROM held_out_seeds WHERE predicted IS NOT type OR probability < 0.5 ORDER BY probability, name"""
_COMMON_WORDS = """
SELECT name, type, 'mostly an ordinary lower-case word in the pages' FROM names JOIN words ON word = folded
WHERE confidence = 1 AND source = 'seed' AND usage IN ('common', 'lower', 'function') AND name != lower(name)
ORDER BY count DESC, name"""
_LISTED = """
SELECT name, type, ? FROM names
WHERE confidence = 1 AND source = 'seed'
AND name IN (SELECT entry.value FROM settings, json_each(settings.value, ?) AS entry WHERE settings.key = 'summary')
ORDER BY name, type"""
_CONFIDENCES = f"""
SELECT type, min(CAST(confidence * {_BINS} AS INTEGER), {_BINS - 1}) / {_BINS}.0, count(*)
FROM names NOT INDEXED WHERE source != 'seed' GROUP BY 1, 2"""


def read(db: Database) -> Info:
    settings = rows.settings(db)
    summary = dict(settings.get("summary", {}))
    weak = [
        *select(db, WeakSeed, _LISTED, ["listed under several types", "$.seeds_of_several_types"]),
        *select(db, WeakSeed, _MISTAKEN),
        *select(db, WeakSeed, _COMMON_WORDS),
        *select(db, WeakSeed, _LISTED, ["never found in the pages", "$.seeds_never_found"]),
    ]
    return Info(
        method=str(settings.get("method")),
        notice=slim.NOTICE if settings.get("slim") else None,
        summary={str(key): value for key, value in summary.items()},
        types_with_few_seeds=[str(kind) for kind in summary.get("types_with_few_seeds", ())],
        corrections=len(corrections.listed(db)),
        types=select(db, TypeInfo, _TYPES),
        confusions=select(db, Confusion, _CONFUSIONS),
        weak_seeds=weak,
        rounds=select(db, Growth, "SELECT round, type, names FROM rounds ORDER BY round, type"),
        confidences=select(db, Bin, _CONFIDENCES),
    )
