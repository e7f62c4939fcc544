"""A knowledge base of each released format opens whole, and tags as it did."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import webner
from webner.kb import schema

FOLDER = Path(__file__).parent / "formats"


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_it_opens_whole(version, compiled, tmp_path):
    path, expected = tmp_path / "old.db", json.loads((FOLDER / f"{version}.json").read_bytes())
    path.write_bytes(lzma.decompress((FOLDER / f"{version}.db.xz").read_bytes()))
    if not compiled:  # the readable rows alone are the model
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("DELETE FROM arrays WHERE name = 'compiled'")
    base = webner.KnowledgeBase(path)
    assert {table: base.sql(f"SELECT count(*) n FROM {table}")[0]["n"] for table in expected["rows"]} == expected[
        "rows"
    ]
    found = webner.load(path).tag(expected["text"])
    assert [[entity.text, entity.type] for entity in found] == [entity[:2] for entity in expected["entities"]]
    assert [entity.score for entity in found] == pytest.approx([entity[2] for entity in expected["entities"]], abs=0.01)
    assert len(base.corrections()) == 2
