"""Named-entity recognition from ten example names per type."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from webner.api import load, train
from webner.errors import WebnerError
from webner.tag.entity import DetailedEntity, Entity

if TYPE_CHECKING:
    from webner.knowledge import KnowledgeBase
    from webner.rules.relations import Relation, RelationFinder
    from webner.tagger import Tagger

__all__ = [
    "DetailedEntity",
    "Entity",
    "Relation",
    "RelationFinder",
    "KnowledgeBase",
    "Tagger",
    "WebnerError",
    "load",
    "train",
]
_LAZY = {
    "KnowledgeBase": "webner.knowledge",
    "Relation": "webner.rules.relations",
    "RelationFinder": "webner.rules.relations",
    "Tagger": "webner.tagger",
}  # what is slow to import, and from where


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
