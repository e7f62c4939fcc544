import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import webner
from webner.cli import main

IN_OSLO = ("located_in", "Corvex", "Oslo", {})
BORN = ("born_on", "Helena Marsh", "1970-05-03", {})
CHOSEN = ("appointed", "Helena Marsh", "Corvex", {"post": "chief executive"})


@pytest.fixture(scope="module")
def finder(tagger):
    return webner.RelationFinder(tagger)


def run(*arguments, **options):
    return CliRunner().invoke(main, ["relations", *map(str, arguments)], **options)


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("She works for Corvex in Oslo.", IN_OSLO),
        ("Corvex, which is based in Oslo, grew.", IN_OSLO),
        ("Corvex is a software company headquartered in Oslo.", IN_OSLO),
        ("Corvex is a bank in Oslo.", IN_OSLO),
        ("We saw Corvex's headquarters in Oslo.", IN_OSLO),
        ("The Oslo-based firm Corvex grew.", IN_OSLO),
        ("Helena Marsh was born on 3 May 1970.", BORN),
        ("Helena Marsh was born in Oslo, Norway, on May 3, 1970.", BORN),
        ("Helena Marsh (born 3 May 1970) sings.", BORN),
        ("Helena Marsh (3 May 1970 – 1 June 2020) was a singer.", BORN),
        ("Born on 3 May 1970 in Oslo, Helena Marsh sings.", BORN),
        ("Helena Marsh was appointed as chief executive of Corvex.", CHOSEN),
        ("Helena Marsh, 45, has been named the new chief executive of Corvex.", CHOSEN),
        ("Helena Marsh was named Corvex's chief executive.", CHOSEN),
        ("Helena Marsh became chief executive of Corvex.", CHOSEN),
        ("Helena Marsh joins Corvex as chief executive.", CHOSEN),
        ("Corvex has appointed Helena Marsh as its new chief executive.", CHOSEN),
        ("They welcomed the appointment of Helena Marsh as chief executive of Corvex.", CHOSEN),
    ],
)
def test_common_wordings(finder, text, fact):
    (relation,) = finder.find(f"It rained. {text} It rained.")
    assert (relation[:4], relation.sentence) == (fact, text)


@pytest.mark.parametrize(
    "text",
    [
        "Corvex is not based in Oslo.",
        "They left Corvex. In Oslo it rained.",
        "Talks were held with Corvex in Oslo.",
        "Helena Marsh was not appointed chief executive of Corvex.",
        "Helena Marsh (1990–1995) led it.",
        "The son of Helena Marsh was born on 3 May 1970.",
        "",
    ],
)
def test_what_is_not_said_is_not_found(finder, text):
    assert finder.find(text) == []


def test_batches_change_nothing_and_the_tagger_is_left_alone(finder, tagger):
    texts = ["Corvex", "in Oslo", "", "Helena Marsh sings. Then Marsh was born in 1970."] * 600
    found = list(finder.find_many(texts))
    assert found == [finder.find(text) for text in texts[:4]] * 600
    assert [r[:3] + r[5:7] for own in found[:4] for r in own] == [("born_on", "Helena Marsh", "1970", 25, 47)]
    assert tagger.extension is None


def test_a_table_follows_its_files(trained, tmp_path):
    one, two, out = tmp_path / "one.txt", tmp_path / "two.jsonl", tmp_path / "facts.db"
    one.write_text("Corvex is based in Oslo.")
    two.write_text('{"id": 7, "text": "Meridian Bank is based in Oslo."}\nnot JSON\n')

    def rows():
        with closing(sqlite3.connect(out)) as db:
            return db.execute("SELECT subject, id FROM relations WHERE object = 'oslo' ORDER BY 1").fetchall()

    for _ in range(2):
        result = run(trained, one, two, "-o", out)
        assert (result.exit_code, "line 2" in result.stderr) == (1, True)
        assert rows() == [("Corvex", None), ("Meridian Bank", "7")]
    one.write_text("Corvex is based in Paris.")
    assert run(trained, one, "-o", out).exit_code == 0
    assert rows() == [("Meridian Bank", "7")]


def test_json_lines_and_one_array_hold_the_same_rows(trained):
    text = "Corvex is based in Oslo. Helena Marsh was born in 1970."
    lines = [json.loads(line) for line in run(trained, input=text).stdout.splitlines()]
    assert [row["relation"] for row in lines] == ["located_in", "born_on"]
    assert json.loads(run(trained, "--json", input=text).stdout) == sorted(lines, key=lambda row: -row["score"])


def test_other_data_is_never_overwritten(kb, tmp_path):
    source, mine = tmp_path / "a.txt", tmp_path / "mine.db"
    source.write_text("Corvex is based in Oslo.")
    with closing(sqlite3.connect(mine)) as db:
        db.execute("CREATE TABLE relations (x)")
    for target in (kb, source, mine):
        before, result = target.read_bytes(), run(kb, source, "-o", target)
        assert (result.exit_code, "--output" in result.stderr, target.read_bytes()) == (1, True, before)
