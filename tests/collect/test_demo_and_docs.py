import os
import re
import subprocess
import sys
from pathlib import Path

import crawl
from demo_site import ARTICLES, SEEDS, answer
from loopback import serve
from stand_ins import site

import webner
from webner.collect.sources import Sources

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "sources.md").read_text(encoding="utf-8")


def test_the_demo_finds_names_that_its_site_does_not_hold(tmp_path):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "scripts")}
    command = [sys.executable, "-m", "demo_site", tmp_path / "demo.db"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert f"Pages kept: {len(ARTICLES)}" in done.stderr
    for kind, name in ("PER", "Nora Velde"), ("LOC", "Tallinn"), ("ORG", "Brightwater Energy"):
        assert re.search(f"{kind} +{name} +not a seed", done.stdout)
        assert not any(name in article["text"] for article in ARTICLES.values())


def test_the_crawl_script_trains_and_tags(tmp_path, monkeypatch, capsys, caplog):
    ending = "winds for many miles between farms and forests before it reaches the sea"
    pages = [
        {
            "pageid": number,
            "index": number,
            "title": river,
            "fullurl": f"/{river}",
            "revisions": [{"slots": {"main": {"content": f"The {river} flows through {city} and then {ending}."}}}],
        }
        for number, (river, city) in enumerate(zip(*(kind["names"] for kind in crawl.SEEDS.values()), strict=True))
    ]
    train = webner.train
    monkeypatch.setattr(webner, "train", lambda **options: train(**options, delay=0, cache=tmp_path))
    caplog.set_level("INFO", "webner")  # restored afterwards, whatever the script sets
    with site({"/api.php": {"batchcomplete": True, "query": {"pages": pages}}}) as server:
        arguments = [str(tmp_path / "kb.db"), "--no-encoder", "--search", f"mediawiki:{server.url}/api.php"]
        monkeypatch.setattr(sys, "argv", ["crawl.py", *arguments])
        crawl.main()
    assert "CITY\tWarsaw" in capsys.readouterr().out


def test_the_same_pages_give_the_same_tags_online_offline_and_from_a_corpus(tmp_path):
    options = {"seeds": SEEDS, "method": "paper", "cache": tmp_path}
    with serve(answer) as url:
        web = {"search": f"searxng:{url}", "allow_private": True, "delay": 0, **options}
        online = webner.train(tmp_path / "online.db", **web)
    offline = webner.train(tmp_path / "offline.db", offline=True, **web)
    local = webner.train(tmp_path / "local.db", corpus=SEEDS.with_name("articles.jsonl"), **options)
    text = "Nora Velde, who was born in Tallinn, now works for Brightwater Energy."
    assert online.tag(text) == offline.tag(text) != []
    assert [(e.text, e.type) for e in online.tag(text)] == [(e.text, e.type) for e in local.tag(text)]


def test_the_manuals_provider_trains_a_tagger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    [example] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(example, names := {})
    assert [entity.type for entity in names["tagger"].tag("Priya Raman flew to Oslo.")] == ["PER", "LOC"]


def test_the_manual_gives_the_real_defaults():
    for option in "max_pages", "max_minutes", "delay":
        assert re.search(rf"`--{option.replace('_', '-')} \w+` \| {getattr(Sources, option):,g} \|", MANUAL)
