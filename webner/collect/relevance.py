"""Choose, among pages that match a phrase, those that use it in the sense asked for."""

import re
from collections.abc import Iterable
from itertools import islice

from webner.collect.page import Page, Query

CHOICE = 3  # candidates worth fetching per page wanted
_MENTIONS = 5  # looked at in each page
_WINDOW = 150  # characters either side of a mention
_FILLERS = {"and", "another", "any", "for", "from", "name", "other", "proper", "such", "that", "the", "which", "with"}


def best(pages: Iterable[Page], query: Query) -> list[Page]:
    """Keep `query.limit` pages: first those with the phrase exactly as written and a word of the hint near it.

    Search engines ignore case and symbols, so "Apple" finds fruit and "C++" finds vitamin C. Ties keep their order.
    """
    words = [word for word in re.findall(r"\w{3,}|[^\W\x00-\u2e7f]{2}", query.hint.lower()) if word not in _FILLERS]
    mention = re.compile(re.escape(query.phrase))

    def rank(page: Page) -> tuple[bool, bool]:
        found = list(islice(mention.finditer(page.text), _MENTIONS))
        near = " ".join(page.text[max(m.start() - _WINDOW, 0) : m.end() + _WINDOW] for m in found).lower()
        return not found, not any(word in near for word in words)

    return sorted(pages, key=rank)[: query.limit]


def category(hint: str) -> str:
    """The few words of a description that name the type: "a place: a country or city" gives "place"."""
    head = re.split(r"[:,;(]| or ", hint)[0].lower()
    return " ".join([word for word in re.findall(r"\w{2,}", head) if word not in {"an", "of", *_FILLERS}][:3])
