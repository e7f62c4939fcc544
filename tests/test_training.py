"""Training from seeds: the paper's method, bootstrapping, the summary and the failures."""

import json
import logging
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from places import DEMO

import webner
from webner.cli import main
from webner.collect.page import Page
from webner.learn import bootstrap
from webner.seeds import read_seeds

ARTICLES = DEMO / "articles.jsonl"
SEEDS = read_seeds(DEMO / "seeds.toml")
PEOPLE = ["Barack Obama", "Paris Hilton", "John Smith", "Mary Jones", "Tomas Brandt", "Helena Marsh", "Omar Haddad"]
PLACES = ["London", "Berlin", "Oslo", "Lisbon", "Nairobi", "Osaka", "Chicago"]


def rows(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


def train(folder, seeds=SEEDS, corpus=ARTICLES, **options):
    return webner.train(folder / "kb.db", seeds=seeds, corpus=corpus, encoder=False, cache=folder / "cache", **options)


@pytest.fixture(scope="module")
def lives(tmp_path_factory):
    path = tmp_path_factory.mktemp("lives") / "lives.txt"
    lines = [
        "A line with no seed in it is dropped, however long it runs on and however much it has to say.",
        "Oslo won.",
    ]
    lines += [" / ".join(PLACES * 2)]
    for number, (person, place) in enumerate(zip(PEOPLE, PLACES, strict=True)):
        lines += [
            f"The writer {person} was born in {place} in {1950 + number}, and went to school there for 12 years.",
            f"At the meeting, President {person} said that a president must always listen to the people in {place}.",
            f"Later that year {person} said that a friend who was born in {PLACES[number - 1]} had written the speech.",
        ]
    path.write_text("\n\n".join(lines))
    return path


@pytest.fixture(scope="module", params=["paper", "bootstrap"])
def model(request, tmp_path_factory, lives):
    return train(tmp_path_factory.mktemp("model"), {"PER": PEOPLE, "LOC": PLACES}, lives, method=request.param)


@pytest.fixture(scope="module")
def paper(tmp_path_factory, lives):
    return train(tmp_path_factory.mktemp("paper"), {"PER": PEOPLE, "LOC": PLACES}, lives, method="paper")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In July John Hiat said that it was over.", [("John Hiat", "PER")]),
        ("She was born in Paris in 1960.", [("Paris", "LOC")]),
        ("Then President Obama said that it was over.", [("Obama", "PER")]),
        ("Later Theresa May said that it was over.", [("Theresa May", "PER")]),
        ("The writer April Jones said that it was over on 3 April.", [("April Jones", "PER")]),
    ],
)
def test_post_processing(model, text, expected):
    assert found(model, text) == expected


def test_without_its_context_paris_looks_like_a_person(paper):
    assert found(paper, "Paris") == [("Paris", "PER")]


def test_the_papers_tables(paper):
    assert rows(paper.path, "SELECT type, probability FROM ngrams WHERE ngram = 'lond'") == [("LOC", 1.0)]
    assert rows(paper.path, "SELECT min(length(ngram)), max(length(ngram)) FROM ngrams") == [(3, 7)]
    assert rows(paper.path, "SELECT type, count FROM contexts WHERE word = 'born' AND position = -2") == [("LOC", 14)]
    assert rows(paper.path, "SELECT type, count FROM contexts WHERE word = 'NUM' AND position = 2") == [("LOC", 7)]
    assert rows(paper.path, "SELECT count FROM complete_contexts WHERE type = 'PER' AND word = 'school'") == [(7,)]
    assert rows(paper.path, "SELECT * FROM complete_contexts WHERE word = 'obama'") == []
    signatures = rows(paper.path, "SELECT signature, count FROM case_signatures WHERE word = 'president'")
    assert sorted(signatures) == [("Aa", 7), ("a", 7)]


def test_the_line_filters(paper, lives):
    summary = paper.settings["summary"]
    assert summary["lines_dropped"] == {"no name": 1, "under 80 characters": 1, "no context": 1}
    assert summary["lines_kept"] == 21
    assert summary["mentions"] == {"LOC": 21, "PER": 21}
    stored = rows(paper.path, "SELECT text, url FROM lines JOIN pages ON pages.id = page_id")
    assert len(stored) == 21
    assert all(len(text) >= 80 and "lives.txt" in url for text, url in stored)


def test_the_summary_names_weak_seeds(tmp_path, lives, caplog):
    with caplog.at_level(logging.INFO, "webner"):
        train(tmp_path, {"PER": PEOPLE, "LOC": ["Oslo", "Zzyqua"]}, lives, method="paper")
    for part in ("Pages kept: 1", "PER 21", "never found: Zzyqua", "fewer than 7 seeds: LOC"):
        assert part in caplog.text


def test_bootstrapping_learns_names_with_their_sources(trained):
    learned = "SELECT name, type, text FROM names JOIN lines ON lines.id = line_id WHERE source = 'learned'"
    names = {name: (kind, line) for name, kind, line in rows(trained, learned)}
    assert [names[name][0] for name in ("Erik Dahl", "Denmark", "Crestline Capital")] == ["PER", "LOC", "ORG"]
    assert all(name in line for name, (_, line) in names.items())


@pytest.mark.parametrize(
    ("full", "short", "kind"),
    [("Ms Ilse Varga said so.", "Varga", "PER"), ("She joined the Northern Grain Institute.", "NGI", "ORG")],
)
def test_a_short_form_follows_its_full_name(tagger, full, short, kind):
    def evidence(text):
        return tagger.analyse([text]).evidence["same name"][-1]

    assert tagger.types[evidence(f"{full} We met {short} there.").argmax()] == kind
    assert not evidence(f"We met {short} there.").any()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PRICES RISE IN NORWAY AND BRAZIL", [("NORWAY", "LOC"), ("BRAZIL", "LOC")]),
        ("OSLO, March 4 - Erik Dahl said on Monday that he would go.", [("OSLO", "LOC"), ("Erik Dahl", "PER")]),
        ("Riverside United 2 Corvex 1", [("Riverside United", "ORG"), ("Corvex", "ORG")]),
        ("Kenya\t3\t1\nCanada\tNorway", [("Kenya", "LOC"), ("Canada", "LOC"), ("Norway", "LOC")]),
        ("It was Helena Marsh's idea.", [("Helena Marsh", "PER")]),
    ],
)
def test_newswire(tagger, text, expected):
    assert found(tagger, text) == expected


def test_the_same_seeds_and_pages_give_the_same_file(tmp_path, trained):
    assert train(tmp_path, jobs=2).path.read_bytes() == trained.read_bytes()


class Archive:
    """A provider that answers from the demo's articles."""

    name = "archive"

    def __init__(self):
        self.asked = []
        self.pages = [Page(**json.loads(line)) for line in ARTICLES.read_text(encoding="utf-8").splitlines()]

    def search(self, query):
        self.asked.append(query.phrase)
        return [page for page in self.pages if query.phrase in page.text][: 1 if len(self.asked) <= 30 else None]


def test_new_names_are_searched_for(tmp_path):
    archive = Archive()
    model = train(tmp_path, corpus=(), search=archive, delay=0)
    assert set(archive.asked) - {name for names in SEEDS.names.values() for name in names}
    assert rows(model.path, "SELECT max(round) FROM rounds")[0][0] > 1


def test_pages_that_lead_away_from_the_seeds_are_left_out(tmp_path, monkeypatch, caplog):
    whole = train(tmp_path, corpus=(), search=Archive(), delay=0).settings["summary"]["pages_kept"]
    monkeypatch.setattr(bootstrap, "_recognition", lambda state: -len(state.corpus.pages))
    with caplog.at_level(logging.INFO, "webner"):
        guarded = train(tmp_path, corpus=(), search=Archive(), delay=0).settings["summary"]["pages_kept"]
    assert "led away from the seeds" in caplog.text
    assert guarded < whole


def test_a_name_from_a_corpus_is_never_sent_to_a_provider(tmp_path):
    class Empty(Archive):
        def search(self, query):
            return super().search(query)[:0]

    provider = Empty()
    path = train(tmp_path, search=provider, delay=0).path
    assert set(provider.asked) == {name for names in SEEDS.names.values() for name in names}
    webner.KnowledgeBase(path).correct("Clara Jensen", "PER")
    train(tmp_path, search=provider, delay=0)
    assert "Clara Jensen" not in provider.asked


@pytest.mark.parametrize(
    ("seeds", "options", "message"),
    [
        (None, [], "no seed file"),
        ("PER = [", [], "TOML"),
        ('ORG = ["Zzyqua Works"]', [], "Zzyqua Works"),
        ('LOC = ["Oslo"]', ["--encoder", "nowhere"], "--no-encoder"),
    ],
)
def test_a_failure_is_explained_and_changes_nothing(kb, tmp_path, seeds, options, message):
    before = kb.read_bytes()
    if seeds:
        (tmp_path / "seeds.toml").write_text(seeds)
    arguments = ["--seeds", tmp_path / "seeds.toml", "--corpus", ARTICLES, "--cache", tmp_path / "cache"]
    result = CliRunner().invoke(main, list(map(str, ["train", kb, *arguments, *(options or ["--no-encoder"])])))
    assert (result.exit_code, type(result.exception)) == (1, SystemExit)
    assert message in result.stderr
    assert kb.read_bytes() == before


def test_some_other_file_is_never_overwritten(tmp_path):
    (tmp_path / "kb.db").write_text("my notes")
    with pytest.raises(webner.WebnerError, match="not a webner knowledge base"):
        train(tmp_path)
    assert (tmp_path / "kb.db").read_text() == "my notes"


def test_a_bad_record_shows_in_the_exit_status(tmp_path):
    corpus = tmp_path / "pages.jsonl"
    corpus.write_bytes(ARTICLES.read_bytes() + b"{oops\n")
    arguments = ["train", tmp_path / "kb.db", "--seeds", DEMO / "seeds.toml", "--corpus", corpus, "--no-encoder"]
    result = CliRunner().invoke(main, list(map(str, [*arguments, "--cache", tmp_path / "cache"])))
    assert result.exit_code == 1
    assert "pages.jsonl, line 45" in result.stderr
    assert found(webner.load(tmp_path / "kb.db"), "in Oslo") == [("Oslo", "LOC")]


def test_training_says_when_it_drops_stored_rules(tmp_path, caplog):
    (tmp_path / "my.rules").write_text("ORG ends: GmbH\n")
    train(tmp_path, method="paper", rules=tmp_path / "my.rules")
    assert "Give --rules" not in caplog.text
    train(tmp_path, method="paper")
    assert "Give --rules" in caplog.text
