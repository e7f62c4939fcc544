import gzip
import socket
import ssl
import threading
import time
from contextlib import ExitStack
from itertools import pairwise

import pytest
import trustme
from stand_ins import TEXTS, Listed, article, collect, in_turn, reply, site

from webner.collect.client import Client, FetchError
from webner.collect.fetch import fetch_page
from webner.errors import SourceError

BOMB = gzip.compress(b" " * 30_000_000, 1)


def client(delay=0, deadline=10, allow_private=True):
    return Client("me@example.org", allow_private, delay, deadline)


def reason(url, **options):
    with pytest.raises(FetchError) as error:
        client(**options).page(url)
    return error.value.reason


def drip(start):
    def answer(request):
        request.wfile.write(start)
        for _ in range(600):
            request.wfile.write(b"x")
            time.sleep(0.05)

    return answer


def gaps(server):
    return [later.time - earlier.time for earlier, later in pairwise(server.log)]


def test_a_misbehaving_site_is_reported_by_reason(tmp_path):
    failing = {
        "/gone": (reply("", 404), "HTTP 404"),
        "/broken": (reply("", 500), "HTTP 500"),
        "/busy": (reply("", 429, Retry_After="soon"), "HTTP 429"),
        "/secret": (reply(article(40)), "disallowed by robots.txt"),
        "/to-secret": (reply("", 302, Location="/secret"), "disallowed by robots.txt"),
        "/loop": (reply("", 302, Location="/loop"), "too many redirects"),
        "/to-file": (reply("", 302, Location="ftp://127.0.0.1/x"), "not a web address"),
        "/bomb": (reply(BOMB, Content_Encoding="gzip"), "too large"),
        "/slow-body": (drip(b"HTTP/1.0 200 OK\r\n\r\n"), "timed out"),
        "/slow-head": (drip(b"HTTP/1.0 200 OK\r\nX-Slow: "), "timed out"),
        "/hang-up": (lambda request: None, "connection broken"),
        "/cut": (reply("<p>Half", Content_Length="999"), "connection broken"),
        "/report.pdf": (reply("%PDF", Content_Type="application/pdf"), "not HTML"),
        "/blank": (reply("<html><body></body></html>"), "no main text"),
        "/copy": (reply(article(0)), "duplicate"),
    }
    routes = {"/robots.txt": "\ufeffUser-agent: *\nDisallow: /secret", **{k: v[0] for k, v in failing.items()}}
    with site(routes) as server:
        urls = [f"{server.url}{path}" for path in (*(f"/{n}" for n in range(35)), *failing)]
        pages, report = collect(tmp_path, Listed(urls), deadline=1.5)
    assert [page.text for page in pages] == TEXTS[:35]
    assert sorted(report.dropped.elements()) == sorted(why for _, why in failing.values())
    assert "/secret" not in server.paths() and server.paths().count("/robots.txt") == 1


@pytest.mark.parametrize("delay, robots", [(0.15, ""), (0.01, "User-agent: webner\nCrawl-delay: 0.15")])
def test_requests_to_one_host_keep_their_distance(tmp_path, delay, robots):
    with site({"/robots.txt": robots}) as server:
        collect(tmp_path, Listed([f"{server.url}/{n}" for n in range(3)]), delay=delay)
    assert len(server.log) == 4 and min(gaps(server)) >= 0.15


def test_hosts_are_served_at_the_same_time(tmp_path):
    together = threading.Barrier(5, timeout=10)
    with ExitStack() as stack:
        meet = {"/robots.txt": lambda request: (together.wait(), request.reply(""))}
        servers = [stack.enter_context(site(meet)) for _ in range(5)]
        pages, _ = collect(tmp_path, Listed([f"{server.url}/{n}" for n, server in enumerate(servers)]))
    assert [page.text for page in pages] == TEXTS[:5]


def test_retry_after_is_obeyed():
    with site({"/a": in_turn(reply("", 503, Retry_After="1"), reply("ok"))}) as server:
        assert client().page(f"{server.url}/a").body == b"ok"
    assert gaps(server)[-1] >= 1


def test_a_host_that_asks_for_an_hour_is_left_alone(tmp_path):
    with site({"/a": reply("", 429, Retry_After="3600")}) as server:
        _, report = collect(tmp_path, Listed([f"{server.url}/{path}" for path in ("0", "a", "1", "2")]))
    assert server.paths() == ["/robots.txt", "/0", "/a"]
    assert report.dropped == {"HTTP 429": 1, "host asks for too long a wait": 2}


def test_a_host_that_keeps_refusing_is_left_alone(tmp_path):
    with site({"/a": reply("", 503)}) as server:
        _, report = collect(tmp_path, Listed([f"{server.url}/0", *(f"{server.url}/a?{n}" for n in range(8))]))
    assert report.dropped == {"HTTP 503": 5, "host keeps failing": 3}


def test_a_failing_robots_file_forbids_all_and_a_refused_one_nothing():
    with site({"/robots.txt": reply("", 500)}) as server:
        assert reason(f"{server.url}/0") == "robots.txt unavailable"
    assert "/0" not in server.paths()
    with site({"/robots.txt": reply("", 403)}) as server:
        assert client().page(f"{server.url}/0").status == 200


def test_the_body_of_a_redirect_is_not_read():
    with site({"/a": drip(b"HTTP/1.0 302 Found\r\nLocation: /0\r\n\r\n")}) as server:
        assert client(deadline=5).page(f"{server.url}/a").body == article(0).encode()


def test_the_agent_is_honest_and_no_login_is_sent(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with site({"/a": reply("", 302, Location="/0")}) as server:
        client().page(f"{server.url}/a")
    assert [request.headers["Authorization"] for request in server.log] == [None] * 3
    assert server.log[-1].headers["User-Agent"].startswith("webner/")
    assert "(me@example.org) requests/" in server.log[-1].headers["User-Agent"]


def test_certificates_are_checked(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with site(tls=tls) as server:
        assert reason(f"{server.url}/0") == "bad certificate"
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        assert client().page(f"{server.url}/0").status == 200


def test_a_closed_port_is_unreachable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert reason(f"http://127.0.0.1:{closed.getsockname()[1]}/") == "unreachable"


def test_a_private_result_is_refused_even_once_cached(tmp_path):
    with site() as server:
        provider = Listed([f"{server.url}/0", server.url.replace("127.0.0.1", "localhost") + "/1"])
        for _ in "before", "after":
            server.log.clear()
            with pytest.raises(SourceError, match=r"private address: 2.*--allow-private"):
                collect(tmp_path, provider, allow_private=False)
            assert server.log == []
            assert len(collect(tmp_path, provider)[0]) == 2


def test_a_typed_address_is_trusted_but_not_where_it_redirects():
    with site() as other:
        routes = {"/here": reply("", 301, Location="/0"), "/away": reply("", 302, Location=f"{other.url}/1")}
        with site(routes) as server:
            page = fetch_page(f"{server.url}/here")
            assert (page.title, page.text) == ("Story 0", TEXTS[0])
            with pytest.raises(SourceError, match="--allow-private"):
                fetch_page(f"{server.url}/away")
    assert other.log == []
