import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import webner
from webner.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "numeric.md").read_text(encoding="utf-8")
TABLE = re.findall(r"^\| `(.+)` \| (\w+) \| `(.+)` \| ?(\w*) \|$", PAGE, re.MULTILINE)


@pytest.fixture(scope="module")
def numeric(trained):
    return webner.load(trained, numeric=True)


def values(tagger, text):
    return [(e.text, e.type, e.value, e.unit) for e in tagger.tag(text) if e.type not in tagger.model.types]


def test_the_manuals_values(numeric):
    assert len(TABLE) == PAGE.count("\n| `")
    for text, kind, value, unit in TABLE:
        assert values(numeric, f"It said {text}, we hear.") == [(text, kind, json.loads(value), unit or None)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on May 3 , 2021 for $ 5 or 7 %", ["2021-05-03", 5, 7]),
        ("in 2000 troops met 2000 soldiers", ["2000", 2000]),
        ("We may march in May, said Theresa May.", ["--05"]),
        ("on 31 February 2020 or 29 February", [31, "2020-02", "--02-29"]),
        ("from 1990-1995, 5-7 or -2", ["1990", "1995", 5, 7, -2]),
        ("no one, one of them, one dog", [1]),
        ("a hundred and five, twenty five trillion, half a million", [105, 25 * 10**12, 500_000]),
        ("1,00,000 or 1 000 or 1,5 or 50 cents", [100_000, 1000, 1.5, 0.5]),
        ("at 9am, 12 a.m. and 9.30pm", ["09:00", "00:00", "21:30"]),
        ("1.2.3, 5km, COVID-19, two-thirds, twenty-first, a@b", []),
        ("write to 2020@x.org.", ["2020@x.org"]),
        ("9" * 5000, []),
    ],
    ids=range(12),
)
def test_values(numeric, text, expected):
    assert [value for _, _, value, _ in values(numeric, text)] == expected


def test_a_number_in_a_name_stays_there(kb):
    webner.KnowledgeBase(kb).correct("Apollo 11", "ORG")
    entities = webner.load(kb, numeric=True).tag("Apollo 11 had 3 seats.")
    assert [(e.text, e.type) for e in entities] == [("Apollo 11", "ORG"), ("3", "NUMBER")]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dates().filter(lambda day: 1000 <= day.year < 3000), st.integers(0, 10**15))
def test_written_values_come_back(numeric, day, cents):
    text = f"{day:%d %B %Y}; {day:%b %d, %Y}; {day}; £{cents // 100:,}.{cents % 100:02}"
    assert [value for _, _, value, _ in values(numeric, text)] == [str(day)] * 3 + [cents / 100]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from([*"0139-−:/., $%@٣", "31", "2020", "May", "a", "half", "two", " million", "pm", "ſix"]))
)
def test_no_text_breaks_it(numeric, parts):
    text = "".join(parts)
    assert all(text[e.start : e.end] == e.text for e in numeric.tag(text))


@pytest.mark.parametrize("format", ["text", "jsonl", "csv", "html"])
def test_formats_show_values(trained, format):
    result = CliRunner().invoke(main, ["tag", str(trained), "--numeric", "--format", format], input="on 3 May 2021")
    assert "2021-05-03" in result.stdout
