import threading

import pytest

import webner
from webner.errors import InputError
from webner.kb import sql

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def test_names_come_strongest_first_with_their_source(rows):
    names = rows("names")
    strengths = [(name["confidence"], name["count"]) for name in names]
    assert strengths == sorted(strengths, reverse=True)
    learned = [name for name in names if name["source"] == "learned"]
    assert len(learned) > 100
    assert all(name["name"] in name["line"] and name["url"].startswith("https://gazette.") for name in learned)
    assert rows("names", "--type", "per") == [name for name in names if name["type"] == "PER"]
    assert rows("names", "--limit", 3) == names[:3]
    assert [name["name"] for name in rows("names", "--search", "HÉLENA  mar")] == ["Helena Marsh"]


def test_a_piped_table_has_every_name(run, rows):
    assert len(run("names").stdout.splitlines()) == len(rows("names")) + 2


def test_ngrams(rows, run):
    found = rows("query", "ngram", "Berg")
    assert found[0]["type"] == "PER"
    assert sum(row["probability"] for row in found) == pytest.approx(1, abs=1e-3)
    assert rows("query", "ngram", " oslo ") == [{"type": "LOC", "probability": 1, "count": 1}]
    assert rows("query", "ngram", " slo ") == [] != rows("query", "ngram", "slo ")
    assert rows("query", "ngram", "zzzq") == []
    assert "3 to 7 characters" in run("query", "ngram", "a").stderr


def test_contexts_pool_the_six_positions(base, rows):
    each = [share for at in (-3, -2, -1, 1, 2, 3) for share in base.context("said", position=at)]
    best = rows("query", "context", "Said")[0]
    assert best["type"] == "PER"
    assert best["count"] == sum(share.count for share in each if share.type == "PER")
    assert best["probability"] == pytest.approx(best["count"] / sum(share.count for share in each), abs=1e-4)
    assert base.context("in", position=-1)[0].type == "LOC"
    assert base.context("1,999") == base.context("NUM") != []


def test_case_signatures(rows):
    assert [row["signature"] for row in rows("query", "case", "BANK")] in (["a", "Aa"], ["Aa", "a"])
    assert [row["signature"] for row in rows("query", "case", "Oslo")] == ["Aa"]
    assert rows("query", "case", "oslo")[0].keys() == {"signature", "count"}


def test_telling_contexts_and_similar_names(base):
    assert ("in", -1) in [context[:2] for context in base.telling("loc", limit=3)]
    assert base.similar("Helena Marsch")[0].name == "Helena Marsh"
    assert "Helena Marsh" not in [row.name for row in base.similar("helena marsh")]
    base.correct("Helena Marschall", "PER")
    base.reject("Helena Marsh")
    assert base.similar("Helena Marsch", limit=1)[0].name == "Helena Marschall"
    assert base.similar("") == base.similar("杭州") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["names", "--type", "CITY"], "Choose from: LOC, ORG, PER"),
        (["names", "--limit", "-1"], "0 or more"),
        (["query", "context", "in", "--position", "0"], "no position 0"),
        (["query", "case", "in", "--position", "1"], "only with context"),
        (["query", "sql", "SELEC 1"], "syntax error"),
        (["query", "sql", "SELECT * FROM absent"], "no such table"),
        (["query", "sql", "SELECT 1; SELECT 2"], "one statement"),
        (["query", "sql", "SELECT '\udcff'"], "failed"),
        (["query", "sql", "SELECT zeroblob(1000000000)"], "too big"),
    ],
)
def test_a_bad_look_up_is_explained(run, arguments, message):
    done = run(*arguments)
    assert done.exit_code and message in done.stderr


def test_sql(base, rows):
    assert rows("query", "sql", "SELECT type FROM types ORDER BY id LIMIT 1") == [{"type": "LOC"}]
    assert base.sql("SELECT ? AS a, 2 AS a", [1]) == [{"a": 1, "a:2": 2}]
    assert base.sql("PRAGMA table_info(types)")[0]["name"] == "id"
    assert base.sql("SELECT * FROM pragma_table_info('types')")[0]["name"] == "id"
    assert rows("query", "sql", "SELECT 9e999 AS a, x'00ff' AS b") == [{"a": None, "b": "00ff"}]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM names",
        "WITH x AS (SELECT 1) UPDATE names SET type = 'PER'",
        "DROP TABLE names",
        "UPDATE sqlite_master SET sql = ''",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA user_version = 9",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "SELECT load_extension('other')",
    ],
)
def test_sql_cannot_write(base, kb, statement, monkeypatch):
    monkeypatch.chdir(kb.parent)
    before = kb.read_bytes()
    with pytest.raises(InputError):
        base.sql(statement)
    assert kb.read_bytes() == before and list(kb.parent.iterdir()) == [kb]


def test_sql_is_bounded(base, monkeypatch):
    threads = set(threading.enumerate())
    with pytest.raises(InputError, match="stopped after 0.1 s"):
        base.sql(ENDLESS + "SELECT count(*) FROM n", timeout=0.1)
    for thread in set(threading.enumerate()) - threads:
        thread.join(20)
        assert not thread.is_alive()
    monkeypatch.setattr(sql, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="Add a LIMIT"):
        base.sql(ENDLESS + "SELECT * FROM n")


def test_info_scores_held_out_seeds_and_points_to_weak_ones(edit, rows, run):
    edit("""
        DELETE FROM held_out_seeds;
        INSERT INTO held_out_seeds VALUES
            ('Oslo', 'LOC', 'LOC', 0.9), ('Kenya', 'LOC', 'LOC', 0.4), ('Paris', 'LOC', 'PER', 0.2),
            ('Corvex', 'ORG', NULL, 0.1), ('Omar Haddad', 'PER', 'PER', 1.0)""")
    whole, *types = rows("info")
    assert [(row["type"], row["seeds"], row["precision"], row["recall"]) for row in types] == [
        ("PER", 10, 0.5, 1.0),
        ("LOC", 10, 1.0, 0.667),
        ("ORG", 10, None, 0.0),
    ]
    assert whole["confusions"][0] == {"type": "LOC", "taken_for": "PER", "seeds": 1}
    assert [seed["name"] for seed in whole["weak_seeds"]] == ["Corvex", "Paris", "Kenya"]
    assert sum(row["names"] for row in whole["confidences"]) == whole["summary"]["names_learned"]
    assert "taken for PER when held out" in run("info").stdout


def test_info_on_ambiguous_seeds_and_the_papers_method(kb, training, run):
    seeds = {"PER": ["Paris", "Helena Marsh", "Zzyqua Orr"], "LOC": ["Paris", "Oslo", "Said"]}
    webner.train(kb, **training | {"seeds": seeds}, method="paper")
    assert {seed.name: seed.problem.split()[0] for seed in webner.KnowledgeBase(kb).info().weak_seeds} == {
        "Paris": "listed",
        "Said": "never",
        "Zzyqua Orr": "never",
    }
    shown = run("info").stdout
    assert "ordinary lower-case word" in shown and "no estimate" in shown and "More seeds would help: LOC, PER" in shown
