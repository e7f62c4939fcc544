"""Where a training run gets its pages, and within what budget."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from webner.collect.page import Provider
from webner.errors import InputError


@dataclass(frozen=True)
class Sources:
    """With neither `search` nor `corpus`, Wikipedia and DuckDuckGo are searched."""

    search: Sequence[str | Provider] = ()
    corpus: Sequence[str | os.PathLike[str]] = ()
    contact: str | None = None  # the operator's e-mail address or URL, sent in the User-Agent
    allow_private: bool = False  # follow results and redirects to private addresses
    cache: str | os.PathLike[str] | None = None
    text_field: str = "text"
    refresh: bool = False  # ask again for whatever an earlier run cached
    offline: bool = False  # use only what is cached
    max_pages: int = 10_000  # from remote providers; a corpus has no budget
    max_minutes: float = 30.0  # spent waiting for remote providers and sites
    delay: float = 1.0  # seconds between requests to one host
    language: str | None = None  # such as "en"; by default, that of most pages found
    deadline: float = 30.0  # seconds for one address, redirects and retries included

    def __post_init__(self) -> None:
        for option, value in ("--max-pages", self.max_pages), ("--max-minutes", self.max_minutes):
            if not value > 0:
                raise InputError(f"{option} must be above 0, not {value}.")
        if not 0 <= self.delay <= 3600:
            raise InputError(f"--delay must be from 0 to 3600 seconds, not {self.delay}.")
        if self.refresh and self.offline:
            raise InputError("--refresh needs the network and --offline forbids it. Drop one of them.")
        if self.contact and not (self.contact.isascii() and self.contact.isprintable()):
            raise InputError("--contact goes into an HTTP header. Give an e-mail address or URL in plain ASCII.")
