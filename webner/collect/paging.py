"""Turn a corpus's documents into pages of bounded size, one paragraph a line."""

from collections.abc import Iterator

from webner.collect.files import Document
from webner.collect.page import Page

PAGE_CHARACTERS = 5_000  # a text file is cut into pages of about this size
_LONGEST = 20_000  # any other document is cut only past this size
_WIDEST_WRAP = 120


def pages_of(document: Document, name: str) -> Iterator[Page]:
    """A record's own `url` and `title` are kept; any other page is addressed by its file's `name` and line."""
    record = document.record or {}
    url, title = (value if isinstance(value := record.get(key), str) else "" for key in ("url", "title"))
    text = document.text if document.record else _unwrap(document.text)
    start = 0
    while start < len(text):
        end = start + _LONGEST
        if end < len(text):
            cuts = (text.rfind(mark, start + _LONGEST // 2, end) + 1 for mark in ("\n", ". ", "。", " "))
            end = next(filter(None, cuts), end)
        if piece := text[start:end].strip():
            yield Page(url or f"{name}#L{document.line}", title, piece, local=True)
        start = end


def _unwrap(text: str) -> str:
    """Rejoin paragraphs wrapped at a fixed width, which show as short lines that often start in mid-sentence."""
    lines = text.splitlines()
    filled = [line.strip() for line in lines if line.strip()]
    width = max(map(len, filled), default=0)
    continued = sum(a[-1] not in ".!?" and b[0].islower() for a, b in zip(filled, filled[1:], strict=False))
    if not 40 <= width <= _WIDEST_WRAP or 4 * continued < len(filled):
        return "\n".join(lines)
    # A line was wrapped if the next one's first word would not have fitted on it.
    return "".join(
        line.strip() + (" " if after.strip() and len(line) + len(after.split()[0]) >= 0.9 * width else "\n")
        for line, after in zip(lines, [*lines[1:], ""], strict=True)
    )
