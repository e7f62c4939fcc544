import csv
import gzip
import io
import json
import os
import random
import select
import signal
import subprocess
import sys
import threading
from collections import namedtuple
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import lxml.html
import pytest
from click.testing import CliRunner

from webner.cli import main
from webner.export import batches, formats
from webner.export.bulk import tag_files
from webner.gold import read_gold
from webner.tag.entity import Entity

TEXT = "The engineer Nora Velde said that she lives in Oslo.\r\nShe moved to Lima last year."
PAGE = f"<html><body><nav><a href='/'>Home</a></nav><article><p>{(TEXT + ' ') * 4}</p></article></body></html>"
JSONL = ("--input", "jsonl", "--format", "jsonl")


@pytest.fixture
def run(kb):
    return lambda *arguments, stdin="": CliRunner().invoke(main, ["tag", str(kb), *map(str, arguments)], input=stdin)


@pytest.fixture
def entities(tagger):
    found = tagger.tag(TEXT)
    assert len(found) >= 2
    return found


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def five(entity):
    return dict(zip(Entity._fields[:5], entity, strict=False))


def rendered(format, text, found):
    batch = batches.Batch([text], [("=a<b>.txt", 1, 0, "@1")], [None])
    return format.render(formats.Tagged(batch, [found], ["T"], False)).decode()


def test_records_come_back_in_order_with_their_fields(run, entities):
    given = [
        {"text": TEXT, "n": 2**70, "é": [1.5, None]},
        {"text": ""},
        {"text": "a\u2028b", "entities": 1, "n": 2**70},
    ]
    done = run(*JSONL, stdin="".join(json.dumps(record, ensure_ascii=False) + "\r\n" for record in given))
    assert (done.exit_code, done.stderr) == (0, "")
    assert records(done) == [
        record | {"entities": found} for record, found in zip(given, [list(map(five, entities)), [], []], strict=True)
    ]


def test_a_folder_of_every_kind_carries_its_sources(run, tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT.encode("utf-16"))
    (tmp_path / "b.html").write_text(PAGE)
    lines = [{"body": TEXT}, {"body": TEXT, "id": 7}, {"body": TEXT, "file": "mine"}]
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    (tmp_path / "d.png").write_bytes(b"\x89PNG\0")
    done = run(tmp_path, "--format", "jsonl", "--text-field", "body")
    found = records(done)
    assert [Path(row.get("file", "")).name for row in found] == ["a.txt", "b.html", "c.jsonl.gz", "", "mine"]
    assert found[0]["text"] == TEXT and "Home" not in found[1]["text"] and all(row["entities"] for row in found)
    assert done.exit_code == 0 and "d.png" in done.stderr


def test_addresses(run, tmp_path):
    (tmp_path / "page.html").write_text(PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        done = run(url + "gone.html", url + "page.html", "--format", "jsonl")
        server.shutdown()
    [found] = records(done)
    assert found["file"] == url + "page.html" and found["entities"]
    assert done.exit_code == 1 and "gone.html" in done.stderr


def test_bad_records_lose_nothing_else(run, tmp_path):
    (tmp_path / "in.jsonl").write_bytes(b'{"text": "a"}\n{oops\n{"text": 5}\n{"text": "\xff"}\n{"text": "b"}')
    done = run(tmp_path / "in.jsonl", "--format", "jsonl")
    assert [(row["text"], row["line"]) for row in records(done)] == [("a", 1), ("b", 5)]
    assert done.exit_code == 1 and all(f"in.jsonl, line {line}:" in done.stderr for line in (2, 3, 4))


def test_text_is_the_input_with_brackets(run, entities):
    expected = TEXT
    for entity in reversed(entities):
        expected = f"{expected[: entity.start]}[{entity.type} {entity.text}]{expected[entity.end :]}"
    assert run(stdin=TEXT).stdout_bytes.decode() == expected + "\n"


def test_a_terminal_gets_colour(kb, tmp_path, monkeypatch):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    (tmp_path / "a.txt").write_text("\x1b]0;title\x07 " + TEXT)
    for no_colour, coloured in (("", True), ("1", False)):
        monkeypatch.setenv("NO_COLOR", no_colour)
        tag_files(kb, tmp_path / "a.txt", screen := Terminal())
        assert (b"\x1b[" in screen.getvalue()) == coloured and b"\x1b]" not in screen.getvalue()


def test_conll_reads_back_as_the_same_entities(run, tagger, tmp_path):
    words = ["Nora Velde", "Oslo", "Lima", "said", "in", ".", ",", "\n", "\n\n", "Mr.", "杭州", "AT&T", "\u200c"]
    chance = random.Random(0)
    texts = [" ".join(["we", *chance.choices(words, k=12)]) for _ in range(100)]
    run("--input", "jsonl", "-o", tmp_path / "o.conll", stdin="\n".join(json.dumps({"text": text}) for text in texts))
    for text, document in zip(texts, read_gold(tmp_path / "o.conll"), strict=True):
        expected = [("".join(entity.text.replace("\u200c", "").split()), entity.type) for entity in tagger.tag(text)]
        assert [("".join(document.text[start:end].split()), kind) for start, end, kind in document.spans] == expected


@pytest.mark.parametrize("format", formats.FORMATS)
def test_input_without_entities_or_text(run, format):
    for text in ("", " ", "the soup"):
        done = run("--format", format, stdin=text)
        assert done.exit_code == 0 and ("soup" in done.stdout) == ("soup" in text and format != "csv")


def test_a_long_file_comes_in_pieces_with_offsets_into_the_file(run, tmp_path, monkeypatch, entities):
    monkeypatch.setattr(batches, "PIECE_CHARACTERS", 200)
    whole = (TEXT + "\n\n") * 20
    (tmp_path / "long.txt").write_bytes(whole.encode())
    rows = list(csv.DictReader(io.StringIO(run(tmp_path / "long.txt", "--format", "csv").stdout)))
    assert [whole[int(row["start"]) : int(row["end"])] for row in rows] == [entity.text for entity in entities] * 20
    pieces = records(run(tmp_path / "long.txt", "--format", "jsonl"))
    assert len(pieces) > 5 and all(whole.startswith(piece["text"], piece.get("offset", 0)) for piece in pieces)


def test_text_stays_text_in_a_page_and_a_spreadsheet():
    text, kind = '=1+1<script src="x">&amp;', '"><i>'
    page = lxml.html.fromstring(rendered(formats.FORMATS["html"], text, [Entity(0, 12, text[:12], kind, 1.0)]))
    assert {element.tag for element in page.iter()} == {"div", "h2", "p", "mark"}
    assert (page.find("p").text_content(), page.find("p/mark").get("data-type")) == (text, kind)
    [row] = csv.reader([rendered(formats.FORMATS["csv"], text, [Entity(0, 4, "=1+1", "-T", 1.0)])])
    assert row == ["'=a<b>.txt", "1", "'@1", "0", "4", "'=1+1", "'-T", "1.0", ""]


def test_further_fields_of_an_entity_are_kept():
    found = [namedtuple("Rich", "start end text type score value canonical")(0, 2, "$5", "T", 1.0, 5, None)]
    assert json.loads(rendered(formats.FORMATS["jsonl"], "$5", found))["entities"] == [five(found[0]) | {"value": 5}]
    assert next(csv.reader([rendered(formats.FORMATS["csv"], "$5", found)]))[-1] == '{"value":5}'


def test_min_score(run, entities):
    least = max(entity.score for entity in entities)
    [found] = records(run("--format", "jsonl", "--min-score", least, stdin=TEXT))
    assert found["entities"] == [five(entity) for entity in entities if entity.score == least]


def test_output_files_are_whole_or_unchanged(run, kb, tmp_path):
    source, output = tmp_path / "a.txt", tmp_path / "out.jsonl.gz"
    source.write_text(TEXT)
    for _ in range(2):  # the second run must not read the first one's output
        assert run(tmp_path, "-o", output).exit_code == 0
        assert len(gzip.decompress(output.read_bytes()).splitlines()) == 1
    before = {path: path.read_bytes() for path in (kb, source, output)}
    for arguments, message in [
        ((source, "-o", output, "--min-score", 2), "from 0 to 1"),
        ((source, "-o", source), "also being read"),
        ((source, "-o", kb), "also being read"),
        ((source, "Nora Velde left.", "-o", output), "pipe it in"),
        ((source, "-o", tmp_path / "no" / "out.csv"), "folder that exists"),
        ((source, "-o", tmp_path / "r.db", "--format", "csv"), "takes no --format"),
    ]:
        done = run(*arguments)
        assert done.exit_code == 1 and message in done.stderr
    assert {path: path.read_bytes() for path in before} == before
    assert sorted(tmp_path.iterdir()) == sorted(before)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and signals")
@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C"])
def test_a_record_is_answered_at_once_and_the_end_is_quiet(kb, tagger, ending):
    line, pipes = json.dumps({"text": TEXT}).encode() + b"\n", dict.fromkeys(["stdin", "stdout", "stderr"], -1)
    default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
    command = [sys.executable, "-m", "webner", "tag", kb, *JSONL]
    with subprocess.Popen(command, bufsize=0, preexec_fn=default, **pipes) as process:
        process.stdin.write(line)
        assert select.select([process.stdout], [], [], 120)[0]
        assert json.loads(process.stdout.readline())["entities"]
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(line)
        assert (process.wait(60), process.stderr.read()) == (130 if ending == "Ctrl-C" else 0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gets_a_message(run):
    done = run("-o", "/dev/full", stdin=TEXT)
    assert done.exit_code == 1 and "No space left" in done.stderr


def test_tagging_text_imports_no_web_or_encoder_code(kb):
    command = [sys.executable, "-X", "importtime", "-m", "webner", "tag", kb]
    listed = subprocess.run(command, input=TEXT, capture_output=True, text=True, check=True).stderr
    modules = {line.split("|")[-1].strip() for line in listed.splitlines()}
    assert "numba" in modules and modules & {"requests", "trafilatura", "lxml", "ctranslate2", "distributed"} == set()
