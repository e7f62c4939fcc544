"""Show entities in their text, as HTML: in a page or a notebook."""

import html
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from webner.tag.entity import Entity

FIELDS = 5  # start, end, text, type and score; any others are details
STYLE = """\
.webner { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9; margin: 0 }
.webner mark { background: hsl(var(--hue) 75% 86%); color: #1c1c1c; padding: .15em .3em; border-radius: .3em }
.webner mark::after { content: attr(data-type); font-size: .65em; font-weight: 700; margin-left: .5em }
"""


def details(entity: Entity) -> dict[str, Any]:
    """The fields that only some entities have, such as a numeric one's value."""
    return {
        key: value for key, value in zip(entity._fields[FIELDS:], entity[FIELDS:], strict=True) if value is not None
    }


def gloss(entity: Entity) -> str:
    """An entity's details for a reader, unless they only repeat its text."""
    shown = " ".join(map(str, details(entity).values())) if len(entity) > FIELDS else ""
    return f" = {shown}" if shown and shown != entity.text else ""


def marked(text: str, entities: list[Entity], mark: Callable[[Entity], str], plain: Callable[[str], str]) -> str:
    parts: list[str] = []
    at = 0
    for entity in entities:
        parts += plain(text[at : entity.start]), mark(entity)
        at = entity.end
    return "".join(parts) + plain(text[at:])


def hue(kind: str, types: Sequence[str]) -> int:
    return (200 + 137 * (types.index(kind) if kind in types else sum(kind.encode()))) % 360


@lru_cache(maxsize=16)
def _marker(types: tuple[str, ...]) -> Callable[[Entity], str]:
    openings: dict[str, str] = {}

    def mark(entity: Entity) -> str:
        if (kind := entity.type) not in openings:
            openings[kind] = f'<mark style="--hue:{hue(kind, types)}" data-type="{html.escape(kind)}" title="'
        more = html.escape(gloss(entity)) if len(entity) > FIELDS else ""
        return f'{openings[kind]}{entity.score:.2f}{more}">{html.escape(entity.text, False)}</mark>'

    return mark


def paragraph(text: str, entities: list[Entity], types: Sequence[str]) -> str:
    plain: Callable[[str], str] = html.escape if "<" in text or "&" in text else str
    return f'<p class="webner" dir="auto">{marked(text, entities, _marker(tuple(types)), plain)}</p>\n'


class Entities(list[Entity]):
    """A list of entities that a notebook shows highlighted in their text."""

    __slots__ = ("source",)
    source: tuple[str, Sequence[str]]  # the text, and the tagger's types

    def _repr_html_(self) -> str:
        text, types = self.source
        # Notebooks typeset what stands between dollar signs, unless told not to.
        shown = paragraph(text, sorted(self), types)
        return f'<style>{STYLE}</style><div class="tex2jax_ignore mathjax_ignore">{shown}</div>'

    def __reduce__(self) -> tuple[type, tuple[list[Entity]]]:
        return list, (self[:],)  # a pickle does not carry the text along
