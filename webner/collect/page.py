"""The records that pass between providers and the learner, and what a provider must offer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable


@dataclass(frozen=True, slots=True)
class Page:
    """A page's main text, one paragraph a line. From a provider, a page without text is an address to download."""

    url: str
    title: str = ""
    text: str = ""
    local: bool = False  # from a corpus


@dataclass(frozen=True, slots=True)
class Query:
    """A request for up to `limit` pages that hold `phrase`."""

    phrase: str
    hint: str = ""  # the type's description, which tells the senses of an ambiguous phrase apart
    limit: int = 20
    private: bool = False  # seen only in a corpus, so never sent to a remote provider


@runtime_checkable
class Provider(Protocol):
    """A search service. Its answers are cached under `name`."""

    name: str

    def search(self, query: Query) -> Iterable[Page]:
        """Return the hits, best first. Raise `SourceError` when blocked or unreachable: no pages means no hits."""
        ...
