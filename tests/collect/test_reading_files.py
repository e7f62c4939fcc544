import bz2
import gzip
import io
import json
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webner.collect import files
from webner.errors import InputError

TEXT = "Zoë left São Paulo.\r\nA well-\u2028known firm stayed.\r\n"


def read(*paths, **options):
    problems = []
    return list(files.read_documents(paths, problems.append, **options)), problems


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(
    "suffix, pack", [("", bytes), (".gz", gzip.compress), (".BZ2", bz2.compress), (".xz", lzma.compress)]
)
def test_text_comes_back_exactly_however_it_was_saved(tmp_path, encoding, suffix, pack):
    record = json.dumps({"id": 7, "text": TEXT}, ensure_ascii=False)
    (tmp_path / f"a.TXT{suffix}").write_bytes(pack(TEXT.encode(encoding)))
    (tmp_path / f"b.jsonl{suffix}").write_bytes(pack(f"\r\n{record}\r\n\r\n".encode(encoding)))
    (plain, record), problems = read(tmp_path)
    assert (plain.text, record.text, record.record["id"], record.line, problems) == (TEXT, TEXT, 7, 2, [])


def test_a_bad_record_is_placed_and_costs_only_itself(tmp_path):
    path = tmp_path / "a.jsonl"
    lines = [b'{"text": "one"}', b'{"text": "cut', b'{"body": "x"}', b'{"text": 3}', b'{"text": "caf\xe9"}', b"7"]
    path.write_bytes(b"\n".join([*lines, b"[" * 100_000, b'{"Text": "two"}']))
    documents, problems = read(path)
    assert [document.text for document in documents] == ["one", "two"]
    causes = ["not valid JSON", "(found: body)", "not a string", "not UTF-8", "not a JSON object", "not valid JSON"]
    for line, (problem, cause) in enumerate(zip(problems, causes, strict=True), 2):
        assert str(problem).startswith(f"{path}, line {line}: ") and cause in problem.reason


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_read_like_json_lines(tmp_path, indent):
    (tmp_path / "a.json").write_text(json.dumps([{"body": "one"}, {"body": "two"}], indent=indent))
    assert [document.text for document in read(tmp_path, text_field="body")[0]] == ["one", "two"]


def test_old_mac_line_ends_and_a_stray_nul_are_read_but_a_picture_is_not(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "one"}\r{"text": "two"}\r')
    (tmp_path / "b.txt").write_bytes(b"three\0four")
    (tmp_path / "c.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    documents, [problem] = read(tmp_path)
    assert [document.text for document in documents] == ["one", "two", "three\0four"]
    assert problem.harmless and "binary" in problem.reason


def test_a_truncated_archive_keeps_its_beginning(tmp_path):
    packed = gzip.compress("".join(f'{{"text": "story {n}"}}\n' for n in range(20_000)).encode())
    (tmp_path / "a.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    documents, [problem] = read(tmp_path)
    assert len(documents) > 5_000 and "cannot be read to its end" in problem.reason and not problem.harmless


def test_text_in_a_legacy_encoding_is_refused_at_its_line(tmp_path):
    (tmp_path / "a.txt").write_bytes("one\ncafé".encode("cp1252"))
    assert read(tmp_path) == ([], [files.Problem(str(tmp_path / "a.txt"), 2, "not UTF-8; save the file as UTF-8")])


def test_sizes_past_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_CHARACTERS", 50)
    monkeypatch.setattr(files, "MAX_HTML_BYTES", 50)
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "x" * 500}) + '\n{"text": "next"}')
    (tmp_path / "b.txt").write_text("x" * 51)
    (tmp_path / "c.html").write_text("x" * 51)
    documents, problems = read(tmp_path)
    assert [(document.text, document.line) for document in documents] == [("next", 2)]
    assert ["at most 50" in problem.reason for problem in problems] == [True] * 3


def test_a_link_back_to_the_folder_is_not_followed_twice(tmp_path):
    (tmp_path / "a.txt").write_text("one")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [document.text for document in read(tmp_path)[0]] == ["one"]


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read(tmp_path / "absent")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.binary() | st.text('{}[]":,\n\\ text').map(str.encode), st.sampled_from(["text", "jsonl"]))
def test_any_bytes_on_standard_input_give_documents_or_problems(data, kind):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        documents, problems = read("-", kind=kind)
    assert documents or problems or not data.decode(json.detect_encoding(data)).strip()
