"""Each provider against its documented replies, on loopback."""

import logging
from urllib.parse import quote

import pytest
from ddgs.engines import ENGINES
from demo_site import ARTICLES, FOLDER
from loopback import HAS_MEDIAWIKI, mediawiki
from stand_ins import TEXTS, collect, in_turn, reply, site

from webner.collect.client import Client
from webner.collect.page import Query
from webner.collect.providers import make_providers
from webner.collect.providers.engines import Brave
from webner.collect.sources import Sources
from webner.errors import InputError, SourceError


def providers(*choices, **options):
    """Builds them; nothing is requested until one searches."""
    client = Client(None, False, 0, 10)
    return make_providers(Sources(search=choices, **options), client), client


def search(choice, limit=20):
    return list(providers(choice)[0][0].search(Query("Oslo", "a place: a city", limit)))


def wiki_page(number, **fields):
    return {"pageid": number, "title": f"T{number}", "index": number, **fields}


def content(text):
    return [{"slots": {"main": {"content": text}}}]


def test_the_defaults_need_no_key_and_say_what_a_contact_gains(caplog):
    with caplog.at_level(logging.INFO, "webner"):
        names = [provider.name for provider in providers(language="de")[0]]
    assert names == ["mediawiki:https://de.wikipedia.org/w/api.php", "duckduckgo"]
    assert "--contact" in caplog.text


@pytest.mark.parametrize("contact, per_minute", [(None, 10), ("me@example.org", 200)])
def test_all_of_wikimedia_shares_one_limit(contact, per_minute):
    (english, french), client = providers("wikipedia", "wikipedia:fr", contact=contact)
    host = client.host(english.url)
    assert host is client.host(french.url)
    host.started, host.ended = 0.0, 0.1
    assert 60 / per_minute < host.ready() < 60 / per_minute + 0.1
    host.ended = 2.0
    assert host.ready() == 7.0  # five seconds after a slow request


@pytest.mark.parametrize("choice", ["google", "wikipedia:a.b/c", "searxng", "mediawiki:wiki.example", "brave", 7])
def test_a_provider_that_cannot_be_used_is_refused(choice, monkeypatch):
    monkeypatch.delenv("BRAVE_API_KEY", raising=False)
    with pytest.raises(InputError):
        providers(choice)


def test_mediawiki_waits_out_lag_and_merges_continued_replies():
    lag = reply({"error": {"code": "maxlag"}}, MediaWiki_API_Error="maxlag", Retry_After="0")
    pages = [wiki_page(2, fullurl="/2", revisions=content("[[Oslo]] two")), wiki_page(1, fullurl="/1")]
    first = {"continue": {"rvcontinue": "1|9", "continue": "||info"}, "query": {"pages": pages}}
    rest = [wiki_page(2), wiki_page(1, revisions=content("'''Oslo''' one"))]
    second = {"batchcomplete": True, "continue": {"gsroffset": 50}, "query": {"pages": rest}}
    with site({"/api.php": in_turn(lag, reply(first), reply(second))}) as server:
        found = search(f"mediawiki:{server.url}/api.php")
    assert [(page.url, page.text) for page in found] == [
        (f"{server.url}/1", "Oslo one"),
        (f"{server.url}/2", "Oslo two"),
    ]
    assert server.paths() == ["/api.php"] * 3  # robots.txt is for pages
    assert {"gsrsearch": '"Oslo"', "gsrwhat": "text", "rvcontinue": "1|9"}.items() <= server.log[2].query.items()


@pytest.mark.parametrize(
    "kind, answer, cause",
    [
        ("mediawiki", reply({"error": {"code": "cirrussearch-too-busy-error", "info": "Busy"}}), "too-busy"),
        ("mediawiki", reply("<html>Log in</html>"), "not that of a MediaWiki"),
        ("mediawiki", reply({}), "not that of a MediaWiki"),
        ("mediawiki", reply("", 429, Retry_After="0"), "HTTP 429"),
        ("searxng", reply("", 403), "search.formats"),
        ("searxng", reply({"error": "bad"}, 400), "HTTP 400"),
        ("searxng", reply({"results": [], "unresponsive_engines": [["bing", "timeout"]]}), "did not respond"),
    ],
)
def test_a_failure_is_not_taken_for_no_hits(kind, answer, cause):
    with site({"/search": answer}) as server, pytest.raises(SourceError, match=cause):
        search(f"{kind}:{server.url}/search")


@pytest.mark.parametrize("kind, answer", [("mediawiki", {"batchcomplete": True}), ("searxng", {"results": []})])
def test_no_hits_is_not_a_failure(kind, answer):
    with site({"/search": reply(answer)}) as server:
        assert search(f"{kind}:{server.url}/search") == []


def test_searxng_pages_until_it_has_enough_and_keeps_its_login_out_of_its_name():
    def results(request):
        request.reply({"results": [{"url": f"https://a.example/{request.query['pageno']}/{n}"} for n in range(10)]})

    with site({"/search": results}) as server:
        choice = f"searxng:{server.url.replace('//', '//me:secret@')}/"
        assert len(search(choice)) == 20
    assert [request.query for request in server.log] == [
        {"q": '"Oslo" place', "format": "json", "pageno": n} for n in "12"
    ]
    assert server.log[0].headers["Authorization"] and "secret" not in providers(choice)[0][0].name


def test_brave_pages_retries_and_shows_its_key_to_no_one_else(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("BRAVE_API_KEY", "key-0123456789")
    caplog.set_level(logging.DEBUG)
    with site({"/moved": reply({"query": {"more_results_available": False}})}) as pages:
        hits = {"query": {"more_results_available": True}, "web": {"results": [{"url": f"{pages.url}/0"}]}}
        answers = reply("", 429, Retry_After="0"), reply(hits), reply("", 302, Location=f"{pages.url}/moved")
        with site({"/search": in_turn(*answers)}) as api:
            monkeypatch.setattr(Brave, "url", f"{api.url}/search")
            found, _ = collect(tmp_path, "brave")
    assert [page.text for page in found] == TEXTS[:1]
    assert [(r.query["offset"], r.query["spellcheck"]) for r in api.log] == [("0", "false")] * 2 + [("1", "false")]
    assert {request.headers["X-Subscription-Token"] for request in api.log} == {"key-0123456789"}
    assert {request.headers["X-Subscription-Token"] for request in pages.log} == {None}
    assert "key-01" not in caplog.text and not any(b"key-01" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.fixture
def duckduckgo(monkeypatch):
    def ask(answer):
        with site({"/html/": answer}) as server:
            monkeypatch.setattr(ENGINES["text"]["duckduckgo"], "search_url", f"{server.url}/html/")
            urls = [page.url for page in search("duckduckgo")]
        assert [request.query["q"] for request in server.log] == ['"Oslo" place']
        return urls

    return ask


def results_page(*links):
    hit = '<div class="links_main result__body"><h2><a href="{0}">T</a></h2><a href="{0}">Text</a></div>'
    return f'<html><body><div id="links">{"".join(map(hit.format, links))}</div></body></html>'


def test_duckduckgo_gives_addresses_unaltered_and_no_adverts(duckduckgo):
    odd = "https://a.example/a%20b?x=1%262"
    links = (
        f"//duckduckgo.com/l/?uddg={quote(odd, safe='')}&rut=1",
        "https://duckduckgo.com/y.js?ad=1",
        "https://b.example/",
    )
    assert duckduckgo(results_page(*links)) == [odd, "https://b.example/"]
    assert duckduckgo(results_page()) == []


@pytest.mark.parametrize(
    "answer",
    [
        reply("", 202),
        reply("", 403),
        reply(""),
        reply('<div class="modal__body"><form id="challenge-form"></form></div>'),
    ],
)
def test_duckduckgo_blocks_are_failures(duckduckgo, answer):
    with pytest.raises(SourceError, match="blocked"):
        duckduckgo(answer)


@pytest.mark.skipif(not HAS_MEDIAWIKI, reason="needs Debian's MediaWiki: run .ci/install-mediawiki")
def test_a_real_mediawiki_gives_the_pages_that_a_corpus_does(tmp_path):
    notes = [{"title": f"Note {n}", "text": f"Zzyqua note {n}.\n== Later ==\nMore."} for n in range(55)]
    queries = ["Oslo", "Helena Marsh", "Meridian Bank", "Nowhere At All"]
    with mediawiki([*ARTICLES.values(), *notes]) as api:
        wiki, _ = collect(tmp_path, f"mediawiki:{api}", queries=queries, allow_private=False)
        paged, _ = collect(tmp_path, f"mediawiki:{api}", queries=["Zzyqua"])
    corpus, _ = collect(tmp_path, corpus=[FOLDER / "articles.jsonl"], queries=queries)
    assert len(wiki) > 10
    assert {(page.title, page.text) for page in wiki} == {(page.title, page.text) for page in corpus}
    assert {page.text for page in paged} == {f"Zzyqua note {n}.\nMore." for n in range(55)}
