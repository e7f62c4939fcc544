import gzip
import json
import runpy
from pathlib import Path

import pytest

from webner.errors import InputError
from webner.gold import read_gold

SHARED = Path(__file__).parent.parent.parent / "shared"
TOKENS = ["Nora", "Lee", "Velde", "saw", "Oslo", "Lima", "."]
IOB2 = ["B-PER", "I-PER", "I-PER", "O", "B-LOC", "B-LOC", "O"]
TEXT, SPANS = "Nora Lee Velde saw Oslo Lima .", [(0, 14, "PER"), (19, 23, "LOC"), (24, 28, "LOC")]


def conll(tags=IOB2, row="{token} {tag}"):
    return "".join(row.format(n=n, token=TOKENS[n], tag=tag) + "\n" for n, tag in enumerate(tags))


def read(tmp_path, content, name="gold.txt"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_gold(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        conll(),
        conll(["I-PER", "I-PER", "I-PER", "O", "I-LOC", "B-LOC", "O"]),
        conll(["B-PER", "I-PER", "E-PER", "O", "S-LOC", "S-LOC", "O"]),
        conll(["b-PER", "i-PER", "l-PER", "o", "u-LOC", "u-LOC", "o"]),
        "# text = Nora\n" + conll(row="{n}\t{token}\t{tag}\t-\t-"),
        ("My labels\n\ntoken;tag\n" + conll(row="{token};{tag}") + ";\n").encode("utf-8-sig"),
        conll().replace("\n", "\r\n").encode("utf-16"),
        json.dumps({"text": TEXT, "entities": [{"start": a, "end": b, "type": kind} for a, b, kind in SPANS]}),
        json.dumps({"text": TEXT, "spans": [{"start": a / 1, "end": str(b), "label": kind} for a, b, kind in SPANS]}),
        json.dumps({"Text": TEXT, "label": SPANS[::-1]}),
    ],
    ids=range(10),
)
def test_every_scheme_gives_the_same_spans(tmp_path, content):
    [document] = read(tmp_path, content)
    assert (document.text, document.spans, document.pos) == (TEXT, SPANS, None)


def test_documents_sentences_and_parts_of_speech(tmp_path):
    sentence = conll(row="{token} NNP B-NP {tag}") + "\n"
    marked = "-DOCSTART- -X- -X- O\n\n" + sentence * 2 + "-DOCSTART- -X- -X- O\n\n" + sentence
    first, second = read(tmp_path, gzip.compress(marked.encode()), "gold.conll.gz")
    assert (first.text, second.text, second.line) == (f"{TEXT}\n{TEXT}", TEXT, 21)
    assert [first.text[start:end] for start, end in first.tokens] == TOKENS * 2
    assert first.pos == ["NNP"] * 14
    assert [document.text for document in read(tmp_path, sentence * 2)] == [TEXT, TEXT]


def test_chinese_is_joined_without_spaces(tmp_path):
    [document] = read(tmp_path, "去 O\n杭州 B-LOC\n市 I-LOC\n")
    assert (document.text, document.spans) == ("去杭州市", [(1, 4, "LOC")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("Just some prose here.\n", "no column of tags"),
        (conll(["O"] * 7), "no labelled names"),
        (conll() + "Oslo LOC\n", "line 8"),
        (conll() + "Oslo\n", "line 8"),
        ('{"text": "Oslo", "entities": [[0, 9, "LOC"]]}', "line 1: the span at 0-9 does not fit"),
        ('{"text": "In Oslo", "entities": [{"start": 2, "end": 6, "type": "LOC", "text": "Oslo"}]}', "does not fit"),
        ('{"text": "Oslo", "entities": ["Oslo"]}', "is not a span"),
        ('{"text": "Oslo", "entities": []}\n{"text": ', "line 2: not valid JSON"),
    ],
    ids=range(9),
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
@pytest.mark.parametrize("name", ["wikigold", "uner-ewt", "uner-zh", "music"])
def test_real_files_read_as_the_independent_scorer_reads_them(name):
    path = SHARED / "gold" / f"{name}.dev.conll"
    expected = runpy.run_path(str(SHARED / "score.py"))["load"](path.read_text(encoding="utf-8"))
    assert [(document.text, set(document.spans)) for document in read_gold(path)] == expected
