"""Training with the default encoder, on the demo site's articles."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from places import DEMO

import webner
from webner.encoder import files, judge, model
from webner.encoder.categories import CATEGORIES
from webner.errors import EncoderError
from webner.seeds import read_seeds
from webner.text import scan

SEEDS = read_seeds(DEMO / "seeds.toml")
TEXT = "Chief executive Maria Santos said that Tessel Motors would open a plant in Helsinki."


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


@pytest.fixture(scope="module")
def train(encoder_cache, tmp_path_factory):
    def trained(seeds):
        path = tmp_path_factory.mktemp("taught") / "kb.db"
        return webner.train(path, seeds=seeds, corpus=DEMO / "articles.jsonl", cache=encoder_cache)

    return trained


@pytest.fixture(scope="module")
def taught(train):
    return train(SEEDS)


@pytest.fixture
def accurate(taught, encoder_cache, monkeypatch):
    monkeypatch.setattr("webner.accurate.cache_folder", lambda: encoder_cache)
    return webner.load(taught.path, accurate=True)


def test_it_teaches_words_that_no_page_has(taught):
    for word, kind in ("zurich", "LOC"), ("jennifer", "PER"):
        assert word not in (DEMO / "articles.jsonl").read_text(encoding="utf-8").lower()
        query = "SELECT weights FROM type_weights WHERE value = ? AND template IN ('inside', 'word[0]', 'word[last]')"
        rows = webner.KnowledgeBase(taught.path).sql(query, [word])
        assert taught.types[np.sum([json.loads(row["weights"]) for row in rows], axis=0).argmax()] == kind
    assert found(taught, TEXT) == [("Maria Santos", "PER"), ("Tessel Motors", "ORG"), ("Helsinki", "LOC")]


def test_default_tagging_never_loads_it(taught):
    code = "import sys, webner; webner.load(sys.argv[1]).tag('Oslo'); sys.exit('ctranslate2' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, taught.path], check=True)


def test_types_without_seeds_stay_untagged(train):
    assert found(train({"LOC": SEEDS.names["LOC"]}), TEXT) == [("Helsinki", "LOC")]


def test_names_without_capitals_are_learned(train):
    tagger = train({"PER": SEEDS.names["PER"], "DISEASE": ["measles", "cholera", "influenza", "asthma", "fever"]})
    assert "malaria" in [row.name for row in webner.KnowledgeBase(tagger.path).names("DISEASE")]
    assert found(tagger, "the cook had malaria.") == [("malaria", "DISEASE")]


def test_accurate_tagging_knows_more_and_explains_itself(taught, accurate):
    texts = ["They flew with Lufthansa.", TEXT, "", "nothing here"]
    assert found(accurate, texts[0]) == [("Lufthansa", "ORG")] != found(taught, texts[0])
    assert list(accurate.tag_many(texts)) == [pickle.loads(pickle.dumps(accurate)).tag(text) for text in texts]
    (row,) = webner.KnowledgeBase(taught.path, accurate=True).explain(texts[0])
    assert "encoder" in {item.source for item in row.evidence}
    assert row.total == pytest.approx(accurate.analyse(texts[:1]).scores.max(), abs=0.01)


def test_accurate_tagging_needs_a_teacher(trained):
    with pytest.raises(EncoderError, match="trained with no encoder"):
        webner.load(trained, accurate=True)


def test_a_state_does_not_depend_on_its_batch(encoder_cache):
    encoder = model.load(files.prepare(files.ENGLISH, encoder_cache))
    prompts = [model.prompt(text, 0, 4) for text in ("Oslo is cold", "Lima [MASK] is a long way from here", "Bern")]
    np.testing.assert_allclose(encoder.states(prompts)[:1], encoder.states(prompts[:1]), atol=0.01)
    assert all(encoder.tokenizer.token_to_id(word) for _, words in CATEGORIES for word in words)


def test_a_failed_download_comes_before_any_search(tmp_path, monkeypatch):
    class Provider:
        name = "unused"

        def search(self, query):
            pytest.fail("searched")

    def unreachable(*arguments, **options):
        raise OSError("no route")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with pytest.raises(EncoderError, match="--no-encoder"):
        webner.train(tmp_path / "kb.db", seeds=SEEDS, search=Provider(), cache=tmp_path)


def test_a_capital_in_the_middle_of_a_span_counts():
    tokens = scan.scan(["the 2001 Irish general election"]).tokens
    assert judge.uncapitalised(tokens, np.array([[1, 4], [3, 4]])).tolist() == [False, True]
