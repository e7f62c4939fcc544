import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from seqeval import metrics

from webner.cli import main
from webner.errors import InputError
from webner.evaluate import compare, evaluate
from webner.gold import Labelled, Span, read_gold

SHARED = Path(__file__).parent.parent.parent / "shared"
TEXT = "aa bb cc dd ee ff gg hh"
GOLD = [Span(0, 2, "A"), Span(3, 5, "A"), Span(6, 11, "A"), Span(12, 17, "B"), Span(18, 20, "B")]
FOUND = [Span(0, 2, "A"), Span(3, 5, "B"), Span(6, 8, "A"), Span(15, 17, "A"), Span(21, 23, "B")]


@pytest.mark.parametrize(("match", "f1"), [("exact", 20), ("partial", 30), ("muc", 40)])
def test_one_span_of_each_kind(match, f1):
    result = compare([Labelled(TEXT, GOLD, 1)], [FOUND], match=match)
    assert result.overall.f1 == pytest.approx(f1)
    assert (result.type_f1, result.extent_f1, result.token_accuracy) == (40, 40, 25)
    assert set(result.kinds.values()) == {1}
    assert result.confusion == {"(none)": {"B": 1}, "A": {"A": 2, "B": 1}, "B": {"A": 1, "(none)": 1}}
    assert [(error.kind, error.gold_text, error.found_text) for error in result.errors] == [
        ("wrong type", "bb", "bb"),
        ("wrong extent", "cc dd", "cc"),
        ("wrong type and extent", "ee ff", "ff"),
        ("missed", "gg", None),
        ("spurious", None, "hh"),
    ]


def test_a_span_earns_credit_only_once():
    result = compare([Labelled(TEXT, [Span(0, 5, "A")], 1)], [[Span(0, 2, "A"), Span(3, 5, "A")]], match="partial")
    assert (result.overall.precision, result.overall.recall, result.kinds["spurious"]) == (25, 50, 1)


def test_exact_scores_agree_with_seqeval(tmp_path):
    chance, tags = random.Random(0), ["O", "O", "B-A", "I-A", "B-B", "I-B"]
    true = [chance.choices(tags, k=8) for _ in range(200)]
    guessed = [[tag if chance.random() < 0.8 else chance.choice(tags) for tag in sentence] for sentence in true]
    for name, sentences in (("true", true), ("guessed", guessed)):
        (tmp_path / name).write_text("\n".join("".join(f"word {tag}\n" for tag in tags) for tags in sentences))
    result = compare(read_gold(tmp_path / "true"), [document.spans for document in read_gold(tmp_path / "guessed")])
    report = metrics.classification_report(true, guessed, output_dict=True)
    for score in (*result.types, result.overall):
        theirs = report[score.type.replace("all", "micro avg")]
        expected = [100 * theirs[key] for key in ("precision", "recall", "f1-score")] + [theirs["support"]]
        assert [score.precision, score.recall, score.f1, score.gold] == pytest.approx(expected)


def test_a_span_off_a_token_edge_is_reported_and_counted(kb, tmp_path):
    gold = tmp_path / "gold.jsonl"
    gold.write_text('\n{"text": "Fly to Lisbon.", "entities": [{"start": 7, "end": 11, "type": "loc"}]}')
    done = CliRunner().invoke(main, ["evaluate", str(kb), str(gold), "--json"])
    assert "line 2 (document 1): LOC 'Lisb' at 7-11 starts or ends off a token edge" in done.stderr
    overall = json.loads(done.stdout)[0]
    assert (overall["type"], overall["gold"], overall["recall"]) == ("all", 1, 0)
    listed = CliRunner().invoke(main, ["evaluate", str(kb), str(gold), "--errors", "--match", "muc"]).stdout
    assert "LOC 'Lisb' at 7-11" in listed and "F1 for type" in listed


def test_types_are_checked(tagger, tmp_path, caplog):
    (tmp_path / "gold").write_text("Oslo B-CITY\n")
    with pytest.raises(InputError, match="'TOWN'. Choose from: CITY, LOC"):
        evaluate(tagger, tmp_path / "gold", types=["TOWN"])
    evaluate(tagger, tmp_path / "gold")
    assert "no type CITY" in caplog.text


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
def test_the_command_agrees_with_the_independent_scorer(kb):
    gold = SHARED / "gold" / "wikigold.dev.conll"
    tag = [sys.executable, "-m", "webner", "tag", kb, "--input", "jsonl", "--format", "jsonl"]
    theirs = subprocess.check_output([sys.executable, SHARED / "score.py", gold, "--types", "PER,LOC", "--", *tag])
    ours = CliRunner().invoke(main, ["evaluate", str(kb), str(gold), "--types", "per, LOC"]).stdout
    assert float(theirs.split()[-1]) == float(ours.splitlines()[-1].split()[3]) > 0
