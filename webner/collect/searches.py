"""Put queries to one remote provider, in order, from the cache where possible."""

import logging
import math
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from webner.collect.client import OUT_OF_TIME, UNREACHABLE, Client
from webner.collect.page import Provider, Query
from webner.collect.store import Hit, Store
from webner.errors import SourceError

log = logging.getLogger(__name__)

_STRIKES = 3  # failed searches in a row, after which a provider is left alone
_FINAL = (UNREACHABLE, "bad certificate", "HTTP 401", "HTTP 403", "HTTP 404")  # if met before any answer


class Searches:
    """A failed search is never stored, so the next run asks again."""

    def __init__(self, provider: Provider, client: Client, store: Store, offline: bool) -> None:
        self.provider = provider
        self.unanswered = 0
        self.cause = "not in the cache, and --offline is set"  # of the last search left unanswered
        self._client, self._store = client, store
        self._strikes = _STRIKES if offline else 0
        self._answered = False
        self._thread = ThreadPoolExecutor(1, "webner-search")

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def submit(self, query: Query) -> Future[list[Hit]]:
        return self._thread.submit(self._search, query)

    def _search(self, query: Query) -> list[Hit]:
        name = self.provider.name
        hits = self._store.hits(name, query)
        if hits is None and self._strikes < _STRIKES:
            hits = self._ask(query)
        if hits is None:
            hits = self._store.hits(name, query, any_age=True)
            self.unanswered += 1
        return hits or []

    def _ask(self, query: Query) -> list[Hit] | None:
        try:
            self._client.sleep(0)  # fails once the time budget is spent
            pages = self._client.within(math.inf, lambda: list(islice(self.provider.search(query), query.limit)))
        except SourceError as error:
            self.cause = str(error)
            final = self.cause == OUT_OF_TIME or (self.cause.startswith(_FINAL) and not self._answered)
            self._strikes = _STRIKES if final else self._strikes + 1
            if self._strikes == _STRIKES and self.cause != OUT_OF_TIME:
                log.info("Carrying on without %s (%s).", self.provider.name, self.cause)
            return None
        self._strikes, self._answered = 0, True
        return self._store.put_hits(self.provider.name, query, pages)
