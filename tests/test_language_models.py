import json
import random
import socket
import sqlite3
from contextlib import closing

import fund_trading
import numpy as np
import pytest

import webner
from webner.errors import KnowledgeBaseError
from webner.tag.automaton import EDGE

LISTS = {
    "AMOUNT": ["two hundred dollars", "forty dollars", "three thousand dollars", "250 dollars"],
    "FUND": ["growth fund", "growth index fund", "bond index", "growth and income fund"],
    "NUMBER": ["seven", "six hundred", "forty two"],
}


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


@pytest.fixture
def uniform(tmp_path, monkeypatch):
    for owner, name in (socket.socket, "connect"), (socket, "getaddrinfo"):
        monkeypatch.setattr(owner, name, lambda *arguments: pytest.fail("the network was used"))
    return webner.train(tmp_path / "funds.db", seeds=LISTS, method="lm", cache=tmp_path / "cache")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("move six hundred dollars now", [("six hundred dollars", "AMOUNT")]),
        ("move five hundred now", [("five hundred", "NUMBER")]),
        ("Pay 1,200 DOLLARS.", [("1,200 DOLLARS", "AMOUNT")]),
        ("the bond index fund", [("bond index fund", "FUND")]),
        ("ninety dollars eighty dollars", [("ninety dollars", "AMOUNT"), ("eighty dollars", "AMOUNT")]),
        ("growth and losses in dollars", []),
        ("five\nhundred dollars", [("five", "NUMBER")]),
        ("the growth\nfund", [("growth\nfund", "FUND")]),
        ("", []),
    ],
)
def test_lists_alone_tag_utterances(uniform, text, expected):
    assert found(uniform, text) == expected


def test_a_long_line_and_a_batch_change_nothing(uniform):
    text = "move five hundred dollars to the bond index fund "
    assert found(uniform, text * 700) == found(uniform, text) * 700
    assert len(uniform.tag("nine " * 5000)) == 5000
    texts = [text, "", "seven", "dollars"]
    assert list(uniform.tag_many(texts)) == [uniform.tag(text) for text in texts]


def best_path(tables, words):
    """A plain Viterbi search over the rows of a knowledge base: the states of the best path."""
    entries = {tuple(row[:3]): row[3] for row in tables["language_models"]}

    def heard(model, previous, word):
        alone = entries.get((model, "", word), entries.get((model, "", ""), -1000))
        return entries.get((model, previous, word), alone + entries.get((model, previous, ""), 0))

    paths = {EDGE: (0, [])}
    for previous, word in zip([EDGE, *words], [*words, EDGE], strict=True):
        options = [
            (paths[source][0] + weight + sum(heard(m, previous, word) for m in json.loads(models)), source, target)
            for source, target, weight, models in tables["transitions"]
            if source in paths and (target == EDGE) == (word == EDGE)
        ]
        paths = {target: (score, [*paths[source][1], target]) for score, source, target in sorted(options)}
    return paths[EDGE][1][:-1]


def test_the_decoder_finds_the_viterbi_path(tmp_path):
    draw, words = random.Random(0), ["red", "oak", "hill", "to", "farm", "old"]
    lists = {kind: [" ".join(draw.choices(words, k=7)) for _ in range(3 + at)] for at, kind in enumerate("AB")}
    texts = [" ".join(draw.choices([*words, "go", "now"], k=draw.randint(1, 6))) for _ in range(300)]  # hold no seed
    (tmp_path / "raw.txt").write_text("\n".join([*texts[:100], *lists["A"], *lists["B"]]))
    tagger = webner.train(tmp_path / "kb.db", seeds=lists, method="lm", corpus=tmp_path / "raw.txt", cache=tmp_path)
    with closing(sqlite3.connect(tagger.path)) as db:
        tables = {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in ("transitions", "language_models")}
    named = 0
    for text in texts[100:]:
        analysis, states = tagger.analyse([text]), ["general"] * len(text.split())
        for (first, last), column in zip(analysis.spans, analysis.evidence["language models"].argmax(1), strict=True):
            roles = ["first", *["middle"] * (last - first - 1), "last"] if last > first else ["alone"]
            states[first : last + 1] = [f"{tagger.types[column]} {role}" for role in roles]
            named += 1
        assert states == best_path(tables, text.split()), text
    assert named > 50


def test_explanations_add_up(uniform):
    text = "move five hundred dollars"
    [row], analysis = webner.KnowledgeBase(uniform.path).explain(text), uniform.analyse([text])
    assert (row.type, row.evidence[0].feature) == ("AMOUNT", "language models")
    assert row.total == pytest.approx(analysis.scores.max(), abs=0.01)
    assert [word.total for word in row.words] == pytest.approx(np.diag(analysis.role_scores[1:]), abs=0.01)


def test_corrections_and_rules_bind_it(uniform, tmp_path):
    kb = webner.KnowledgeBase(uniform.path)
    kb.correct("rainy day pot", "FUND")
    kb.reject("nine")
    (tmp_path / "rules.txt").write_text("DAY names: monday\n")
    tagger = webner.load(uniform.path, rules=tmp_path / "rules.txt")
    expected = [("five", "NUMBER"), ("rainy day pot", "FUND"), ("monday", "DAY")]
    assert found(tagger, "put five in the rainy day pot on monday at nine") == expected


def test_a_slim_copy_tags_alike(uniform, tmp_path):
    webner.KnowledgeBase(uniform.path).export("slim", tmp_path / "slim.db")
    with closing(sqlite3.connect(tmp_path / "slim.db")) as db, db:
        db.execute("DELETE FROM arrays")
    assert webner.load(tmp_path / "slim.db").tag("five hundred dollars") == uniform.tag("five hundred dollars")


def test_edited_rows_take_effect_or_are_refused(uniform):
    def edit(statement):
        with closing(sqlite3.connect(uniform.path)) as db, db:
            db.execute(statement)
        return webner.load(uniform.path)

    tagger = edit("INSERT INTO language_models VALUES ('FUND first', '', 'index', 2)")
    assert found(tagger, "an index fund") == [("index fund", "FUND")] != found(uniform, "an index fund")
    assert found(edit(f"DELETE FROM transitions WHERE target = '{EDGE}'"), "an index fund") == []
    with pytest.raises(KnowledgeBaseError, match="damaged"):
        edit("DELETE FROM states WHERE state = 'general'")


def test_raw_utterances_lower_the_error_on_new_wordings(tmp_path):
    assert set(fund_trading.TEST.splitlines()).isdisjoint(fund_trading.TRAINING.splitlines())
    fund_trading.write(tmp_path)
    options = {"seeds": tmp_path / "names.csv", "method": "lm", "cache": tmp_path}
    before, after = (
        fund_trading.errors(webner.train(tmp_path / "kb.db", corpus=corpus, **options), tmp_path / "test.jsonl")[3]
        for corpus in ((), tmp_path / "utterances.txt")
    )
    assert after < before - 1 < 11
