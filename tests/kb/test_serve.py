import shutil
import socket
import subprocess
import sys

import loopback
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from webner.view.app import MAX_BYTES, create_app

TEXT = "🎉 On Monday, Helena Marsh flew <img src=x> to Oslo."
OSLO = {"name": "Oslo", "type": "ORG"}


@pytest.fixture
def client(base):
    return create_app(base).test_client()


def test_tagging(client, tagger):
    assert client.post("/api/tag", json={"text": TEXT}).json == {"entities": [e._asdict() for e in tagger.tag(TEXT)]}
    assert client.post("/api/tag", data='{"text": "\\ud800 in Oslo"}').json["entities"][0]["start"] == 5
    large = client.post("/api/tag", json={"text": "a" * MAX_BYTES})
    assert large.status_code == 413 and "at most 5 MB" in large.json["error"]


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"text": 1}', b"\xff", b"[" * 100_000], ids=range(6))
def test_a_bad_request(client, body):
    reply = client.post("/api/tag", data=body)
    assert reply.status_code == 400 and '"text"' in reply.json["error"]


@pytest.mark.parametrize(
    "request_",
    [
        {"json": OSLO, "headers": {"Origin": "http://localhost:9999"}},
        {"json": OSLO, "headers": {"Origin": "null"}},
        {"json": OSLO, "headers": {"Host": "other.example", "Origin": "http://other.example"}},
        {"json": OSLO, "environ_base": {"REMOTE_ADDR": "192.0.2.1"}},
        {"data": '{"name": "Oslo", "type": "ORG"}', "content_type": "text/plain"},
        {"json": {"name": "Oslo"}},
        {"json": {"name": "Oslo", "type": "CITY"}},
    ],
)
def test_who_cannot_correct(client, base, request_):
    assert client.post("/api/corrections", **request_).status_code in (400, 403, 415)
    assert base.corrections() == []
    assert client.post("/api/corrections", json=OSLO).json["type"] == "ORG"


def test_another_sites_name_reads_nothing(client):
    assert client.get("/api/names", headers={"Host": "other.example"}).status_code == 403
    assert client.get("/api/names", headers={"Host": "[::1]:8765"}).status_code == 200


def test_a_file_that_vanishes_and_a_port_in_use(client, run, kb):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in run("serve", "--port", taken.getsockname()[1]).stderr
    kb.unlink()
    reply = client.post("/api/tag", json={"text": TEXT})
    assert reply.status_code == 503 and "no knowledge base" in reply.json["error"]


@pytest.fixture
def address(kb):
    command = [sys.executable, "-m", "webner", "serve", kb, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(word for word in server.stdout.readline().split() if word.startswith("http://127.0.0.1:"))
        finally:
            server.terminate()


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; .ci/install-chromium installs it")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=chromium).new_page()


def test_the_page_in_chromium(page, address, base, edit):
    edit("UPDATE lines SET text = '<img src=x>' || text; UPDATE pages SET url = 'javascript:alert(1)'")
    requested, faults = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    page.goto(address)
    expect(page.locator("#explanation")).to_contain_text("Click an entity")
    page.fill("#text", TEXT)
    expect(page.locator("#tagged mark")).to_have_text(["Helena Marsh", "Oslo"])
    assert page.text_content("#tagged") == TEXT
    page.locator("#tagged span").first.click()
    expect(page.locator("#explanation")).to_contain_text("a date fragment")
    page.click("#tagged mark:has-text('Oslo')")
    expect(page.locator("#explanation")).to_contain_text("Known as LOC: seed")
    expect(page.locator("#explanation")).to_contain_text(f"{base.explain(TEXT)[-1].total:.2f}")
    page.select_option("#explanation select", "ORG")
    expect(page.locator("#tagged mark[data-type=ORG]")).to_have_text("Oslo")

    page.click("nav >> text=Names")
    expect(page.locator("#name-rows tbody tr")).to_have_count(50)
    page.click("#next")
    expect(page.locator("#name-rows td").first).to_have_text(base.names()[50].name)
    page.fill("#search", "helena m")
    expect(page.locator("#name-rows tbody tr")).to_have_count(1)
    assert page.locator("img, #name-rows a").count() == 0

    questions = base.questions()
    page.click("nav >> text=Review")
    expect(page.locator("#question h2")).to_have_text(questions[0].name)
    for key in "Enter", "3", "s", "x", "1", "u":
        page.keyboard.press(key)
    page.keyboard.press("2")
    expect(page.locator("#corrections tbody tr").first).to_contain_text(f"{questions[4].name}ORG")
    answers = zip((0, 1, 3, 4), (questions[0].type, "PER", None, "ORG"), strict=True)
    assert [row[:2] for row in base.corrections()[::-1][1:]] == [(questions[at].name, kind) for at, kind in answers]
    page.click("#corrections tr:has-text('Oslo') button")
    expect(page.locator("#corrections h2")).to_have_text("Corrections: 4")

    page.click("nav >> text=Quality")
    expect(page.locator("svg[aria-label=Growth] polyline")).to_have_count(3)
    expect(page.locator("svg.share")).to_have_count(6)
    assert faults == [] and all(url.startswith(address) for url in requested)

    with loopback.serve(lambda request: request.reply("<p>Another site")) as other:
        page.goto(other)
        attempts = """async (url) => {
            const request = {method: "POST", body: '{"name": "Oslo", "type": "PER"}'};
            await fetch(url, {...request, mode: "no-cors"}).catch(() => {});
            await fetch(url, {...request, headers: {"Content-Type": "application/json"}}).catch(() => {});
        }"""
        page.evaluate(attempts, f"{address}api/corrections")
    assert requested[-1] == f"{address}api/corrections" and len(base.corrections()) == 4
    assert requests.post(f"{address}api/corrections", json=OSLO).ok and len(base.corrections()) == 5
