import pickle
import random
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import webner
from webner.errors import InputError, KnowledgeBaseError
from webner.evaluate import evaluate
from webner.rules.search import compile_regex, matches

DEMO = Path(__file__).parents[2] / "scripts" / "demo_site"
MIXED = """TICKET regex: ^[A-Z]{2}-\\d+|#\\d+$
TOWN names: Reading, Long Beach
ORG ends +6: GmbH
PER follows: Mr
TRIP pattern: <LOC|TOWN> to <LOC|TOWN>
"""


def found(tagger, text, kind, **options):
    return [entity.text for entity in tagger.tag(text, **options) if entity.type == kind]


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        (r"regex: \d{4}", "Größe 😀 1234, not 12345 or a1234", ["1234"]),
        (r"regex: (?i)order (?P<name>\d+)?", "Order 12 and order x", ["12"]),
        (r"regex: ^a\s+b$", "a\tb\r\na\nb\nc a b", ["a\tb"]),
        ('names: hay fever, C++, "a, b"', "Hay\nfever, hay\n\nfever, C++, a, b", ["Hay\nfever", "C++", "a, b"]),
        ("names: Tromsø; São Tomé", "Tromsø is cold, unlike Sao Tome.", ["Tromsø", "Sao Tome"]),
        ("names: WHO, CAT", "Who has a cat? The WHO does.", ["WHO"]),
        ("names: SPRINGFIELD, BATH", "We left Springfield for Bath, and had a bath.", ["Springfield", "Bath"]),
        ("ends: GmbH, Inc.", "The Vogt & Lenz GmbH sued Acme Inc. and a GmbH.", ["Vogt & Lenz GmbH", "Acme Inc."]),
        ("ends: City", "In Dodge City the city slept.", ["Dodge City"]),
        ("starts: Lake", "We saw Lake Orta and a lake Tom likes.", ["Lake Orta"]),
        ("follows: Mr, Prof, Dr", "Ask Prof. Dr. Ann Quill-Roe or Mr J. Oslo.", ["Ann Quill-Roe", "J. Oslo"]),
        ("pattern: University of <LOC>", "the University of Oslo, the university of Oslo", ["University of Oslo"]),
        ("pattern: flight name:([shape=A] [shape=NUM]{1,2})", "on flight BA 12 7 9", ["BA 12 7"]),
        ("pattern: [word=/.*ase/ word!=case|base]", "in case of Lactase or lipase", ["Lactase", "lipase"]),
        ('pattern: "(" name:([]+) ")" EXCEPT and/","', "(a b, c and d)", ["a b", "c", "d"]),
        ("pattern: ^ [] | [] $", "One two three\nfour five", ["One", "three", "four", "five"]),
        ("pattern: start []* stop", "We start. Then stop.", []),
        ("pattern: a | a b", "a b", ["a b"]),
    ],
)
def test_each_kind_of_rule(ruled, rule, text, expected):
    assert found(ruled(f"NEW {rule}"), text, "NEW") == expected


@pytest.mark.parametrize(
    "text",
    [
        "She was reading on her mobile.",
        "Reading is fun.",
        "Mobile phones ring.",
        "KEEP READING YOUR MOBILE",
        "In March.",
    ],
)
def test_a_gazetteer_makes_no_town_of_an_ordinary_word(ruled, text):
    tagger = ruled("TOWN names: Reading, Mobile, March")
    assert found(tagger, text, "TOWN") == []
    assert found(tagger, "We drove from Reading to Mobile.", "TOWN") == ["Reading", "Mobile"]


def test_a_lower_case_list_takes_its_case_from_the_seeds(ruled):
    tagger = ruled("ORG names: reading, mobile")
    assert [(e.text, e.type) for e in tagger.tag("We love reading about Mobile.")] == [("Mobile", "ORG")]


def test_a_listed_name_gives_way_to_a_longer_one(ruled):
    entities = ruled("TOWN names: Marsh").tag("Helena Marsh moved to Marsh.")
    assert [(e.text, e.type) for e in entities] == [("Helena Marsh", "PER"), ("Marsh", "TOWN")]


def test_overlaps_go_to_the_leftmost_then_the_longest_then_the_first_rule(ruled):
    entities = ruled("A regex: b c d\nB regex: a\nC regex: a b\nD regex: a b").tag("a b c d")
    assert [(e.text, e.type) for e in entities] == [("a b", "C")]


def test_a_weight_can_be_outweighed(ruled):
    types = [ruled(f"org names {weight}: Oslo").tag("We flew to Oslo.")[0].type for weight in ("+1", "+60", "")]
    assert types == ["LOC", "ORG", "ORG"]
    assert found(ruled("LOC names -60: Oslo"), "We flew to Oslo.", "LOC") == []
    assert [found(ruled(f"FOOD names {w}: soup"), "The soup was cold.", "FOOD") for w in (0.1, 40)] == [[], ["soup"]]


def test_the_type_o_is_no_name(ruled):
    assert [entity.text for entity in ruled("O names: Oslo").tag("From Oslo to Paris.")] == ["Paris"]


def test_rules_that_match_nothing_change_nothing(ruled, tagger):
    text = (DEMO / "articles.jsonl").read_text(encoding="utf-8")[:20_000]
    assert tagger.extension is None
    assert ruled("NEW regex: zzz\nPER names: Zzz\nNEW pattern: <PER> zzz").tag(text) == tagger.tag(text) != []


def test_tags_depend_on_neither_batch_nor_thread_nor_process(ruled):
    tagger, chance = ruled(MIXED, numeric=True, variants=True), random.Random(1)
    words = [
        "AB-1",
        "#2",
        "Reading",
        "Long",
        "Beach",
        "GmbH",
        "Mr",
        "Oslo",
        "to",
        ".",
        "\n",
        "é",
        "\ud800",
        "3 May",
        "$",
    ]
    texts = [" ".join(chance.choices(words, k=chance.randrange(9))) for _ in range(300)]
    with ThreadPoolExecutor(4) as pool:
        singly = list(pool.map(tagger.tag, texts))
    assert list(pickle.loads(pickle.dumps(tagger)).tag_many(texts)) == singly
    assert {e.type for entities in singly for e in entities} >= {"TICKET", "TOWN", "PER", "TRIP", "DATE"}
    assert all(text[e.start : e.end] == e.text for text, own in zip(texts, singly, strict=True) for e in own)
    assert list(tagger.tag_many([])) == []


def test_windows_find_what_one_search_would():
    chance = random.Random(2)
    for source in ("a{1,5}b?", "^ab|ba$", r"\bb{1,3}\b"):
        data = "".join(chance.choices("ab \n", [9, 9, 3, 0.3], k=5000)).encode()
        expected = [match.span() for match in re.finditer(source.encode(), data, re.MULTILINE)]
        assert [match.span() for match in matches(compile_regex(source), data, 6)] == expected


def test_expressions_that_would_backtrack_finish(ruled):
    tagger = ruled("X regex: (a+)+b\nX regex: (a )*c\nX pattern: ([]+)+ c")
    assert found(tagger, "a" * 100_000 + " " + "a " * 50_000 + "\naab", "X") == ["aab"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("ORG GmbH", "is not a rule"),
        ("ORG suffix: GmbH", "The kinds are"),
        ("ORG ends 500: GmbH", "a weight runs"),
        ("X regex: (a", "missing \\)"),
        ("X regex: (?<=a)b", "look-around"),
        ("X regex: a*", "no text at all"),
        ("X list: absent.txt", "Cannot read"),
        ("X names: ,", "0 names"),
        ("X pattern: (a", "never closed"),
        ("X pattern: a)", "no \\( before"),
        ("X pattern: [colour=red]", "a token has no"),
        ("X pattern: [shape=Xx]", "no shape"),
        ("X pattern: [word=a-b]", "tests one token"),
        ("X pattern: [word=a", "cannot read"),
        ("X pattern: a?", "no tokens at all"),
        ("X pattern: + a", "nothing to repeat"),
        ("X pattern: a{99}", "over the limit"),
        ("X pattern: who:a", "means nothing here"),
        ("X pattern: a name:", "no item after"),
        ("X pattern: <PRE>", "no type 'PRE'"),
        ("x relation: subject:<PER> left", "object:"),
    ],
)
def test_a_bad_rule_is_reported_with_its_line(ruled, rule, cause):
    with pytest.raises(InputError, match=f"test.rules, line 3: .*{cause}"):
        ruled(f"# a comment\n\n{rule}\n")


def test_a_bad_rule_stops_training_before_it_starts(tmp_path):
    (tmp_path / "bad.rules").write_text("X pattern: <PRE>")
    with pytest.raises(InputError, match="line 1"):
        webner.train(tmp_path / "kb.db", seeds=DEMO / "seeds.toml", corpus="absent", rules=tmp_path / "bad.rules")
    assert not (tmp_path / "kb.db").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(trained, tmp_path, encoding):
    (tmp_path / "a.txt").write_text("Tromsø \n\n", encoding=encoding, newline="\r\n")
    (tmp_path / "b.csv").write_text("Type;Name\ntown;Bodø\nX;Alta\n", encoding=encoding, newline="\r\n")
    (tmp_path / "r").write_text("TOWN List : a.txt # north\ntown LIST: b.csv\n", encoding=encoding, newline="\r\n")
    assert found(webner.load(trained, rules=tmp_path / "r"), "In Tromsø, Bodø or Alta", "TOWN") == ["Tromsø", "Bodø"]


def test_parts_of_speech_come_from_conll_columns(ruled, tmp_path):
    tagger = ruled("NP pattern: [pos=DT]? [pos=JJ]* [pos=NN*]+")
    (tmp_path / "gold.conll").write_text("the DT B-NP\nwell-fed JJ I-NP\ndogs NNS I-NP\nbark VBP O\n")
    assert evaluate(tagger, tmp_path / "gold.conll").overall.f1 == 100
    assert found(ruled("NP pattern: [pos!=VB]"), "the dogs bark", "NP") == []


def test_parts_of_speech_come_from_spacy(stored):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    doc = spacy.tokens.Doc(nlp.vocab, ["dogs", "bark"], tags=["NNS", "VBP"], pos=["NOUN", "VERB"])
    (tagged,) = nlp.add_pipe("webner", config={"kb": str(stored)}).pipe([doc])
    assert [(span.text, span.label_) for span in tagged.ents] == [("dogs", "NP")]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A knowledge base trained with rules whose files are gone."""
    folder = tmp_path_factory.mktemp("stored")
    (folder / "firms.txt").write_text("\n".join(f"Firm{number:06}" for number in range(50_000)))
    (folder / "r").write_text(f"FIRM list: {folder / 'firms.txt'}\nFOOD names 40: soup\nNP pattern: [pos=NOUN]")
    options = {"seeds": DEMO / "seeds.toml", "corpus": DEMO / "articles.jsonl", "cache": folder / "cache"}
    webner.train(folder / "kb.db", rules=folder / "r", encoder=False, **options)
    for name in ("firms.txt", "r"):
        (folder / name).unlink()
    return folder / "kb.db"


def test_stored_rules_survive_a_slim_copy_and_follow_edits(stored, tmp_path):
    copy, text = tmp_path / "slim.db", "We met Firm049999 or Zorblat."
    webner.KnowledgeBase(stored).export("slim", copy)
    assert str(stored.parent).encode() not in copy.read_bytes()
    assert found(webner.load(stored), text, "FIRM") == found(webner.load(copy), text, "FIRM") == ["Firm049999"]
    with closing(sqlite3.connect(copy, isolation_level=None)) as db:
        db.execute("INSERT INTO rule_names VALUES (1, 'Zorblat')")
        assert found(webner.load(copy), text, "FIRM") == ["Firm049999", "Zorblat"]
        webner.KnowledgeBase(copy).correct("Zorblat", "PER")
        webner.KnowledgeBase(copy).reject("Firm049999")
        assert [(e.text, e.type) for e in webner.load(copy).tag(text)] == [("Zorblat", "PER")]
        db.execute("DELETE FROM rule_names WHERE line = 1")
        assert found(webner.load(copy), "Call Firm000001.", "FIRM") == []
        db.execute("UPDATE rules SET value = '(' WHERE kind = 'pattern'")
    with pytest.raises(KnowledgeBaseError, match="in its rules"):
        webner.load(copy)


def test_a_tagger_made_directly_has_the_stored_rules(stored):
    assert found(webner.Tagger(stored), "We met Firm049999.", "FIRM") == ["Firm049999"]
    assert isinstance(webner.load(stored), webner.Tagger)


def test_explain_names_the_rule_and_adds_up(stored):
    kb, text = webner.KnowledgeBase(stored, numeric=True), "They ate soup at Firm000007 on 3 May."
    rows = [row for row in kb.explain(text) if row.kept]
    assert [row.evidence[0].feature for row in rows] == [
        "rule 2 (FOOD names: soup)",
        "rule 1 (FIRM list: firms.txt)",
        "numeric DATE",
    ]
    assert [row.total for row in rows] == pytest.approx(kb.tagger.analyse([text]).scores.max(axis=1), abs=0.01)
    assert [item.weight for item in rows[0].words[0].evidence if "rules" in item.feature] == pytest.approx(
        [40], abs=0.01
    )
