"""Sites and providers that the tests of collecting share."""

import time
from contextlib import contextmanager
from types import SimpleNamespace

from demo_site import ARTICLES, render
from loopback import serve

from webner.collect.collector import Collector
from webner.collect.page import Page, Query
from webner.collect.sources import Sources
from webner.workers import Pool

TEXTS = [article["text"] for article in ARTICLES.values()]


def article(number):
    return render(f"Story {number}", TEXTS[number])


@contextmanager
def site(routes=None, tls=None):
    """Serves article N at /N. `routes` maps other paths to a body or a function. Requests are logged in `.log`."""
    log = []

    def answer(request):
        request.time = time.monotonic()
        log.append(request)
        route = (routes or {}).get(request.route)
        if callable(route):
            route(request)
        elif route is not None:
            request.reply(route)
        elif request.route[1:].isdigit():
            request.reply(article(int(request.route[1:]) % len(TEXTS)))
        else:
            request.reply("", 404)

    with serve(answer, tls) as url:
        yield SimpleNamespace(url=url, log=log, paths=lambda: [request.route for request in log])


def in_turn(*answers):
    """A route that gives each answer once, and the last one ever after."""
    left = list(answers)
    return lambda request: (left.pop(0) if left[1:] else left[0])(request)


def reply(body="", status=200, **headers):
    return lambda request: request.reply(body, status, **headers)


class Listed:
    """A provider of one's own: the same addresses for every phrase, or a dict of them by phrase."""

    def __init__(self, urls, name="listed"):
        self.urls, self.name, self.asked = urls, name, []

    def search(self, query):
        self.asked.append(query.phrase)
        return [Page(url) for url in (self.urls[query.phrase] if isinstance(self.urls, dict) else self.urls)]


def collect(cache, *search, queries=("Oslo",), **options):
    """One round of searches. Gives the pages and the report."""
    assert search or options["corpus"], "a test must not reach the default providers"
    sources = Sources(search=search, cache=cache, **{"delay": 0, "allow_private": True, **options})
    with Collector(sources, Pool()) as collector:
        pages = list(collector.search(Query(q, limit=100) if isinstance(q, str) else q for q in queries))
    return pages, collector.report
