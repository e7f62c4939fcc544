"""Download many pages at once, each host's in order."""

import threading
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor

from webner.collect.client import Client, FetchError, host_of
from webner.collect.store import Hit, Store

HOSTS_AT_ONCE = 32
_STRIKES = 5  # time-outs or refusals to serve in a row, after which a host is left alone
_STRIKE_REASONS = ("timed out", "HTTP 429", "HTTP 503")


class Downloads:
    """One thread serves a host's whole queue, so a slow host holds up no other."""

    def __init__(self, client: Client, store: Store) -> None:
        self._client, self._store = client, store
        self._threads = ThreadPoolExecutor(HOSTS_AT_ONCE, "webner-download")
        self._queues: dict[str, deque[tuple[Hit, Future[str | None]]]] = {}
        self._strikes: Counter[str] = Counter()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def submit(self, hit: Hit) -> Future[str | None]:
        """The future gives None once the store holds the outcome, or else the reason for a failure that may pass."""
        host = host_of(hit.url)
        future: Future[str | None] = Future()
        with self._lock:
            if host not in self._queues:
                self._queues[host] = deque()
                self._threads.submit(self._serve, host)
            self._queues[host].append((hit, future))
        return future

    def _serve(self, host: str) -> None:
        while True:
            with self._lock:
                if not self._queues[host]:
                    del self._queues[host]
                    return
                hit, future = self._queues[host].popleft()
            try:
                future.set_result(self._download(hit, host))
            except Exception as error:  # such as a full disk; raised where the result is awaited
                future.set_exception(error)

    def _download(self, hit: Hit, host: str) -> str | None:
        if self._strikes[host] >= _STRIKES:
            return "host keeps failing"
        try:
            reply = self._client.page(hit.url)
        except FetchError as error:
            self._strikes[host] = self._strikes[host] + 1 if error.reason in _STRIKE_REASONS else 0
            if not error.lasting:
                return error.reason
            self._store.put_failure(hit, error.reason)
        else:
            self._strikes[host] = 0
            self._store.put_download(hit, reply.body, reply.media_type, reply.charset)
        return None
