import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import webner
from webner.errors import InputError
from webner.tag import detect

TEXT = "On Monday, Helena Marsh flew from Oslo to Zorbury. Marsh met Corvex, Quillon and Meridian Bank there."


def assert_adds_up(base, text):
    """Compare with the tagger's own arrays, which the explanation does not copy its sums from."""
    explained, tagger = base.explain(text), base.tagger
    assert [(e.start, e.end, e.text, e.type, e.score) for e in explained if e.kept] == [e[:5] for e in tagger.tag(text)]
    found = tagger.analyse([text])
    roles = detect.constrained(found.role_scores, found.reading.claims)
    contested = [row for row in explained if row.contested]
    for row, scores, (first, _) in zip(contested, found.scores, found.spans, strict=True):
        assert row.total == pytest.approx(scores.max(), abs=2e-3)
        assert sum(item.rival for item in row.evidence) == pytest.approx(sorted(scores)[-2], abs=2e-3)
        for at, word in enumerate(row.words, first):
            assert word.total == pytest.approx(roles[at, detect.ROLES.index(word.role)], abs=2e-3)
    for row in explained:
        assert sum(item.weight for item in row.evidence) == pytest.approx(row.total, abs=1e-6)
        assert text[row.start : row.end] == row.text
    return explained


def test_the_parts_add_up_to_the_taggers_scores(base, training):
    base.correct("Quillon", "ORG")
    base.reject("Bergen")
    texts = [TEXT, *(json.loads(line)["text"] for line in Path(training["corpus"]).read_bytes().splitlines()[:6])]
    sources = {item.source for text in texts for row in assert_adds_up(base, text) for item in row.evidence}
    assert sources >= {"n-gram", "spelling", "context", "known name", "correction", "same name", "same list"}


def test_any_text_adds_up(trained):
    base = webner.KnowledgeBase(trained)
    pieces = st.sampled_from(["Oslo", "Helena Marsh", "Zed", " ", " ", "\n", ", ", "in", "May"]) | st.text(max_size=3)

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(st.lists(pieces, max_size=12).map("".join))
    def check(text):
        assert_adds_up(base, text)

    check()


def test_rules_and_numeric_entities_add_up(kb, tmp_path):
    rules = tmp_path / "rules.txt"
    rules.write_text("ORG ends 3: Works\n")
    explained = assert_adds_up(webner.KnowledgeBase(kb, numeric=True, rules=rules), "Zed Works paid $5 in Oslo.")
    assert [row.type for row in explained if row.kept] == ["ORG", "MONEY", "LOC"]
    assert any("ends" in item.source for item in explained[0].evidence)


def test_any_further_source_is_listed_and_told(base):
    def rescore(model, analysis):
        analysis.evidence["oracle"] = analysis.scores * 0 + [0, 50, 0, 0]
        return analysis

    base.tagger.rescore = rescore
    (row,) = [row for row in assert_adds_up(base, "She lives in Oslo.") if row.kept]
    assert (row.type, row.runner_up, row.evidence[0].feature) == ("ORG", "LOC", "oracle")
    assert row.steps[-1] == "By oracle: ORG, no longer LOC."


def test_where_the_evidence_came_from(base):
    (row,) = base.explain(TEXT, at=TEXT.index("slo"))
    assert (row.text, row.origins[0].source) == ("Oslo", "seed")
    assert "Oslo" in row.origins[0].line
    assert row.words[0].case == dict(base.case("oslo"))
    (context,) = [item for item in row.evidence if item.feature == 'word[-1] = "from"']
    assert context.seen == {share.type: share.count for share in base.context("from", position=-1)} != {}


def test_rejected_spans_say_why(base, kb):
    base.reject("Corvex")
    explained = {row.text: row for row in base.explain(TEXT)}
    assert (explained["Monday"].kept, explained["Monday"].steps) == (False, ['Left out "Monday": a date fragment.'])
    assert (explained["Corvex"].type, explained["Corvex"].evidence[0].source) == (None, "correction")
    (unsure,) = webner.KnowledgeBase(kb, min_score=1).explain(TEXT, at=TEXT.index("Zorbury"))
    assert unsure.type and not unsure.kept and "below the minimum" in unsure.steps[-1]


def test_the_command(rows, run, base):
    printed = rows("explain", TEXT)
    kept = [row for row in printed if row["kept"]]
    assert printed[: len(kept)] == sorted(kept, key=lambda row: -row["score"])
    assert sorted(tuple(row[key] for key in webner.Entity._fields) for row in kept) == base.tagger.tag(TEXT)
    assert all(row["total"] == pytest.approx(sum(item["weight"] for item in row["evidence"])) for row in printed)
    shown = run("explain", TEXT + " \x1b[2J").stdout
    assert '"Oslo" at 34-38: LOC' in shown and "Known as LOC (seed)" in shown and "\x1b" not in shown
    assert rows("explain", "") == []
    with pytest.raises(InputError, match="shorter"):
        base.explain("a" * 100_001)
