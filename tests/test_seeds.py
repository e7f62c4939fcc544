import re
from itertools import combinations
from pathlib import Path

import pytest

from webner import seeds
from webner.errors import InputError
from webner.seeds import read_seeds

ROOT = Path(__file__).parent.parent
NAMES = {"LOC": ("São Paulo", "Washington, D.C."), "PER": ("Ada Lovelace", "Émile Zola")}
TABLE = 'name,type\nAda Lovelace,PER\nÉmile Zola,PER\nSão Paulo,LOC\n"Washington, D.C.",LOC\n'
TOML = 'PER = ["Émile Zola", "Ada Lovelace"]\n[LOC]\nnames = ["Washington, D.C.", "São Paulo"]\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.toml", TOML.encode()),
        ("s.toml", TOML.replace("\n", "\r\n").encode("utf-8-sig")),
        ("s.toml", TOML.replace("ã", "a\u0303").replace("Ada L", " Ada\xa0 L").encode()),
        ("s.csv", TABLE.encode()),
        ("s.CSV", TABLE.replace("\n", "\r").encode()),
        ("s.csv", TABLE.removeprefix("name,type\n").encode()),
        ("s.csv", ("My seeds\n\n" + TABLE.replace("name,type", "Name, Type") + ",\n\n").encode("utf-8-sig")),
        ("s.csv", (TABLE + TABLE.replace("PER", "per")).encode()),
        ("s.txt", re.sub(",(?! )", "\t", TABLE).encode("utf-16")),
        ("s.csv", "type;name;note\nPER;Ada Lovelace;x\nPER;Émile Zola\nLOC;São Paulo\nLOC;Washington, D.C.".encode()),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_seeds(tmp_path / name).names == NAMES


def test_a_folder(tmp_path):
    for kind, names in NAMES.items():
        (tmp_path / f"{kind}.txt").write_text("\n\n".join(names), encoding="utf-8")
    (tmp_path / "._PER.txt").write_bytes(b"\0\5")
    assert read_seeds(tmp_path).names == NAMES


def test_order_never_matters():
    one = read_seeds({"B": {"names": ["y", "x"], "description": "b"}, "A": ["q", "p", "q"]})
    assert list(one.names.items()) == [("A", ("p", "q")), ("B", ("x", "y"))]
    assert list(one.descriptions.items()) == [("A", ""), ("B", "b")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.toml", "", "no names"),
        ("s.toml", 'PER = ["Ada"', "not valid TOML"),
        ("s.toml", "PER = " + "[" * 5000, "not valid TOML"),
        ("s.toml", 'PER = "Ada"', "type PER has no list"),
        ("s.toml", "PER = []", "type PER has no names"),
        ("s.toml", "WORK = [1984]", "1984, which is not text"),
        ("s.toml", '[PER]\nname = ["Ada"]', "unknown key 'name'"),
        ("s.toml", f'PER = ["{"Ada " * 60}"]', "over 200 characters"),
        ("s.csv", "name,type\nAda,PER\nWashington, D.C.,LOC", "line 3"),
        ("s.csv", "name,type\nAda,\n", "line 2"),
        ("s.csv", 'name,type\n"Ada,PER\nOslo,LOC', "not valid CSV"),
        ("s.csv", "PER,Ada\nPER,Alan\nLOC,Oslo", "Start it with the line"),
        ("s.csv", "entity,label\nAda,PER\nAlan,PER", "Start it with the line"),
        ("s.csv", "name,type\n" + "".join(f"a,T{n}\n" for n in range(201)), "201 types"),
        ("s.csv", TABLE, "line 3: not UTF-8"),
        ("s.xlsx", "PK", "Save them as TOML"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="cp1252")
    with pytest.raises(InputError, match=message):
        read_seeds(tmp_path / name)


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no seed file"):
        read_seeds(tmp_path / "none.toml")
    with pytest.raises(InputError, match="no TYPE.txt"):
        read_seeds(tmp_path)
    monkeypatch.setattr(seeds, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_seeds(ROOT / "seeds" / "general.toml")


def test_the_manuals_examples_agree(tmp_path):
    page = (ROOT / "docs" / "seeds.md").read_text(encoding="utf-8")
    for kind in ("toml", "csv"):
        (tmp_path / f"s.{kind}").write_text(re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1])
    assert read_seeds(tmp_path / "s.toml") == read_seeds(tmp_path / "s.csv")


@pytest.mark.parametrize("path", sorted((ROOT / "seeds").glob("*.toml")), ids=lambda path: path.name)
def test_ready_lists_have_enough_names_and_descriptions(path):
    ready = read_seeds(path)
    assert min(map(len, ready.names.values())) >= 7
    assert all(ready.descriptions.values())


def test_general_lists_share_no_name():
    lists = [set().union(*read_seeds(path).names.values()) for path in (ROOT / "seeds").glob("general*.toml")]
    assert [one & other for one, other in combinations(lists, 2)] == [set()] * 3


@pytest.mark.parametrize("blank", ["\u200b", "\ufeff ", "\xad", "\x1a", "\ufe0f"])
def test_a_name_of_invisible_characters_is_a_blank(blank):
    assert read_seeds({"LOC": ["Oslo", blank]}).names == {"LOC": ("Oslo",)}
    with pytest.raises(InputError, match="type LOC has no names"):
        read_seeds({"LOC": [blank]})
