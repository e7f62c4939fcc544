"""Reduce wikitext to its prose."""

import re
from collections import Counter
from collections.abc import Iterator

import mwparserfromhell
from mwparserfromhell.nodes import Heading, Tag, Wikilink
from mwparserfromhell.wikicode import Wikicode

_LONGEST = 300_000  # characters read from one page
_DEEPEST = 40  # markup of one kind left open; the parser's time grows with the square of this
_MARKUP = re.compile(r"(\{\{|\[\[|\{\||<!--|<(?![bh]r\b)(?=\w))|(\}\}|\]\]|\|\}(?!\})|-->|</|/>)", re.IGNORECASE)
_OPENED_BY = {"}}": "{{", "]]": "[[", "|}": "{|", "-->": "<!--", "</": "<", "/>": "<"}
_NOT_PROSE = {"ref", "references", "table", "gallery", "math", "score", "syntaxhighlight", "timeline", "imagemap"}
_BLOCKS = {"br", "p", "div", "blockquote", "li", "dd", "dt", "table"}
_NAMESPACED = re.compile(r"\s*[^\s:]+:(?!\s)")  # File:, Category: and their translations; a title's colon has a space
_LEFTOVERS = re.compile(r"'{2,}|__[A-Z]+__| ?\([ ,;]*\)|(?<=\()[ ,;]+")


def plain_text(wikitext: str) -> str:
    """One paragraph or list item a line, without templates, tables, footnotes, headings and pictures."""
    # In wikitext a single line break is a space, unless it ends a list item or a heading.
    wikitext = re.sub(r"(?m)^([*#:;=].*)$", "\n\\1\n", _well_nested(wikitext[:_LONGEST]))
    text = _LEFTOVERS.sub("", "".join(_prose(mwparserfromhell.parse(wikitext, skip_style_tags=True))))
    return "\n".join(line for block in re.split(r"\n\s*\n", text) if (line := " ".join(block.split())))


def _well_nested(wikitext: str) -> str:
    """The page up to the point, if any, where too much markup is open."""
    depth: Counter[str] = Counter()
    for match in _MARKUP.finditer(wikitext):
        kind = match[1] or _OPENED_BY[match[2]]
        depth[kind] = max(depth[kind] + (1 if match[1] else -1), 0)
        if depth[kind] > _DEEPEST:
            return wikitext[: match.start()]
    return wikitext


def _prose(code: Wikicode) -> Iterator[str]:
    for node in code.nodes:
        if isinstance(node, Tag):
            name = str(node.tag).lower()
            edge = "\n\n" if name in _BLOCKS else ""
            yield edge
            if name not in _NOT_PROSE and node.contents:
                yield from _prose(node.contents)
                yield edge
        elif not (isinstance(node, Heading) or (isinstance(node, Wikilink) and _NAMESPACED.match(str(node.title)))):
            yield str(node.__strip__(normalize=True) or "")
