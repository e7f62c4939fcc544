import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import simulate_corrections
from click.testing import CliRunner

import webner


def types(base, text):
    return {entity.text: entity.type for entity in base.tagger.tag(text)}


def test_a_correction_takes_effect_is_listed_and_can_be_undone(base, run, rows):
    text = "She flew from Oslo to Lisbon."
    before = base.tagger.tag(text)
    assert run("correct", "Oslo", "org").stdout == "'Oslo' is now ORG.\n"
    assert run("correct", "Lisbon", "--reject").exit_code == 0
    assert types(base, text) == {"Oslo": "ORG"}
    assert [(row["name"], row["type"]) for row in rows("correct", "--list")] == [("Lisbon", None), ("Oslo", "ORG")]
    (oslo,) = base.names(search="oslo")
    assert (oslo.type, oslo.source, oslo.count > 0, "Oslo" in oslo.line) == ("ORG", "correction", True, True)
    assert base.names(search="lisbon") == []
    assert rows("correct", "--undo")[0]["name"] == "Lisbon"
    assert run("correct", "OSLO", "--undo").exit_code == 0
    assert base.tagger.tag(text) == before


@pytest.mark.parametrize("typed", ["helena marsh", "HELENA MARSH", " Helena\u00a0 Marsh\n", "He\u0301lena Marsh"])
def test_any_spelling_is_the_same_name(base, typed):
    base.correct("Helena Marsh", "LOC")
    base.correct(typed, "ORG")
    assert [correction.type for correction in base.corrections()] == ["ORG"]
    assert [name.type for name in base.names(search="helena marsh")] == ["ORG"]
    for written in "Helena Marsh", "HELENA MARSH", "Helena\nMarsh":
        assert types(base, f"They asked {written} about it.") == {written: "ORG"}
    base.reject(typed)
    assert "Helena Marsh" not in types(base, "They asked Helena Marsh about it.")


@pytest.mark.parametrize("typed", ["oslo", "OSLO"])
def test_a_known_name_is_corrected_in_the_case_it_is_known_by(base, typed):
    base.correct(typed, "PER")
    assert types(base, "She lives in Oslo.") == {"Oslo": "PER"}


def test_capitals_still_tell_a_new_name_from_a_word(base):
    base.correct("Bank", "PER")
    base.correct("WHO", "ORG")
    base.correct("ZED WORKS", "LOC")
    base.correct("hay fever", "ORG")
    text = "Who said that Bank and the WHO saw Zed Works on the bank? Hay fever did."
    assert types(base, text) == {"Bank": "PER", "WHO": "ORG", "Zed Works": "LOC", "Hay fever": "ORG"}


def test_a_corrected_name_does_not_cut_a_longer_one(base):
    text = "Shares in Solvane Power rose, said Erik Dahl."
    before = types(base, text)
    assert {"Solvane Power", "Erik Dahl"} <= before.keys()
    base.correct("Power", "PER")
    base.correct("Erik", "LOC")
    assert types(base, text) == before
    assert types(base, "She met Erik Zorbury.").keys() == {"Erik Zorbury"}


def test_a_correction_moves_wrong_bounds(base):
    base.correct("Vexlor Quandt", "PER")
    assert types(base, "She met President Vexlor Quandt there.")["Vexlor Quandt"] == "PER"
    text = "She met Vexlor Quandt Zorbury there."
    assert types(base, text).keys() == {"Vexlor Quandt Zorbury"}
    base.reject("Vexlor Quandt Zorbury")
    assert types(base, text)["Vexlor Quandt"] == "PER"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Oslo", "CITY"], "Choose from: LOC, ORG, PER"),
        (["Oslo"], "Give one of"),
        (["--reject"], "Give one of"),
        (["Oslo", "LOC", "--reject"], "Give one of"),
        (["Oslo", "--list"], "Give one of"),
        ([" \u200b", "LOC"], "cannot be a name"),
        (["Os\udcfflo", "LOC"], "cannot be a name"),
        (["Oslo " * 50, "LOC"], "at most 200"),
        (["Oslo", "--undo"], "no correction of 'Oslo'"),
        (["--undo"], "no correction to undo"),
    ],
)
def test_a_bad_correction_changes_nothing(run, kb, arguments, message):
    before = kb.read_bytes()
    done = run("correct", *arguments)
    assert done.exit_code and message in done.stderr
    assert kb.read_bytes() == before


def test_corrections_survive_training_and_teach_it(base, kb, training):
    base.correct("Quixbury Zonk", "LOC")
    base.correct("BERGEN", "ORG")
    base.reject("Corvex")
    made = base.corrections()
    assert base.ngram("quix") == []
    webner.train(kb, **training)
    assert base.corrections() == made
    assert types(base, "She left Corvex for Bergen.") == {"Bergen": "ORG"}
    assert [share.type for share in base.ngram("quix")] == ["LOC"]


def test_a_correction_to_a_dropped_type_waits_for_its_return(base, kb, training):
    base.correct("Oslo", "ORG")
    webner.train(kb, **training | {"seeds": {"LOC": ["Oslo"], "PER": ["Helena Marsh"]}}, method="paper")
    assert types(base, "She lives in Oslo.") == {"Oslo": "LOC"}
    assert [name.type for name in base.names(search="oslo")] == ["LOC"]
    assert len(base.corrections()) == 1


def test_corrections_from_several_threads_are_all_kept(base):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(base.reject, [f"Name {letter}" for letter in "ABCDEFGHIJKL"]))
    assert len(base.corrections()) == 12


def test_questions_come_by_doubt_and_leave_once_answered(base, rows):
    first, second, *rest = rows("review")
    assert first["doubt"] == pytest.approx(first["count"] * (1 - first["confidence"]), abs=0.01)
    assert first["doubt"] >= second["doubt"] >= rest[0]["doubt"] > 0
    base.correct(first["name"].upper(), first["type"])
    assert first["name"] not in [row["name"] for row in rows("review")]


def test_questions_from_ones_own_text(base, rows, tmp_path):
    (tmp_path / "a.txt").write_text("They saw Zorbex in Oslo.\nThen came Zorbex again.\nIt was Zorbex.")
    first = rows("review", tmp_path / "a.txt")[0]
    assert (first["name"], first["count"], "Zorbex" in first["line"]) == ("Zorbex", 3, True)
    base.reject("Zorbex")
    assert "Zorbex" not in [row["name"] for row in rows("review", tmp_path / "a.txt")]


def test_the_simulation_gains_from_true_answers_and_leaves_the_file_alone(kb, tmp_path):
    gold = tmp_path / "gold.conll"
    gold.write_text("She\tO\nflew\tO\nto\tO\nZorbury\tB-PER\n.\tO\n")
    before = kb.read_bytes()
    table = CliRunner().invoke(simulate_corrections.main, [str(kb), str(gold), str(gold), "--draws", "1"]).stdout
    assert table.splitlines()[4].split()[-4:] == ["1", "1", "100.0", "100.0"]
    assert kb.read_bytes() == before


def test_a_notebook_shows_entities_highlighted(tagger):
    found = tagger.tag("<b>She</b> lives in Oslo.")
    assert found == list(found) == next(tagger.tag_many(["<b>She</b> lives in Oslo."])) and repr(found)[0] == "["
    page = found._repr_html_()
    assert 'data-type="LOC"' in page and ">Oslo</mark>" in page and "<b>" not in page
    assert pickle.loads(pickle.dumps(found)) == found and b"lives" not in pickle.dumps(found)
