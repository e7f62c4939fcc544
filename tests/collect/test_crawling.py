import json
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from demo_site import SEEDS, answer, render
from loopback import serve
from stand_ins import TEXTS, Listed, article, collect, in_turn, reply, site

import webner
from webner.collect.collector import Collector
from webner.collect.page import Query
from webner.collect.sources import Sources
from webner.errors import SourceError
from webner.workers import Pool

GERMAN = (
    "Die Fähre verließ den Hafen am Mittag, und niemand an Bord wusste, wo sie am Abend anlegen würde. "
    "Erst nach vielen Stunden sahen die Reisenden die Lichter einer kleinen Stadt."
)


class Blocked:
    name, asked = "blocked", 0

    def search(self, query):
        self.asked += 1
        raise SourceError("blocked with HTTP 202")


def test_a_second_run_fetches_only_what_is_new(tmp_path):
    with site({"/flaky": in_turn(*[reply("", 500)] * 3, reply(article(5)))}) as server:
        paths = {"Oslo": ["0", "1", "gone", "flaky"], "Lima": ["1#top", "2"]}
        provider = Listed({phrase: [f"{server.url}/{path}" for path in paths[phrase]] for phrase in paths})
        collect(tmp_path, provider)
        server.log.clear()
        pages, report = collect(tmp_path, provider, queries=["Oslo", "Lima"])
    assert (provider.asked, server.paths()) == (["Oslo", "Lima"], ["/robots.txt", "/flaky", "/2"])
    assert ([page.text for page in pages], report.dropped) == ([TEXTS[n] for n in (0, 1, 5, 2)], {"HTTP 404": 1})


def test_offline_uses_the_cache_alone(tmp_path):
    with site() as server:
        provider = Listed([f"{server.url}/0"])
        with pytest.raises(SourceError, match="without --offline"):
            collect(tmp_path, provider, offline=True)
        online, _ = collect(tmp_path, provider)
        server.log.clear()
        offline, report = collect(tmp_path, provider, queries=["Oslo", "Lima"], offline=True)
    assert (offline, provider.asked, server.log) == (online, ["Oslo"], [])
    assert "1 of its searches unanswered" in report.notes[0]


def test_refresh_asks_again_and_keeps_the_old_copy_if_that_fails(tmp_path):
    with site({"/a": in_turn(reply(article(0)), reply(article(1)), reply("", 500))}) as server:
        provider = Listed([f"{server.url}/a"])
        texts = [collect(tmp_path, provider, refresh=refresh)[0][0].text for refresh in (False, False, True, True)]
    assert (texts, len(provider.asked)) == ([TEXTS[0], TEXTS[0], TEXTS[1], TEXTS[1]], 3)


def test_a_blocked_provider_is_left_reported_and_asked_again_next_time(tmp_path):
    blocked = Blocked()
    with site() as server:
        for run in 1, 2:
            pages, report = collect(tmp_path, blocked, Listed([f"{server.url}/0"]), queries="abcde")
            assert (len(pages), blocked.asked) == (1, 3 * run)
            assert "blocked left 5 of its searches unanswered (blocked with HTTP 202)" in report.notes[0]
    with pytest.raises(SourceError, match="blocked with HTTP 202"):
        collect(tmp_path, blocked)


def test_the_page_budget_is_shared_between_queries(tmp_path):
    with site() as server:
        provider = Listed(
            {phrase: [f"{server.url}/{at + n}" for n in range(9)] for phrase, at in [("a", 0), ("b", 10)]}
        )
        pages, report = collect(tmp_path, provider, queries="ab", max_pages=4)
    assert [page.text for page in pages] == [TEXTS[n] for n in (0, 1, 10, 11)]
    assert len(server.log) == 5 and "--max-pages" in report.notes[0]


def test_the_time_budget_ends_the_crawl_with_what_it_has(tmp_path):
    release = threading.Event()
    with site({"/stuck": lambda request: release.wait(60)}) as server:
        provider = Listed([f"{server.url}/{path}" for path in ("0", "stuck", "1")])
        pages, report = collect(tmp_path, provider, max_minutes=2 / 60)
        release.set()
    assert (len(pages), report.dropped) == (1, {"time budget spent": 2})
    assert "--max-minutes" in report.notes[0]


def test_one_site_gives_only_so_many_pages(tmp_path):
    with site() as server:
        _, report = collect(tmp_path, Listed([f"{server.url}/{n}" for n in range(60)]))
    assert (len(server.log), report.dropped["site cap reached"]) == (51, 10)


@pytest.mark.parametrize("language, kept", [(None, TEXTS[:2]), ("de", [GERMAN])])
def test_pages_in_another_language_are_dropped(tmp_path, language, kept):
    with site({"/de": render("Fähre", GERMAN)}) as server:
        pages, report = collect(tmp_path, Listed([f"{server.url}/{p}" for p in ("de", 0, 1)]), language=language)
    assert ([page.text for page in pages], report.dropped) == (kept, {"another language": 3 - len(kept)})


def test_a_stored_search_serves_a_smaller_limit_but_not_a_larger(tmp_path):
    with site() as server:
        provider = Listed([f"{server.url}/{n}" for n in range(5)])
        counts = [len(collect(tmp_path, provider, queries=[Query("a", limit=n)])[0]) for n in (3, 2, 4)]
    assert (counts, len(provider.asked)) == ([3, 2, 4], 2)


def test_a_rationed_provider_is_asked_for_all_seeds_but_few_later_names(tmp_path):
    def asked(seeds, rationed):
        provider = Listed([], f"{seeds} {rationed}")
        provider.rationed = rationed
        with Collector(Sources([provider], cache=tmp_path), Pool()) as collector:
            for turn, count in enumerate([seeds, 120, 120]):
                list(collector.search(Query(f"name {turn} {n}") for n in range(count)))
        return len(provider.asked)

    assert (asked(40, True), asked(170, True), asked(40, False)) == (70, 170, 280)


def test_two_runs_can_share_a_cache(tmp_path):
    with site() as server, ThreadPoolExecutor(2) as threads:
        provider = Listed([f"{server.url}/{n}" for n in range(20)])
        first, second = threads.map(lambda _: collect(tmp_path, provider)[0], range(2))
    assert first == second and len(first) == 20


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_training_resumes_and_spares_the_old_model(tmp_path, how):
    kb, requests, reached, release = tmp_path / "kb.db", [], threading.Event(), threading.Event()
    (tmp_path / "old.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in TEXTS[:10]))
    webner.train(kb, seeds=SEEDS, corpus=tmp_path / "old.jsonl", method="paper", cache=tmp_path)
    old = kb.read_bytes()

    def stalling(request):
        if not release.is_set() and len(requests) >= 40:
            reached.set()
            release.wait(60)
        else:
            requests.append(request.path)
            answer(request)

    with serve(stalling) as url:
        options = f"--search searxng:{url} --allow-private --delay 0 --method paper --cache".split()
        command = [sys.executable, "-m", "webner", "train", kb, "--seeds", SEEDS, *options, tmp_path]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
            assert reached.wait(60)
            run.send_signal(how)
            assert b"Traceback" not in run.communicate(timeout=20)[1]
        assert run.returncode and kb.read_bytes() == old
        release.set()
        webner.train(
            kb, seeds=SEEDS, search=f"searxng:{url}", allow_private=True, delay=0, method="paper", cache=tmp_path
        )
    repeated = [path for path, count in Counter(requests).items() if count > 1 and path != "/robots.txt"]
    assert len(repeated) <= 1 and len(requests) > 100  # only the search that was halfway through its result pages
    assert kb.read_bytes() != old
