"""Search a MediaWiki site, such as Wikipedia. One request returns up to 50 whole pages, as wikitext."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

import orjson

from webner.collect.client import Client, host_of
from webner.collect.page import Page, Query
from webner.collect.providers.replies import expecting, quoted, without_login
from webner.collect.providers.wikitext import plain_text
from webner.collect.relevance import CHOICE, best
from webner.errors import SourceError

_BATCH = 50  # pages whose content one request may hold
_WIKIMEDIA = re.compile(r"(.*\.)?(wiki(pedia|media|news|books|quote|source|versity|voyage)|wiktionary)\.org")
_SEARCH = {
    "action": "query",
    "format": "json",
    "formatversion": 2,
    "maxlag": 5,
    "generator": "search",
    "gsrwhat": "text",  # some wikis search only titles by default
    "gsrnamespace": 0,
    "prop": "revisions|info",
    "rvprop": "content",
    "rvslots": "main",
    "inprop": "url",
}


class MediaWiki:
    def __init__(self, url: str, client: Client, contact: str | None) -> None:
        self.url, self._client = url, client
        self.name = f"mediawiki:{without_login(url)}"
        self.rationed = False
        if _WIKIMEDIA.fullmatch(host_of(url)):
            self.rationed = not contact
            host = client.share("wikimedia", url)  # Wikimedia counts requests across all its wikis
            host.interval, host.after_slow = 60 / (200 if contact else 10) + 0.05, 5.0

    def search(self, query: Query) -> list[Page]:
        found: dict[int, dict[str, Any]] = {}
        with expecting("that of a MediaWiki api.php"):
            for page in self._results(query):
                found.setdefault(page["pageid"], {}).update(page)  # a repeat lacks the fields already sent
            pages = [
                Page(urljoin(without_login(self.url), page["fullurl"]), page["title"], content)
                for page in sorted(found.values(), key=lambda page: page["index"])
                for revision in page.get("revisions", ())
                if (content := revision["slots"]["main"].get("content"))
            ]
        return [Page(page.url, page.title, text) for page in best(pages, query) if (text := plain_text(page.text))]

    def _results(self, query: Query) -> Iterator[dict[str, Any]]:
        """Follow `continue`: it moves on to the next batch of hits, or finishes a batch too large for one reply."""
        batches = 1 if self.rationed else -(-query.limit // _BATCH)
        more: dict[str, Any] = {}
        for _ in range(2 if self.rationed else 5 * batches):
            reply = orjson.loads(
                self._client.api(
                    self.url,
                    {
                        **_SEARCH,
                        "gsrsearch": quoted(query.phrase),
                        "gsrlimit": min(CHOICE * query.limit, _BATCH),
                        **more,
                    },
                ).body
            )
            if error := reply.get("error"):
                raise SourceError(f"{error['code']}: {error.get('info', '')}"[:200])
            if "batchcomplete" not in reply and "continue" not in reply:
                raise ValueError("neither results nor their absence")
            yield from (page for page in reply.get("query", {}).get("pages", ()) if "pageid" in page)
            batches -= "batchcomplete" in reply
            if not batches or not (more := reply.get("continue", {})):
                return
