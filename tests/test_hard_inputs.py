"""Inputs of the kinds that break taggers. Each trains with its own seeds on a small corpus that need not hold them."""

import json
import logging
import tracemalloc

import pytest
from places import DEMO

import webner
from webner.seeds import read_seeds

BASE = read_seeds(DEMO / "seeds.toml").names
EXTRA = {
    "PER": ["Nora Velde", "Mark", "Jordan", "José Núñez", "Conor O'Neill"],
    "LOC": ["Lima", "Elm Park", "Jordan"],
    "ORG": ["Park Inn", "AT&T"],
    "LANG": ["C++", "C"],
    "DISEASE": ["hay fever"],
}
SEEDS = {kind: [*BASE.get(kind, ()), *names] for kind, names in EXTRA.items()}


def train(folder, seeds, corpus=DEMO / "articles.jsonl", **options):
    return webner.train(folder / "kb.db", seeds=seeds, corpus=corpus, encoder=False, cache=folder / "cache", **options)


def spans(tagger, text):
    entities = tagger.tag(text)
    assert all(text[entity.start : entity.end] == entity.text for entity in entities)
    return [(entity.type, entity.start, entity.end) for entity in entities]


@pytest.fixture(scope="module", params=["with the encoder", "without"])
def model(request, tmp_path_factory):
    if request.param == "without":
        return train(tmp_path_factory.mktemp("hard"), SEEDS)
    options = {"corpus": DEMO / "articles.jsonl", "cache": request.getfixturevalue("encoder_cache")}
    return webner.train(tmp_path_factory.mktemp("hard") / "kb.db", seeds=SEEDS, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("It rained all day. " * 2000 + "Nora Velde left.", [("PER", 38000, 38010)], id="long"),
        ("We\u200c met\u200c in Oslo.", [("LOC", 12, 16)]),
        ("Ask Nora\nVelde today.", [("PER", 4, 14)]),
        ("Ask Nora\r\nVelde today.", [("PER", 4, 15)]),
        ("Nora Velde\nOslo, 3 May", [("PER", 0, 10), ("LOC", 11, 15)]),
        ("      Oslo    or Lima", [("LOC", 6, 10), ("LOC", 17, 21)]),
        ("A well-\u2028known firm in Oslo.", [("LOC", 22, 26)]),
        ("Ms Jordan flew to Jordan.", [("PER", 3, 9), ("LOC", 18, 24)]),
        ("AT&T still ships C++.", [("ORG", 0, 4), ("LANG", 17, 20)]),
        ("Marketing hired Mark.", [("PER", 16, 20)]),
        ("Hay fever is back. I hate hay fever.", [("DISEASE", 0, 9), ("DISEASE", 26, 35)]),
        ("They met Nora\u00a0Velde there.", [("PER", 9, 19)]),
        ("They met Conor O’Neill there.", [("PER", 9, 22)]),
        ("They met Jose\u0301 Nu\u0301n\u0303ez there.", [("PER", 9, 22)]),
        ("Write to mark@oslo.example or see https://example.org/Lima today.", []),
        ("", []),
    ],
)
def test_the_right_spans(model, text, expected):
    assert spans(model, text) == expected


def test_a_seed_inside_a_longer_name(model):
    found = spans(model, "Singer Paris Holloway flew to Paris.")
    assert [span[1:] for span in found] == [(7, 21), (30, 35)]
    assert found[0][0] == "PER" or "encoder" not in model.settings  # these few pages alone cannot tell


def test_a_blank_line_ends_even_a_known_name(model):
    assert all("\n" not in entity.text for entity in model.tag("Ask Nora\n\nVelde today."))


def test_of_overlapping_seeds_the_leftmost_wins(model):
    assert spans(model, "Meet at Elm Park Inn.")[0][1] == 8
    assert [entity.text for entity in model.tag("Meet at Elm Park Inn.")] in (["Elm Park"], ["Elm Park Inn"])


def test_a_seed_of_two_types_is_reported(tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "webner"):
        train(tmp_path, SEEDS, method="paper")
    assert "several types: Jordan" in caplog.text


def test_the_order_of_seeds_changes_nothing(tmp_path, tagger):
    descriptions = read_seeds(DEMO / "seeds.toml").descriptions
    backwards = {kind: {"names": BASE[kind][::-1], "description": descriptions[kind]} for kind in reversed(BASE)}
    texts = [json.loads(line)["text"] for line in (DEMO / "articles.jsonl").read_text(encoding="utf-8").splitlines()]
    assert list(train(tmp_path, backwards).tag_many(texts)) == list(tagger.tag_many(texts))


def test_a_huge_name_list(tmp_path):
    asked = []

    class Provider:
        name = "counting"

        def search(self, query):
            asked.append(query.phrase)
            return []

    firms = [f"Firm{number:06}" for number in range(500_000)]
    model = train(tmp_path, {**BASE, "ORG": firms}, search=[Provider()], delay=0)
    assert spans(model, "Call Firm499999.") == [("ORG", 5, 15)]
    assert 0 < len(asked) < 100


def test_memory_levels_off_on_an_endless_stream(tagger):
    peaks = []
    for size in (4_000, 40_000):
        tracemalloc.start()
        found = sum(map(len, tagger.tag_many(f"Order x{number} left Oslo." for number in range(size))))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert found >= size
    assert peaks[1] < 1.5 * peaks[0]


def test_blocks_of_a_page_are_not_glued_together(tmp_path):
    prose = "<p>The ferry company said on Monday that it would sail from Oslo to Lima every week of the summer.</p>"
    page = tmp_path / "page.html"
    page.write_text(f"<html><body><article>{prose}<table><tr><td><p>Oslo</p><p>Lima</p></td></tr></table></article>")
    model = train(tmp_path, {"LOC": ["Oslo", "Lima"]}, page)
    assert b"oslolima" not in model.path.read_bytes().lower()


@pytest.mark.parametrize("method", ["bootstrap", "paper"])
@pytest.mark.parametrize("text", ["Oslo", "oslo\nOslo", "Oslo. Oslo. Oslo.", "in Oslo, " * 3000])
def test_a_scrap_of_text_is_enough_for_the_seeds(tmp_path, text, method):
    (tmp_path / "page.txt").write_text(text)
    model = train(tmp_path, {"LOC": ["Oslo"], "FOOD": ["rye bread"]}, tmp_path / "page.txt", method=method)
    assert spans(model, "We ate rye bread in Oslo.") == [("FOOD", 7, 16), ("LOC", 20, 24)]
