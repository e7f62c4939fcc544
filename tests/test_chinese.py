"""Training from unspaced text. The pages are made from model-written sentences and invented names."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from test_tagging_docs import blocks
from tokenizers import BertWordPieceTokenizer

import webner
from webner.collect.page import Page
from webner.encoder import files
from webner.learn import teacher
from webner.learn.unspaced import segment
from webner.seeds import read_seeds
from webner.tag import document
from webner.text import scan

PEOPLE = [
    family + given for family in "王李张刘陈赵" for given in ("志强", "秀英", "建军", "丽华", "文斌", "晓燕", "俊杰")
]
PLACES = "杭州 苏州 南京 武汉 成都 西安 青岛 厦门 昆明 长沙 沈阳 兰州 合肥 福州 太原 贵阳".split()  # noqa: SIM905
BODIES = [
    place + trade + kind
    for place in PLACES[:8]
    for trade, kind in [("理工", "大学"), ("电力", "公司"), ("师范", "大学"), ("航运", "公司")]
]
SEEDS = {"PER": PEOPLE[::5], "LOC": PLACES[:8], "ORG": BODIES[::3]}
SENTENCES = [
    "{PER}出生于{LOC}，后来在{ORG}工作。",
    "记者采访了{PER}，他说天气很好。",
    "{PER}表示，明年的计划已经完成。",
    "会议在{LOC}举行，由{PER}主持。",
    "{ORG}宣布，新的项目已经开始。",
    "他们从{LOC}出发，前往{LOC}参观。",
    "她毕业以后加入{ORG}，负责研究工作。",
    "{LOC}的天气很好，游客喜欢参观。",
    "研究已经完成，项目明年开始，计划没有改变。",
    "游客表示，会议以后，记者没有采访。",
    "工作开始以后，他们负责新的研究，后来改变了计划。",
]
MARKS = ["", "", "今年，", "据报道，", "此外，"]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    pick, path = random.Random(0).choice, tmp_path_factory.mktemp("chinese") / "pages.jsonl"
    names = {"PER": PEOPLE, "LOC": PLACES, "ORG": BODIES}
    with path.open("w", encoding="utf-8") as file:
        for kind, title in [(key, name) for key, choices in names.items() for name in choices] * 2:
            text = pick([line for line in SENTENCES if line.startswith(f"{{{kind}}}")]).replace(f"{{{kind}}}", title)
            text += "".join(pick(MARKS) + pick(SENTENCES) for _ in range(6))
            for other, choices in names.items():
                while f"{{{other}}}" in text:
                    text = text.replace(f"{{{other}}}", pick(choices), 1)
            print(json.dumps({"title": title, "text": text}), file=file)
    return path


@pytest.fixture(scope="module")
def chinese(pages):
    return webner.train(pages.with_name("zh.db"), seeds=SEEDS, corpus=pages, encoder=False, cache=pages.parent)


def found(tagger, text):
    return [(entity.text, entity.type) for entity in tagger.tag(text)]


def test_adjacent_seeds_stay_apart(chinese):
    assert [(e.start, e.end, e.type) for e in chinese.tag("杭州苏州3日游")] == [(0, 2, "LOC"), (2, 4, "LOC")]


def test_names_that_are_no_seeds_are_learned(chinese):
    assert {"李建军", "昆明", "苏州电力公司"}.isdisjoint(name for names in SEEDS.values() for name in names)
    expected = [("李建军", "PER"), ("昆明", "LOC"), ("苏州电力公司", "ORG")]
    assert found(chinese, "李建军出生于昆明，后来在苏州电力公司工作。") == expected


def test_a_feature_word_ends_a_name_that_no_page_has(chinese):
    assert found(chinese, "她毕业以后加入长沙电力公司，负责研究工作。") == [("长沙电力公司", "ORG")]


def test_held_out_seeds_estimate_the_quality(chinese):
    quality = {row.type: row for row in webner.KnowledgeBase(chinese.path).info().types}
    assert {kind: row.held_out for kind, row in quality.items()} == {kind: len(SEEDS[kind]) for kind in SEEDS}
    assert quality["LOC"].recall > 0.5


def test_common_words_are_no_names(chinese):
    assert found(chinese, "游客表示，项目已经完成，计划没有改变。") == []


@pytest.mark.parametrize("text", ["杭州", "我们明天去杭州，后天去苏州。", "Hangzhou is 杭州, or so they say."])
def test_a_single_short_page_is_enough_for_the_seeds(text, tmp_path):
    (tmp_path / "page.txt").write_text(text, encoding="utf-8")
    seeds = {"LOC": ["杭州", "苏州", "沪"], "ORG": ["清华大学", "IBM"]}
    tagger = webner.train(tmp_path / "kb.db", seeds=seeds, corpus=tmp_path / "page.txt", encoder=False, cache=tmp_path)
    assert found(tagger, "杭州苏州3日游，IBM") == [("杭州", "LOC"), ("苏州", "LOC"), ("IBM", "ORG")]


@pytest.mark.parametrize(
    ("short", "shared"),
    [("交大", True), ("上交大", True), ("上海", False), ("大学", False), ("大交", False), ("北大", False)],
)
@pytest.mark.parametrize("apart", [False, True])
def test_an_abbreviation_shares_evidence_within_its_document(short, shared, apart):
    text = scan.scan(["上海交通大学，", short] if apart else ["上海交通大学，" + short])
    spans = np.array([[0, 5], [7, 6 + len(short)]])
    heads = document.groups(text.tokens, text.letters, spans, spans[:, 0].searchsorted(text.documents))
    assert heads.tolist() == [0, 0 if shared and not apart else 1]


@pytest.mark.parametrize(
    ("names", "source"), [(["杭州", "苏州", "Oslo"], files.MULTILINGUAL), (["杭州", "Lima", "Oslo"], files.ENGLISH)]
)
def test_the_seeds_choose_the_encoder(names, source, tmp_path):
    (tmp_path / "encoders" / files.REVISIONS[source]).mkdir(parents=True)
    assert teacher.choose_encoder(True, read_seeds({"LOC": names}), tmp_path) == source


def test_words_are_found_without_a_dictionary(pages):
    lines = [json.loads(line)["text"] for line in pages.read_text(encoding="utf-8").splitlines()]
    text = scan.scan(lines)
    spans, _ = segment.first_divisions(text.tokens, segment.characters(text.tokens))
    words = [text.folded(first, last).replace(" ", "") for first, last in spans.tolist()]
    assert len("".join(words)) == len("".join(lines))
    assert {"计划", "研究", "昆明"} <= set(words)


def test_the_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    subprocess.run(["sh", "-ec", "\n".join(blocks("chinese.md", "sh"))], check=True)
    [example] = blocks("chinese.md", "python")
    exec(example, {})


@pytest.fixture(scope="module")
def encoder(pages):
    """A one-layer BERT with random weights, over the pages' characters."""
    folder, width, noise = pages.with_name("encoder"), 16, np.random.default_rng(0)
    folder.mkdir()
    letters = {letter for line in pages.read_text().splitlines() for letter in json.loads(line)["text"]}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "people", "cities", "companies", "things", *sorted(letters)]
    BertWordPieceTokenizer({piece: at for at, piece in enumerate(pieces)}).save(str(folder / "tokenizer.json"))
    layer = "transformer.layer.0."
    linear = ["vocab_transform", *(f"{layer}attention.{part}_lin" for part in ("q", "k", "v", "out"))]
    linear += [f"{layer}ffn.lin1", f"{layer}ffn.lin2"]
    norms = ["embeddings.LayerNorm", "vocab_layer_norm", f"{layer}sa_layer_norm", f"{layer}output_layer_norm"]
    weights = {
        "embeddings.word_embeddings.weight": noise.normal(size=(len(pieces), width)),
        "embeddings.position_embeddings.weight": noise.normal(size=(128, width)) / 10,
        "vocab_projector.bias": np.zeros(len(pieces)),
        **{f"{name}.weight": noise.normal(size=(width, width)) / 4 for name in linear},
        **{f"{name}.weight": np.ones(width) for name in norms},
        **{f"{name}.bias": np.zeros(width) for name in linear + norms},
    }
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text('{"n_layers": 1, "n_heads": 2}')
    return folder


def test_accurate_tagging_consults_the_teacher(pages, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("webner.accurate.cache_folder", lambda: tmp_path)
    webner.train(tmp_path / "kb.db", seeds=SEEDS, corpus=pages, encoder=encoder, cache=tmp_path)
    tagger = webner.load(tmp_path / "kb.db", accurate=True)
    assert found(tagger, "王志强出生于杭州。") == [("王志强", "PER"), ("杭州", "LOC")]
    assert tagger.tag("") == []
    monkeypatch.setattr("webner.accurate._SURE_OF_TYPE", 2)
    assert tagger.analyse(["王志强出生于杭州。"]).evidence["encoder"].any(axis=1).all()


class Library:
    """A search provider over some pages, which notes what it is asked."""

    name = "library"

    def __init__(self, records):
        self.pages = [Page(f"https://library.example/{at}", **record) for at, record in enumerate(records)]
        self.asked = set()

    def search(self, query):
        self.asked.add(query.phrase)
        return [page for page in self.pages if query.phrase in page.text][: query.limit]


def test_learned_names_are_searched_for_unless_only_a_corpus_has_them(pages, tmp_path):
    records = [json.loads(line) for line in pages.read_text().splitlines()]
    library = Library([record for record in records if "昆明" not in record["text"]])
    tagger = webner.train(tmp_path / "kb.db", seeds=SEEDS, corpus=pages, search=library, encoder=False, cache=tmp_path)
    assert found(tagger, "他们从昆明出发，前往长沙参观。") == [("昆明", "LOC"), ("长沙", "LOC")]
    assert "长沙" in library.asked
    assert "昆明" not in library.asked
