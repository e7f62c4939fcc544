"""Web search engines. They give addresses, which the crawl then downloads."""

import os
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qs, urlsplit

import orjson

from webner.collect.client import Client, FetchError
from webner.collect.page import Page, Query
from webner.collect.providers.replies import expecting, quoted, without_login
from webner.collect.relevance import category
from webner.errors import InputError, SourceError

_RESULT_PAGES = 5  # asked for per query, at most


class DuckDuckGo:
    """Through the ddgs library's engine rather than `DDGS.text`, which reports a block as "no results"."""

    name = "duckduckgo"

    def __init__(self, client: Client, language: str | None) -> None:
        from ddgs.engines import ENGINES

        self._client = client
        self._engine = ENGINES["text"]["duckduckgo"](timeout=20)
        self._region = "us-en" if language in (None, "en") else "wt-wt"

    def search(self, query: Query) -> list[Page]:
        """Only the first page of results: DuckDuckGo blocks requests for later ones that lack its token."""
        from ddgs.exceptions import DDGSException

        engine = self._engine
        parameters = engine.build_payload(_words(query), self._region, "moderate", None, page=1)
        try:
            with self._client.turn(self._client.host(engine.search_url)):
                reply = engine.http_client.get(engine.search_url, params=parameters)
        except DDGSException as error:
            raise SourceError("no answer") from error
        if reply.status_code != 200:  # throttling shows as 202
            raise SourceError(f"blocked with HTTP {reply.status_code}")
        tree = engine.extract_tree(f"<html>{reply.text}")
        # Read the links here, since the engine's own results have their addresses unquoted beyond repair.
        links = tree.xpath(f"{engine.items_xpath}/{engine.elements_xpath['href']}")
        if tree.xpath("//form[@id='challenge-form']") or not (links or tree.xpath("//div[@id='links']")):
            raise SourceError("blocked with a challenge page")
        targets = (parse_qs(urlsplit(link).query).get("uddg", [""])[0] if link[:2] == "//" else link for link in links)
        return [Page(str(url)) for url in dict.fromkeys(targets) if url and "duckduckgo.com/y.js" not in url]


class SearXNG:
    def __init__(self, url: str, client: Client, language: str | None) -> None:
        self.name = f"searxng:{without_login(url)}"
        self._url = url.rstrip("/").removesuffix("/search") + "/search"
        self._client = client
        self._options = {"format": "json", **({"language": language} if language else {})}

    def search(self, query: Query) -> list[Page]:
        def ask(number: int) -> tuple[Iterable[Any], bool]:
            reply = self._client.api(self._url, {"q": _words(query), "pageno": number + 1, **self._options})
            answer = orjson.loads(reply.body)
            if not answer["results"] and answer.get("unresponsive_engines") and number == 0:
                raise SourceError("its engines did not respond")
            return answer["results"], True

        try:
            return _paged(ask, query.limit, "SearXNG's JSON")
        except FetchError as error:
            if error.reason == "HTTP 403":
                raise SourceError("HTTP 403; list json under search.formats in its settings.yml") from error
            raise


class Brave:
    name = "brave"
    url = "https://api.search.brave.com/res/v1/web/search"

    def __init__(self, client: Client, offline: bool) -> None:
        self._client = client
        self._key = os.environ.get("BRAVE_API_KEY", "").strip()
        if not (offline or (self._key and self._key.isascii() and self._key.isprintable())):
            raise InputError("Brave needs a key. Put yours in the environment variable BRAVE_API_KEY.")
        client.host(self.url).interval = 1.05  # the slowest plan allows one request a second

    def search(self, query: Query) -> list[Page]:
        def ask(number: int) -> tuple[Iterable[Any], bool]:
            options = {"count": 20, "offset": number, "text_decorations": "false", "spellcheck": "false"}
            headers = {"X-Subscription-Token": self._key, "Accept": "application/json"}
            answer = orjson.loads(self._client.api(self.url, {"q": _words(query), **options}, headers).body)
            if "web" not in answer and "query" not in answer:
                raise ValueError("neither results nor their absence")
            return answer.get("web", {}).get("results", ()), answer.get("query", {}).get("more_results_available")

        return _paged(ask, query.limit, "Brave's JSON")


def _words(query: Query) -> str:
    return f"{quoted(query.phrase)} {category(query.hint)[:100]}".strip()


def _paged(ask: Callable[[int], tuple[Iterable[Any], bool]], limit: int, what: str) -> list[Page]:
    """Ask for result pages 0, 1, ... until there are enough addresses, or no new ones."""
    urls: dict[str, None] = {}
    with expecting(what):
        for number in range(_RESULT_PAGES):
            before = len(urls)
            results, more = ask(number)
            urls.update(dict.fromkeys(result["url"] for result in results if isinstance(result.get("url"), str)))
            if not more or len(urls) >= limit or len(urls) == before:
                break
    return [Page(url) for url in urls]
