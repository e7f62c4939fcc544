"""Search the remote providers and download their hits, within a budget of pages and time."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from itertools import chain, islice
from pathlib import Path
from typing import Self

from webner.collect.cache import digest
from webner.collect.client import OUT_OF_TIME, PRIVATE, Client, FetchError, host_of
from webner.collect.downloads import Downloads
from webner.collect.language import language_of
from webner.collect.page import Page, Query
from webner.collect.providers import make_providers
from webner.collect.providers.mediawiki import MediaWiki
from webner.collect.report import Report
from webner.collect.searches import Searches
from webner.collect.sources import Sources
from webner.collect.store import Hit, Store
from webner.errors import SourceError
from webner.progress import progress
from webner.workers import ordered_map

PAGES_PER_SITE = 50  # downloaded in one run
RATION = 70  # at 10 requests a minute, later rounds stop at this many searches in all
_VOTERS = 200  # the first pages, whose commonest language is taken for the run's
_OVER_BUDGET = "page budget spent"
_NOTES = {
    PRIVATE: "Some results are on private addresses. Pass --allow-private to download them.",
    OUT_OF_TIME: "The time budget ran out. Run the same command again to carry on, or raise --max-minutes.",
    _OVER_BUDGET: "The page budget ran out. Raise --max-pages for more.",
}


class Crawl:
    """Requests overlap, but every choice is made in the order of the queries, so timing never changes the pages."""

    def __init__(self, sources: Sources, cache: Path, pool: Executor, report: Report) -> None:
        self._sources, self._pool, self._report = sources, pool, report
        self._client = Client(sources.contact, sources.allow_private, sources.delay, sources.deadline)
        providers = make_providers(sources, self._client)
        self._store = Store(cache, sources)
        self._searches = [Searches(provider, self._client, self._store, sources.offline) for provider in providers]
        self._downloads = Downloads(self._client, self._store)
        self._wikis = {host_of(provider.url) for provider in providers if isinstance(provider, MediaWiki)}
        self._pages_left, self._seconds_left = sources.max_pages, 60 * sources.max_minutes
        self._asked = 0
        self._met: set[int] = set()
        self._sites: Counter[str] = Counter()
        self._language: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._client.stop()
        for searches in self._searches:
            searches.close()
        self._downloads.close()
        self._store.close(finished=kind is None and self._seconds_left > 0)
        for failure in self._failures():
            self._report.note(f"{failure}. The next run will try them again.")

    def search(self, queries: list[Query]) -> Iterator[Page]:
        self._client.until = time.monotonic() + self._seconds_left
        hits = self._gather(self._choose(_by_turns(queries)))
        self._seconds_left = self._client.until - time.monotonic()
        yield from self._in_one_language(self._read(hits))
        for reason, note in _NOTES.items():
            if self._report.dropped[reason] or any(searches.cause == reason for searches in self._searches):
                self._report.note(note)

    def explain_nothing(self) -> None:
        """Raise an error if the want of pages is down to failures, rather than to searches without hits."""
        if failures := self._failures():
            remedy = "Run once without --offline" if self._sources.offline else "Check the address and the network"
            raise SourceError(f"No pages found. {'. '.join(failures)}. {remedy}, or use another --search or --corpus.")
        if dropped := self._report.dropped:
            reasons = ", ".join(f"{reason}: {count}" for reason, count in dropped.most_common())
            remedy = " ".join(self._report.notes) or "Try again later, or use another --search or --corpus."
            raise SourceError(f"None of the pages found could be used ({reasons}). {remedy}")

    def _failures(self) -> list[str]:
        return [
            f"{searches.provider.name} left {searches.unanswered} of its searches unanswered ({searches.cause})"
            for searches in self._searches
            if searches.unanswered
        ]

    def _choose(self, queries: list[Query]) -> list[tuple[Hit, Future[str | None] | None]]:
        """Run the searches, and start the downloads. Each search gets an even share of the pages left."""
        if len(queries) > self._pages_left:
            self._report.note(_NOTES[_OVER_BUDGET])
        answers = [
            searches.submit(query)
            for turn, query in enumerate(queries[: self._pages_left], self._asked)
            for searches in self._searches
            if not self._asked or turn < RATION or not getattr(searches.provider, "rationed", False)
        ]
        self._asked += len(queries)
        chosen = []
        for done, answer in enumerate(progress(answers, "Searching", unit="searches")):
            share = -(-self._pages_left // (len(answers) - done))
            for hit in answer.result():
                if hit.needs_download:
                    hit = Hit(url := hit.url.partition("#")[0], digest(url))
                if hit.key in self._met:
                    continue
                self._met.add(hit.key)
                if reason := self._refusal(hit) if share else _OVER_BUDGET:
                    self._report.dropped[reason] += 1
                    continue
                share -= 1
                self._pages_left -= 1
                ready = not hit.needs_download or self._sources.offline or self._store.has(hit)
                chosen.append((hit, None if ready else self._downloads.submit(hit)))
        return chosen

    def _refusal(self, hit: Hit) -> str | None:
        if not hit.needs_download:
            return None
        try:
            host = host_of(hit.url)
        except FetchError as error:
            return error.reason
        if host in self._wikis and host.endswith(".wikipedia.org"):
            return "left to the wiki's own search"  # downloading it too would break Wikimedia's limits
        self._sites[site := host.removeprefix("www.")] += 1
        return "site cap reached" if self._sites[site] > PAGES_PER_SITE else None

    def _gather(self, chosen: list[tuple[Hit, Future[str | None] | None]]) -> list[Hit]:
        """Extract the text of each download as it arrives, and return the hits that the store has an outcome for."""
        hits = []

        def downloads() -> Iterator[tuple[str, bytes, str, str]]:
            for hit, future in progress(chosen, "Downloading", unit="pages"):
                failure = future.result() if future else None
                if not self._store.has(hit, any_age=True):  # when a refresh fails, the old copy serves
                    self._report.dropped[failure or "not in the cache"] += 1
                    continue
                hits.append(hit)
                if download := self._store.download(hit):
                    yield hit.url, *download

        for page in ordered_map(self._pool, _extract, downloads()):
            self._store.put_text(page)
        return hits

    def _read(self, hits: list[Hit]) -> Iterator[tuple[Hit, Page]]:
        for hit in hits:
            if isinstance(page := self._store.page(hit), Page):
                yield hit, page
            else:
                self._report.dropped[page] += 1

    def _in_one_language(self, found: Iterator[tuple[Hit, Page]]) -> Iterator[Page]:
        """Unless the user named a language, drop downloads that are not in that of most pages."""
        if not (self._sources.language or self._language) and self._sites:
            first = list(islice(found, _VOTERS))
            votes = Counter(filter(None, (language_of(page.text) for _, page in first)))
            self._language = votes.most_common(1)[0][0] if votes else None
            found = chain(first, found)
        for hit, page in found:
            if self._language and hit.needs_download and language_of(page.text) not in (self._language, None):
                self._report.dropped["another language"] += 1
            else:
                yield page


def _extract(download: tuple[str, bytes, str, str]) -> Page:
    from webner.collect.fetch import to_page

    return to_page(*download)


def _by_turns(queries: list[Query]) -> list[Query]:
    """Let the types take turns, so that a budget that runs out leaves none without pages."""
    seen: Counter[str] = Counter()

    def turn(query: Query) -> int:
        seen[query.hint] += 1
        return seen[query.hint]

    return sorted(queries, key=turn)
