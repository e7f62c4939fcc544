"""From a web address to a page's main text."""

from functools import cache

from webner.collect.boilerplate import decode, title_and_text
from webner.collect.client import PRIVATE, Client, FetchError
from webner.collect.page import Page
from webner.collect.sources import Sources
from webner.errors import SourceError


def fetch_page(url: str, *, contact: str | None = None, allow_private: bool = False) -> Page:
    """Download an address that the user typed. It may be private; a redirect to another private one is refused."""
    try:
        reply = _client(Sources(contact=contact, allow_private=allow_private)).page(url, typed=True)
    except FetchError as error:
        if error.reason == PRIVATE:
            raise SourceError(f"{url} redirects to a private address. Pass --allow-private to follow it.") from error
        raise SourceError(f"Cannot download {url} ({error}). Check the address, or save the page as a file.") from error
    return to_page(url, reply.body, reply.media_type, reply.charset)


def to_page(url: str, body: bytes, media_type: str, charset: str) -> Page:
    if media_type == "text/plain":
        return Page(url, "", decode(body, charset))
    return Page(url, *title_and_text(body, charset))


@cache
def _client(sources: Sources) -> Client:
    """Shared between calls, so that several addresses on one host keep their distance."""
    return Client(sources.contact, sources.allow_private, sources.delay, sources.deadline)
