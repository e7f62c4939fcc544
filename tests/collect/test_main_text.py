import csv
import json
import lzma
import tarfile
from pathlib import Path

import pytest
from benchmark_crawl import main_text_f1
from hypothesis import given, settings
from hypothesis import strategies as st
from stand_ins import TEXTS, article

from webner.collect.boilerplate import main_text, title_and_text
from webner.collect.providers.wikitext import plain_text

PAGES = Path(__file__).parents[3] / "shared" / "pages"
shared = pytest.mark.skipif(not PAGES.is_dir(), reason="needs the real pages in ../shared/pages")


def test_menus_and_footers_go():
    assert title_and_text(article(0).encode()) == ("Story 0", TEXTS[0])


def test_a_lone_paragraph_is_a_page():
    assert main_text("<p>Ask Nora in Oslo.</p>") == "Ask Nora in Oslo."


@pytest.mark.parametrize(
    "blocks",
    [
        "<td><p>Oslo</p><p>Lima</p></td>",
        "<table><tr><td><p>Oslo</p><p>Lima</p></td></tr></table>",
        "<table><tr><td>Oslo</td><td>Lima</td></tr></table>",
        "<ul><li><div>Oslo</div><div>Lima</div></li></ul>",
        "<ul><li>Oslo<br>Lima</li></ul>",
    ],
)
def test_blocks_are_never_glued(blocks):
    assert main_text(blocks) == "Oslo\nLima"
    assert main_text(article(0).replace("</article>", f"{blocks}</article>")) == f"{TEXTS[0]}\nOslo\nLima"


def test_the_servers_charset_is_used():
    assert title_and_text("<p>Ωμέγα</p>".encode("iso-8859-7"), "iso-8859-7")[1] == "Ωμέγα"


@shared
def test_main_text_of_real_pages():
    with lzma.open(PAGES / "articles.jsonl.xz") as lines:
        assert main_text_f1([json.loads(line) for line in lines]) >= 0.95


@shared
def test_legacy_encodings():
    with tarfile.open(PAGES / "encodings.tar.xz") as archive:
        pages = {Path(member.name).name: archive.extractfile(member).read() for member in archive if member.isfile()}
    index = csv.DictReader(pages.pop("index.tsv").decode().splitlines(), delimiter="\t")
    right = {row["file"]: title_and_text(pages[row["file"]].decode(row["encoding"], "replace")) for row in index}
    wrong = {name for name in right if title_and_text(pages[name]) != right[name]}
    assert len(right) == 24 and all(map(any, right.values()))
    assert wrong <= {"de-windows-1252-declared-latin1.html", "en-windows-1252-undeclared.html"}  # see docs/sources.md


def test_wikitext_gives_its_prose():
    wikitext = """{{Infobox city|name=Oslo|mayor={{nowrap|Someone}}}}
[[File:Harbour.jpg|thumb|The [[harbour]] at dusk]]
'''Oslo''' ({{IPA|x}}) is the [[Capital city|capital]] of
[[Norway]].<ref name="a">{{cite web|title=T}} Smith 2001</ref> See [[Oslo: A History]] by A&amp;B.<!-- check -->
== Districts ==
* [[Frogner]]
* Sagene<br/>Alna
{| class="wikitable"
| 1 || 2
|}
[[Category:Cities]] __NOTOC__"""
    assert plain_text(wikitext) == "Oslo is the capital of Norway. See Oslo: A History by A&B.\nFrogner\nSagene\nAlna"


@pytest.mark.parametrize("opening", ["{{a|", "[[a|", "<b>", "<ref ", "{|\n"])
def test_wikitext_is_read_only_until_too_much_is_left_open(opening):
    text = plain_text("Oslo.\n\n" + opening * 50_000 + "Lima.")
    assert text.startswith("Oslo.") and "Lima" not in text


MARKUP = [
    "<p>",
    "</p>",
    "<li>",
    "<td>",
    "<div>",
    "<br>",
    "<html",
    "<!--",
    "-->",
    ">",
    "&#0;",
    "&#xD800;",
    "&#12;",
    "\0",
]
MARKUP += ["{{", "}}", "[[", "]]", "{|", "|}", "|", "\n", "==", "<ref>", "</ref>", "'''", "[http://a ", "Oslo "]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), max_size=25).map("".join))
def test_any_markup_gives_trimmed_lines(markup):
    for text in main_text(markup.encode()), plain_text(markup):
        assert not text or all(line and line == line.strip() for line in text.split("\n"))
