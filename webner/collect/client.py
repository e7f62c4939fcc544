"""A polite HTTP client: one request at a time per host, robots.txt, retries, deadlines and caps on size."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
import requests_hardened
import urllib3
from protego import Protego
from requests_hardened.ip_filter import InvalidIPAddress

from webner.errors import SourceError

Result = TypeVar("Result")
logging.getLogger("requests_hardened").addHandler(logging.NullHandler())  # refusals are counted, not logged one by one

PAGE_BYTES = 5_000_000  # after decompression
API_BYTES = 20_000_000
ROBOTS_BYTES = 512_000  # the rest of a longer robots.txt is ignored
REDIRECTS = 5
TRIES = 3
API_DEADLINE = 120.0  # seconds; Wikimedia asks for waits of up to 40
API_BACKOFF = 5.0  # seconds after a 429 or 503 that names no wait

PRIVATE, OUT_OF_TIME, UNREACHABLE = "private address", "time budget spent", "unreachable"
_TIMED_OUT, _BROKEN, _SLOW_HOST = "timed out", "connection broken", "host asks for too long a wait"
_PAGE_TYPES = ("text/html", "application/xhtml+xml", "text/plain")
_BUSY = (429, 503)
_RETRIED = (408, 429, 500, 502, 503, 504)


class FetchError(SourceError):
    """An address gave no usable reply. `lasting` if asking again in a later run would change nothing."""

    def __init__(self, reason: str, *, lasting: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.lasting = reason, lasting


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes = b""
    media_type: str = "text/html"
    charset: str = ""


@dataclass
class Host:
    """When a host may next be asked. The fields up to `after_slow` are its rules, in seconds."""

    delay: float  # from one request's end to the next one's start
    interval: float = 0.0  # from start to start
    after_slow: float = 0.0  # in place of `delay`, after a request that took over a second
    started: float = -math.inf
    ended: float = -math.inf
    not_before: float = -math.inf
    lock: threading.Lock = field(default_factory=threading.Lock)

    def ready(self) -> float:
        pause = max(self.delay, self.after_slow if self.ended - self.started > 1 else 0)
        return max(self.started + self.interval, self.ended + pause, self.not_before)


@dataclass
class _Attempt:
    """The terms on which one address is fetched. Its clock starts with its first request."""

    seconds: float
    max_bytes: int
    typed: bool = False  # by the user, so its own host may be private
    robots: bool = False
    page: bool = False  # refuse what is not HTML or plain text, unread
    truncate: bool = False
    backoff: float = 0.0
    headers: Mapping[str, str] = field(default_factory=dict)
    end: float = math.inf


class Client:
    """Safe to share between threads. `until` is the `time.monotonic()` at which all requests stop."""

    def __init__(self, contact: str | None, allow_private: bool, delay: float, deadline: float) -> None:
        operator = contact or "named-entity crawler; no contact given"
        self.agent = f"webner/{version('webner')} ({operator}) requests/{requests.__version__}"
        self.until = math.inf
        self._allow_private, self._delay, self._deadline = allow_private, delay, deadline
        self._hosts: dict[str, Host] = {}
        self._robots: dict[str, Protego | FetchError] = {}
        self._robots_locks: dict[str, threading.Lock] = {}
        self._stopped: Future[None] = Future()

    def stop(self) -> None:
        """Make every request, waiting or under way, fail at once."""
        self._stopped.set_result(None)

    def host(self, url: str) -> Host:
        return self._hosts.setdefault(host_of(url), Host(self._delay))

    def share(self, group: str, url: str) -> Host:
        """Pace this address's host together with the others of its `group`."""
        self._hosts[host_of(url)] = self._hosts.setdefault(f"group {group}", Host(self._delay))
        return self.host(url)

    def page(self, url: str, *, typed: bool = False) -> Reply:
        """Download a page. One that the user `typed` is fetched as a browser would, without robots.txt."""
        return self._get(url, _Attempt(self._deadline, PAGE_BYTES, typed, robots=not typed, page=True))

    def api(self, url: str, parameters: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Reply:
        """Call a search service that the user chose. `headers` go to its host alone."""
        url = requests.Request("GET", url, params=parameters).prepare().url or url
        return self._get(url, _Attempt(API_DEADLINE, API_BYTES, True, backoff=API_BACKOFF, headers=headers or {}))

    def sleep(self, seconds: float) -> None:
        if time.monotonic() + seconds >= self.until or wait([self._stopped], max(seconds, 0)).done:
            raise FetchError(OUT_OF_TIME)

    @contextmanager
    def turn(self, host: Host, latest: float = math.inf) -> Iterator[None]:
        """Wait until `host` may be asked, and keep other threads off it meanwhile."""
        with host.lock:
            if host.ready() > max(latest, host.ended + self._delay):
                raise FetchError(_SLOW_HOST)
            self.sleep(max(host.ready() - time.monotonic(), 0))
            host.started = time.monotonic()
            try:
                yield
            finally:
                host.ended = time.monotonic()

    def within(self, end: float, work: Callable[[], Result]) -> Result:
        """Run `work` on a thread that is abandoned at `end`: time-outs on sockets apply only to each read."""
        result: Future[Any] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        wait([result, self._stopped], min(min(end, self.until) - time.monotonic(), 86_400), FIRST_COMPLETED)
        if not result.done():
            raise FetchError(OUT_OF_TIME if self._stopped.done() or self.until < end else _TIMED_OUT)
        return result.result()

    def _get(self, url: str, attempt: _Attempt) -> Reply:
        home = origin_of(url), f"https://{host_of(url)}"
        for _ in range(REDIRECTS + 1):
            if attempt.robots:
                self._check_robots(url, attempt.end)
            reply = self._retrying(url, attempt, attempt.typed and origin_of(url) in home)
            if reply.status < 300:
                return reply
            if reply.status >= 400 or "Location" not in reply.headers:
                raise FetchError(f"HTTP {reply.status}", lasting=reply.status in (404, 410))
            try:
                url = urljoin(url, reply.headers["Location"].encode("latin-1").decode(errors="replace"))
            except ValueError:
                raise FetchError("not a web address", lasting=True) from None
        raise FetchError("too many redirects", lasting=True)

    def _retrying(self, url: str, attempt: _Attempt, trusted: bool) -> Reply:
        host = self.host(url)
        failure = None
        for tries in range(TRIES):
            try:
                with self.turn(host, min(attempt.end, time.monotonic() + attempt.seconds)):
                    attempt.end = min(attempt.end, time.monotonic() + attempt.seconds)
                    reply = self.within(attempt.end, lambda: self._request(url, attempt, trusted))
                    # MediaWiki reports lag with status 200.
                    lagging = reply.headers.get("MediaWiki-API-Error") == "maxlag"
                    if reply.status not in _RETRIED and not lagging:
                        return reply
                    pause = attempt.backoff if reply.status in _BUSY or lagging else 0
                    with suppress(KeyError, ValueError, OverflowError, urllib3.exceptions.InvalidHeader):
                        pause = urllib3.Retry().parse_retry_after(reply.headers["Retry-After"])
                    host.not_before = time.monotonic() + max(pause, self._delay * 2**tries)
                    failure = FetchError("the wiki is lagging" if lagging else f"HTTP {reply.status}")
            except FetchError as error:
                if error.reason != _BROKEN:
                    raise (failure if failure and error.reason == _SLOW_HOST else error) from None
                failure = error
        assert failure
        raise failure

    def _request(self, url: str, attempt: _Attempt, trusted: bool) -> Reply:
        """One request, no redirect followed. Errors name no more than a reason, so they cannot leak a key."""
        config = requests_hardened.Config(
            ip_filter_enable=not (trusted or self._allow_private),
            ip_filter_allow_loopback_ips=False,
            never_redirect=True,
            default_timeout=max(attempt.end - time.monotonic(), 0.001),
        )
        login = requests.utils.get_auth_from_url(url) if trusted else ()
        try:
            with (
                requests_hardened.Manager(config).get_session() as session,
                session.get(
                    url,
                    headers={"User-Agent": self.agent, **(attempt.headers if trusted else {})},
                    auth=login if any(login) else lambda request: request,  # any `auth` keeps .netrc out
                    hooks={"response": _close_redirect},
                    stream=True,
                ) as response,
            ):
                if response.status_code >= 300:
                    return Reply(response.status_code, response.headers)
                kind = Message()
                kind["Content-Type"] = response.headers.get("Content-Type", "text/html")
                if attempt.page and kind.get_content_type() not in _PAGE_TYPES:
                    raise FetchError("not HTML", lasting=True)
                body = self._read(response, attempt)
                return Reply(200, response.headers, body, kind.get_content_type(), kind.get_content_charset(""))
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise _explain(error) from None

    def _read(self, response: requests.Response, attempt: _Attempt) -> bytes:
        body = bytearray()
        while chunk := response.raw.read1(65_536, decode_content=True):
            body += chunk
            if len(body) > attempt.max_bytes:
                if attempt.truncate:
                    break
                raise FetchError("too large", lasting=True)
            if time.monotonic() > attempt.end or self._stopped.done():
                raise FetchError(_TIMED_OUT)
        return bytes(body)

    def _check_robots(self, url: str, end: float) -> None:
        origin = origin_of(url)
        with self._robots_locks.setdefault(origin, threading.Lock()):
            if origin not in self._robots:
                self._robots[origin] = self._read_robots(origin, end)
        rules = self._robots[origin]
        if isinstance(rules, FetchError):
            raise FetchError(rules.reason)
        if not rules.can_fetch(url, "webner"):
            raise FetchError("disallowed by robots.txt", lasting=True)

    def _read_robots(self, origin: str, end: float) -> Protego | FetchError:
        """As RFC 9309 says: without a robots.txt all is allowed, and with one that fails to load nothing is."""
        try:
            text = self._get(
                f"{origin}/robots.txt", _Attempt(self._deadline, ROBOTS_BYTES, truncate=True, end=end)
            ).body
        except FetchError as error:
            if error.reason == OUT_OF_TIME:
                raise
            if error.reason in (PRIVATE, UNREACHABLE, "bad certificate"):
                return error
            if error.reason == "HTTP 429" or not (error.lasting or error.reason.startswith("HTTP 4")):
                return FetchError("robots.txt unavailable")
            text = b""
        rules = Protego.parse(text.decode("utf-8-sig", "replace"))
        host = self.host(origin)
        host.delay = max(host.delay, rules.crawl_delay("webner") or 0)
        return rules


def host_of(url: str) -> str:
    """The host name, with its port unless that is a usual one."""
    try:
        parts = urlsplit(url)
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        raise FetchError("not a web address", lasting=True) from None
    if parts.scheme not in ("http", "https") or not parts.hostname or "\\" in parts.netloc:
        raise FetchError("not a web address", lasting=True)
    return (f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname) + port


def origin_of(url: str) -> str:
    host = host_of(url)
    return f"{urlsplit(url).scheme}://{host}"


def _close_redirect(response: requests.Response, **_: object) -> None:
    if response.is_redirect:  # or requests reads its whole body, however large
        response.close()


def _explain(error: Exception) -> FetchError:
    if isinstance(error, InvalidIPAddress):
        return FetchError(PRIVATE)
    if isinstance(error, requests.exceptions.SSLError):
        return FetchError("bad certificate")
    if isinstance(error, requests.Timeout | urllib3.exceptions.ReadTimeoutError):
        return FetchError(_TIMED_OUT)
    if isinstance(error, ValueError):
        return FetchError("not a web address", lasting=True)
    if isinstance(error, urllib3.exceptions.HTTPError) or any(
        isinstance(cause, urllib3.exceptions.ProtocolError) for cause in error.args
    ):
        return FetchError(_BROKEN)
    return FetchError(UNREACHABLE)
