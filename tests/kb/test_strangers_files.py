"""A knowledge base from a stranger gets a clear refusal, and nothing in it is run."""

import io
import random
import zipfile

import numpy as np
import pytest

import webner
from webner.errors import KnowledgeBaseError

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
TEXT = "Helena Marsh flew from Oslo to Zorbury."
COMMANDS = [
    ["tag"],
    ["explain", TEXT],
    ["info"],
    ["names"],
    ["review"],
    ["query", "ngram", "berg"],
    ["query", "context", "said"],
    ["query", "case", "the"],
    ["query", "telling", "PER"],
    ["query", "similar", "Helena"],
    ["query", "sql", "SELECT 1"],
    ["correct", "--list"],
    ["correct", "Oslo", "PER"],
    ["export", "--to", "jsonl"],
    ["export", "--to", "csv"],
    ["export", "--to", "slim"],
]


def assert_refused(kb, run, message, commands=(*COMMANDS, ["serve", "--port", "0"])):
    before = kb.read_bytes()
    with pytest.raises(KnowledgeBaseError, match=message):
        webner.load(kb)
    for command in commands:
        done = run(*command)
        assert done.exit_code == 1 and message in done.stderr, command
    assert kb.read_bytes() == before


def assert_no_crash(run):
    """Return how many commands refused."""
    results = [run(*command) for command in COMMANDS]
    for done in results:
        assert done.exception is None or (type(done.exception) is SystemExit and "Error: " in done.stderr), (
            done.exc_info
        )
    return sum(done.exit_code != 0 for done in results)


@pytest.mark.parametrize("size", [0, 50, 4096, 500_000, -4096, -1])
def test_a_truncated_file(kb, run, size):
    kb.write_bytes(kb.read_bytes()[:size])
    assert_refused(kb, run, "is damaged")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 99", "Upgrade webner"),
        ("PRAGMA user_version = -1", "did not write it"),
        ("PRAGMA application_id = 7", "did not write it"),
        ("DROP TABLE ngrams", "no table ngrams"),
        (f"DROP TABLE words; CREATE VIEW words AS {ENDLESS}", "no table words"),
        (f"CREATE VIEW RULES AS {ENDLESS}", "has been redefined"),
        ("DROP TABLE lines; CREATE TABLE lines (id TEXT, page_id BLOB, text INTEGER)", "lines has been redefined"),
        ("DROP TABLE pages; CREATE TABLE pages (id, title, url AS (hex(zeroblob(1e8))))", "pages has been redefined"),
        ("DROP TABLE corrections; CREATE TABLE corrections (name, type, created, folded)", "has been redefined"),
        (f"CREATE TRIGGER t AFTER INSERT ON corrections BEGIN {ENDLESS}; END", "will not run"),
        ("DROP TRIGGER names_insert; CREATE TRIGGER names_insert INSERT ON names BEGIN SELECT 1; END", "will not run"),
        ("CREATE INDEX i ON corrections (hex(zeroblob(1e8)))", "will not run"),
        ("DELETE FROM types", "from 1 to 1,000 types"),
        ("UPDATE types SET type = x'00' WHERE id = 0", "printable"),
        ("UPDATE types SET type = char(27) || '[2J' WHERE id = 0", "printable"),
    ],
)
def test_a_file_of_another_structure(kb, run, edit, change, message):
    edit(change)
    assert_refused(kb, run, message)


def test_a_stored_view_is_never_run_and_a_users_additions_may_stay(base, edit):
    before = base.names()
    edit(f"DROP VIEW known_names; CREATE VIEW known_names AS {ENDLESS}; CREATE VIEW mine AS {ENDLESS}")
    edit("CREATE TABLE notes (text); CREATE INDEX by_text ON lines (text); ANALYZE")
    assert sorted(base.names()) == sorted(before)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE names SET name = x'ff'",
        "UPDATE names SET confidence = 'high', count = x'00'",
        "UPDATE names SET confidence = -9e999",
        "UPDATE names SET name = CAST(x'ff' AS TEXT)",
        "UPDATE lines SET text = x'ff'",
        "UPDATE ngrams SET probability = 'a'",
        "UPDATE contexts SET count = 9223372036854775807",
        "UPDATE case_signatures SET count = 'many'",
        "UPDATE words SET usage = 'odd'",
        "UPDATE boundary_weights SET first = 'a'",
        "UPDATE type_weights SET weights = '[1]'",
        "UPDATE type_weights SET weights = '{}'",
        "UPDATE type_weights SET template = template || '?'",
        "UPDATE rounds SET names = 'a'",
        "UPDATE settings SET value = '{'",
        "UPDATE settings SET value = '7' WHERE key = 'summary'",
        "INSERT INTO settings VALUES ('rules', '1')",
        "INSERT INTO corrections VALUES (x'ff', NULL, '', '')",
        "UPDATE arrays SET data = 7",
    ],
)
def test_values_of_the_wrong_kind_are_refused_by_whatever_reads_them(run, edit, change):
    edit(change)
    assert assert_no_crash(run)


def packed(save=np.savez, **arrays):
    data = io.BytesIO()
    save(data, **arrays)
    return data.getvalue()


def declaring(shape, kind):
    header, data = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": kind, "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("version.npy", header.getvalue())
    return data.getvalue()


BAD_ARRAYS = {
    "cut short": lambda a: packed(**a)[:-100],
    "one missing": lambda a: packed(version=a["version"]),
    "too few rows": lambda a: packed(**a | {"type_weights": a["type_weights"][:-1]}),
    "too few columns": lambda a: packed(**a | {"name_weights": a["name_weights"][:, 1:]}),
    "a scalar": lambda a: packed(**a | {"word_keys": np.uint64(1)}),
    "not a number": lambda a: packed(**a | {"name_weights": a["name_weights"] * np.nan}),
    "another type": lambda a: packed(**a | {"usages": a["usages"] - 0.5}),
    "colliding keys": lambda a: packed(**a | {"beginnings": np.arange(500_000, dtype=np.uint64) << 32}),
    "a pickle": lambda a: packed(**a | {"levels": np.array([print], object)}),
    "compressed": lambda a: packed(np.savez_compressed, **a, bomb=np.zeros(10**6)),
    "a huge shape": lambda a: declaring((2**40,), "<u8"),
    "a huge shape of nothing": lambda a: declaring((2**60,), "|S0"),
}


@pytest.mark.parametrize("fault", BAD_ARRAYS)
def test_bad_arrays(kb, run, edit, fault):
    ((data,),) = edit("SELECT data FROM arrays WHERE name = ?", "compiled")
    edit("UPDATE arrays SET data = ? WHERE name = 'compiled'", BAD_ARRAYS[fault](dict(np.load(io.BytesIO(data)))))
    assert_refused(kb, run, "is damaged", [["tag"], ["explain", TEXT], ["serve", "--port", "0"]])


def test_random_damage_never_crashes_a_command(kb, run):
    whole, chance, refusals = kb.read_bytes(), random.Random(0), 0
    for _ in range(8):
        data = bytearray(whole)
        for _ in range(12):  # a page's first bytes hold its structure
            data[chance.randrange(0, len(data), 4096) + chance.randrange(24)] = chance.randrange(256)
        kb.write_bytes(data)
        refusals += assert_no_crash(run)
    assert refusals
