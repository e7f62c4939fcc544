"""What tagging returns."""

from typing import NamedTuple


class Entity(NamedTuple):
    """A name in a text: `text` is the text's slice from `start` to `end`, and `score` a confidence from 0 to 1."""

    start: int
    end: int
    text: str
    type: str
    score: float
