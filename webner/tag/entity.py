"""What tagging returns."""

from typing import NamedTuple


class Entity(NamedTuple):
    """A name in a text: `text` is the text's slice from `start` to `end`, and `score` a confidence from 0 to 1."""

    start: int
    end: int
    text: str
    type: str
    score: float


class DetailedEntity(NamedTuple):
    """An entity from a tagger loaded with `numeric` or `variants`. A detail that does not apply is None."""

    start: int
    end: int
    text: str
    type: str
    score: float
    value: str | int | float | None = None  # normalised: a number, or a date or time in ISO 8601
    unit: str | None = None  # a currency's code, or a time zone
    canonical: str | None = None  # the fullest name that the document gives it
