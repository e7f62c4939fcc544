import json
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from stand_ins import TEXTS, Listed, article, collect

from webner.collect import files
from webner.collect.collector import Collector
from webner.collect.page import Query
from webner.collect.sources import Sources
from webner.errors import InputError, SourceError
from webner.workers import Pool, executor


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pages").mkdir()
    return tmp_path / "pages"


def write(path, *texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def found(folder, *queries, cache="cache", **options):
    return [page.text for page in collect(folder.parent / cache, corpus=[folder], queries=queries, **options)[0]]


def sample(folder, words, cache="cache"):
    with Collector(Sources(corpus=[folder], cache=folder.parent / cache), Pool()) as collector:
        return [page.text for page in collector.sample(words)]


def test_a_folder_gives_its_texts_and_names_what_it_skips(folder):
    (folder / "sub").mkdir()
    (folder / "a.txt").write_text("We met in Oslo.")
    (folder / "sub" / "b c.txt").write_text("Oslo was cold.")
    (folder / "empty.txt").touch()
    (folder / "map.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    for _ in "indexed", "cached":
        pages, report = collect(folder.parent / "cache", corpus=[folder])
        assert sorted(page.url for page in pages) == ["pages/a.txt#L1", "pages/sub/b c.txt#L1"]
        assert all(page.local for page in pages)
        assert sorted(name.split(": ")[0] for name in report.skipped_files) == [
            f"{folder}/empty.txt",
            f"{folder}/map.png",
        ]


def test_bad_records_are_counted_and_the_first_are_placed(folder):
    (folder / "a.jsonl").write_text('{"text": "Oslo"}\n' + "{oops\n" * 100)
    pages, report = collect(folder.parent / "cache", corpus=[folder])
    assert (len(pages), report.dropped["bad record"], len(report.bad_records)) == (1, 100, 20)
    assert report.bad_records[0].startswith(f"{folder}/a.jsonl, line 2: not valid JSON")


def test_a_corpus_without_text_says_why(folder):
    (folder / "a.jsonl").write_text('{"body": "Oslo"}')
    with pytest.raises(SourceError, match="--text-field"):
        found(folder, "Oslo")
    assert found(folder, "Oslo", text_field="body") == ["Oslo"]


@pytest.mark.parametrize(
    "phrase, hit, miss",
    [
        ("New York", "Back in New\nYork.", "York is new."),
        ("杭州", "他去了杭州西湖", "苏杭的州长"),
        ("São Paulo", "in Sao Paulo", "Paulo Sao"),
        ('"AT&T" OR x*', "at t or x", "AT&T"),
    ],
)
def test_a_query_is_a_phrase(folder, phrase, hit, miss):
    write(folder / "a.jsonl", hit, miss)
    assert found(folder, phrase, "++", "\0") == [hit]


def test_the_exact_spelling_and_the_hint_come_first(folder):
    country, language = "Aid reached Jordan, a dry country with few wells.", "We still write it in C++ here."
    write(folder / "a.jsonl", "Jordan scored.", country, "Vitamin C.", "C, C, C.", language)
    assert found(folder, Query("Jordan", "a place: a country or city", 1), Query("C++", limit=1)) == [country, language]


def test_the_index_follows_its_files_and_reads_only_those_that_changed(folder, monkeypatch):
    for name in "abc":
        write(folder / f"{name}.jsonl", f"Oslo {name}")
    assert len(found(folder, "Oslo")) == 3
    write(folder / "a.jsonl", "Lima a")
    (folder / "b.jsonl").unlink()
    write(folder / "d.jsonl", "Oslo d")
    opened, read_file = [], files.read_file
    monkeypatch.setattr(files, "read_file", lambda file, *a, **k: opened.append(file[-7]) or read_file(file, *a, **k))
    assert (sorted(found(folder, "Oslo")), found(folder, "Lima"), opened) == (
        ["Oslo c", "Oslo d"],
        ["Lima a"],
        ["a", "d"],
    )


def test_results_do_not_depend_on_the_history_of_the_index(folder):
    write(folder / "b.jsonl", *TEXTS[20:])
    found(folder, "said")
    write(folder / "a.jsonl", *TEXTS[:20])
    assert found(folder, Query("said", limit=9)) == found(folder, Query("said", limit=9), cache="fresh")
    assert sample(folder, 900) == sample(folder, 900, "fresh")


def test_a_sample_is_spread_evenly_and_stops_at_its_size(folder):
    write(folder / "a.jsonl", *(f"story {number}" for number in range(3000)))
    numbers = [int(text.split()[1]) for text in sample(folder, 1200)]
    assert len(numbers) == 600
    assert all(160 < sum(n // 1000 == third for n in numbers) < 240 for third in range(3))
    assert len(sample(folder, 10**6)) == 3000


def test_no_page_comes_twice_and_repeats_are_dropped(folder):
    footer = "All rights reserved by the publisher of this paper."
    write(
        folder / "a.jsonl", f"{TEXTS[0]}\n{footer}", f"{TEXTS[1]}\n{footer}", f"{TEXTS[0]}\n{footer}\nShare", TEXTS[2]
    )
    with Collector(Sources(corpus=[folder], cache=folder.parent / "cache"), Pool()) as collector:
        pages = [*collector.search([Query("Oslo")]), *collector.search([Query("Norway")]), *collector.sample(10**6)]
    assert (len(pages), sum(footer in page.text for page in pages)) == (3, 1)
    assert (collector.report.dropped, collector.report.repeated_lines) == ({"duplicate": 1}, 1)


def test_long_files_and_records_are_cut_into_pages_without_loss(folder):
    lines = [f"Line number {number} of a long file that never seems to end." for number in range(4000)]
    (folder / "a.txt").write_text("\n".join(lines[:2000]))
    write(folder / "b.jsonl", "\n".join(lines[2000:]))
    pages = sample(folder, 10**6)
    assert max(map(len, pages)) <= 20_000
    assert sorted("\n".join(pages).splitlines()) == sorted(lines)


def test_wrapped_paragraphs_are_rejoined(folder):
    paragraphs = TEXTS[0].splitlines()
    (folder / "a.txt").write_text("\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs), newline="\r\n")
    assert [line for line in found(folder, "Oslo")[0].splitlines() if line] == paragraphs


def test_html_is_extracted_by_workers(folder):
    for number in range(3):
        (folder / f"{number}.html").write_text(article(number))
    with executor(2) as pool, Collector(Sources(corpus=[folder], cache=folder.parent / "cache"), pool) as collector:
        assert sorted(page.text for page in collector.sample(10**6)) == sorted(TEXTS[:3])


def test_two_runs_can_index_at_once(folder):
    write(folder / "a.jsonl", *(f"Oslo {number}" for number in range(3000)))
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: sample(folder, 10**6), range(2))
    assert first == second and len(first) == 3000


def test_a_private_query_stays_on_this_machine(folder):
    write(folder / "a.jsonl", "Project Zzyqua is secret.")
    remote = Listed([])
    pages, _ = collect(
        folder.parent / "cache", remote, corpus=[folder], queries=["Oslo", Query("Zzyqua", private=True)]
    )
    assert (len(pages), remote.asked) == (1, ["Oslo"])


def test_a_damaged_cache_is_named(folder):
    write(folder / "a.jsonl", "Oslo")
    found(folder, "Oslo")
    next((folder.parent / "cache").glob("*.db")).write_text("not a database" * 100)
    with pytest.raises(SourceError, match="delete the files there"):
        found(folder, "Oslo")


@pytest.mark.parametrize(
    "options",
    [{"delay": -1}, {"max_pages": 0}, {"refresh": True, "offline": True}, {"contact": "a\r\nb: c"}, {"language": "xx"}],
)
def test_bad_options_are_refused(folder, options):
    with pytest.raises(InputError):
        found(folder, "Oslo", **options)
