"""The examples in the README and in the page on the method run as written."""

import shutil
import subprocess
import sys
from pathlib import Path

from places import DEMO
from test_tagging_docs import blocks

import webner


def test_the_readme(tmp_path, monkeypatch, encoder_cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setattr("webner.collect.cache.user_cache_path", lambda name: encoder_cache)
    Path("articles").mkdir()
    shutil.copy(DEMO / "articles.jsonl", "articles")
    Path("seeds.toml").write_text(*blocks("../README.md", "toml"))
    exec(*blocks("../README.md", "python"), {})
    subprocess.run(["sh", "-ec", *blocks("../README.md", "sh")], check=True)
    entities = webner.load("kb/food.db").tag("We had paella in Lisbon.")
    assert [(entity.text, entity.type) for entity in entities] == [("paella", "DISH"), ("Lisbon", "CITY")]


def test_the_method(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webner.collect.cache.user_cache_path", lambda name: tmp_path)
    for name in ("seeds.toml", "articles.jsonl"):
        shutil.copy(DEMO / name, name)
    exec(*blocks("method.md", "python"), {})
    assert "'PER'" in capsys.readouterr().out
