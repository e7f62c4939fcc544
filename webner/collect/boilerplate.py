"""Strip an HTML page down to its main text."""

import re

import requests  # noqa: F401 - silences a warning about SOCKS that importing trafilatura alone would print
import trafilatura
from bs4 import UnicodeDammit

MAX_TAGS = 200_000  # read from one page; extraction takes about 15 ms per thousand

# Inside these holders trafilatura runs blocks together ("OsloLima"), so each block's edges are marked beforehand.
_HEADINGS = [f"h{level}" for level in range(1, 7)]
_HOLDERS = {"li", "td", "th", "dd", "dt", "blockquote", "figcaption", "a", "span", *_HEADINGS}
_BLOCKS = ["p", "div", "br", "section", "article", "header", "li", "dd", "dt", "blockquote", *_HEADINGS]
_EDGE = "\u241e"
_LIST_MARK = re.compile(r"^\s*- ")
_TABLE_RULE = re.compile(r"[|\s-]*")


def main_text(html: bytes | str) -> str:
    """The page's main text, one block a line; empty if it has none."""
    return title_and_text(html)[1]


def title_and_text(html: bytes | str, charset: str = "") -> tuple[str, str]:
    """`charset` is the one that the server named, if any."""
    if isinstance(html, bytes):
        html = decode(html, charset)
    if html.count("<") > MAX_TAGS:
        html = "<".join(html.split("<", MAX_TAGS)[:-1])
    tree = trafilatura.load_html(html if re.search("<html", html[:50], re.IGNORECASE) else f"<html>{html}</html>")
    if tree is None:
        return "", ""
    title = " ".join((tree.findtext(".//title") or "").split())
    for block in tree.iterdescendants(_BLOCKS):
        if block.getparent().tag in _HOLDERS and (block.tag == "br" or block.text_content().strip()):
            block.text = None if block.tag == "br" else _EDGE + (block.text or "")
            block.tail = _EDGE + (block.tail or "")
    text = trafilatura.extract(tree, fast=True, include_comments=False) or ""
    return title, "\n".join(block for line in text.splitlines() for block in _blocks(line))


def decode(page: bytes, charset: str = "") -> str:
    return UnicodeDammit(page, user_encodings=["utf-8", charset or "utf-8"], is_html=True).unicode_markup or ""


def _blocks(line: str) -> list[str]:
    """Split a line at marked edges and table cells, and drop the marks that trafilatura adds."""
    if line.startswith("|"):
        line = "" if _TABLE_RULE.fullmatch(line) else re.sub(r"(?<!\\)\|", _EDGE, line).replace("\\|", "|")
    return [block.strip() for block in _LIST_MARK.sub("", line).split(_EDGE) if block.strip()]
