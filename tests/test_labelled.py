"""Training from labelled text. The sentences here are model-written and model-labelled."""

import json
import random
import socket

import pytest

import webner
from webner.collect.page import Page
from webner.errors import InputError
from webner.evaluate import evaluate
from webner.learn import labels

NAMES = {
    "DRUG": "aspirin heparin insulin codeine morphine cisplatin dopamine lithium caffeine nicotine atropine".split(),  # noqa: SIM905
    "DISEASE": ["asthma", "renal failure", "gout", "heart failure", "hepatitis", "chronic pain", "arthritis", "anemia"],
}
WORDINGS = [
    "The patient was given DRUG for DISEASE .",
    "Doses of DRUG were raised after a week .",
    "She had a history of DISEASE and slept badly .",
    "The ward was quiet for a week .",
]
NEW = "The patient was given warfarin for renal failure ."


def sentences(count=60):
    draw = random.Random(0)
    for number in range(count):
        words = []
        for word in draw.choice(WORDINGS).split():
            rare = "".join(draw.choices("bcdfglmnaeiou", k=7))
            name = (draw.choice(NAMES[word]) if number % 3 else rare).split() if word in NAMES else [word]
            words += [(part, f"{'I' if at else 'B'}-{word}" if word in NAMES else "O") for at, part in enumerate(name)]
        yield words


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments):
        pytest.fail("the network was used")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def conll(tmp_path):
    path = tmp_path / "notes.conll"
    path.write_text("\n".join("".join(f"{word}\t{tag}\n" for word, tag in words) for words in sentences()))
    return path


@pytest.fixture
def train(tmp_path):
    return lambda **options: webner.train(tmp_path / "kb.db", cache=tmp_path / "cache", **options)


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


def jsonl(path, *records):
    path.write_text("".join(json.dumps({"text": text, "entities": spans}) + "\n" for text, spans in records))
    return path


@pytest.mark.parametrize("method", ["bootstrap", "hmm"])
def test_labels_alone_find_new_names_and_explain_them(train, conll, method):
    tagger = train(labelled=conll, method=method)
    assert found(tagger, NEW) == [("warfarin", "DRUG"), ("renal failure", "DISEASE")]
    assert found(tagger, "The ward was quiet for a week .") == []
    assert evaluate(tagger, conll).overall.f1 > 95
    kb = webner.KnowledgeBase(tagger.path)
    explained = [row for row in kb.explain(NEW) if row.kept]
    assert [row.total for row in explained] == pytest.approx(tagger.analyse([NEW]).scores.max(axis=1), abs=0.01)
    assert {row["source"] for row in kb.sql("SELECT source FROM names")} == {"labelled"}
    assert ("renal failure", "DISEASE") in {(row.name, row.type) for row in kb.names(limit=None)}


def test_a_name_labelled_once_is_found_again_in_each_spelling(train, tmp_path):
    texts = "Lithium was stopped.", "She took lithium daily.", "They sent heparin instead."
    spans = [0, 7, "DRUG"], [9, 16, "DRUG"], [10, 17, "DRUG"]
    tagger = train(labelled=jsonl(tmp_path / "few.jsonl", *zip(texts, ([span] for span in spans), strict=True)))
    assert [found(tagger, text) for text in texts] == [[(name, "DRUG")] for name in ("Lithium", "lithium", "heparin")]
    assert {row.name for row in webner.KnowledgeBase(tagger.path).names()} == {"lithium", "heparin"}


def test_every_format_gives_the_same_tagger(train, conll, tmp_path):
    expected = train(labelled=conll).tag(NEW)
    iob1 = tmp_path / "iob1.conll"
    iob1.write_text(conll.read_text().replace("B-", "I-"), encoding="utf-16")
    documents = [(document.text, document.spans) for document in labels.read_gold(conll)]
    assert train(labelled=iob1).tag(NEW) == expected
    assert train(labelled=jsonl(tmp_path / "notes.jsonl", *documents)).tag(NEW) == expected


@pytest.mark.parametrize("method", ["bootstrap", "hmm", "lm"])
def test_seeds_add_names_and_types(train, conll, method):
    tagger = train(labelled=conll, seeds={"drug": ["cod liver oil"], "CLINIC": ["Elm Park Clinic"]}, method=method)
    assert tagger.types == ("CLINIC", "DISEASE", "drug")
    expected = [("Elm Park Clinic", "CLINIC"), ("cod liver oil", "drug"), ("gout", "DISEASE")]
    assert found(tagger, "The Elm Park Clinic patient was given cod liver oil for gout .") == expected


def test_a_corpus_adds_names_that_the_labels_lack(train, demo_labels):
    text = "Nora Velde, who was born in Tallinn, now works for Brightwater Energy."
    path, demo = demo_labels
    tagger = train(labelled=path, seeds=demo / "seeds.toml", corpus=demo / "articles.jsonl", encoder=False)
    assert found(tagger, text) == [("Nora Velde", "PER"), ("Tallinn", "LOC"), ("Brightwater Energy", "ORG")]
    rows = webner.KnowledgeBase(tagger.path).sql("SELECT name, source FROM names")
    assert {row["source"] for row in rows} == {"seed", "labelled", "learned"}
    assert [row["source"] for row in rows if row["name"] == "Ilka Brandvold"] == ["labelled"]


@pytest.fixture
def demo_labels(tmp_path, request):
    text = "Ilka Brandvold, who was born in Quarrytown, has worked for Zephyr Mills since she left school."
    spans = [[0, 14, "PER"], [32, 42, "LOC"], [59, 71, "ORG"]]
    return jsonl(tmp_path / "one.jsonl", (text, spans)), request.config.rootpath / "scripts" / "demo_site"


def test_labelled_names_are_never_searched_for_remotely(train, demo_labels):
    class Provider:
        name, asked = "notebook", []

        def search(self, query):
            self.asked.append(query.phrase)
            text = f"The firm opened its first office in {query.phrase}, and has kept a large warehouse there since."
            return [Page(f"https://example.org/{query.phrase}", text=text)]

    train(labelled=demo_labels[0], seeds={"LOC": ["Oslo", "Lima"]}, search=Provider(), encoder=False)
    assert set(Provider.asked) == {"Oslo", "Lima"}


def test_corrections_hold_and_survive(train, conll):
    path = train(labelled=conll).path
    webner.KnowledgeBase(path).reject("warfarin")
    assert found(train(labelled=conll), NEW) == [("renal failure", "DISEASE")]


@pytest.mark.parametrize("method", ["bootstrap", "hmm", "lm"])
def test_odd_spans_are_reported_and_one_document_is_enough(train, tmp_path, caplog, method):
    text = "Fly to Lisbon. See New\nYork City."
    path = jsonl(tmp_path / "odd.jsonl", ("", []), (text, [[7, 11, "LOC"], [19, 32, "LOC"], [23, 27, "PER"]]))
    tagger = train(labelled=path, method=method)
    assert "'Lisb' at 7-11 of the document on line 2" in caplog.text
    assert "left out: 'York' at 23-27" in caplog.text
    assert found(tagger, "Fly to Lisbon.") == [("Lisbon", "LOC")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "paper"}, "seeds alone"),
        ({"method": "hmm", "corpus": "pages"}, "labelled text alone"),
        ({"method": "hmm", "labelled": None, "seeds": NAMES}, "Give --labelled"),
        ({"search": "wikipedia"}, "never sent"),
        ({"labelled": "missing.conll"}, "no file of labelled text"),
    ],
)
def test_what_cannot_work_is_refused(train, conll, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(**{"labelled": conll} | options)
    assert not (tmp_path / "kb.db").exists()


def test_limits(train, conll, tmp_path, monkeypatch):
    many = jsonl(tmp_path / "many.jsonl", *[("Oslo", [[0, 4, f"T{number}"]]) for number in range(201)])
    with pytest.raises(InputError, match="limit of 200"):
        train(labelled=many)
    with pytest.raises(InputError, match="cover no word"):
        train(labelled=jsonl(tmp_path / "blank.jsonl", ("a  b", [[1, 2, "LOC"]])))
    monkeypatch.setattr(labels, "MAX_CHARACTERS", 100)
    with pytest.raises(InputError, match="limit of 100"):
        train(labelled=conll)


def test_biomed_reaches_80(train, shared):
    tagger = train(labelled=shared / "gold" / "biomed.train.conll")
    assert evaluate(tagger, shared / "gold" / "biomed.dev.conll").overall.f1 >= 80
