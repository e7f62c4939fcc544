"""Regular expressions whose cost grows linearly with the text, whatever the expression."""

from collections.abc import Iterator
from typing import Any

import re2

Regex = Any  # re2 has no public names for these types
Match = Any


def compile_regex(source: str, *, longest: bool = False, any_case: bool = False) -> Regex:
    """Compile an expression that stays on one line, or raise `ValueError`."""
    options = re2.Options()
    options.log_errors, options.never_nl = False, True
    options.longest_match, options.case_sensitive = longest, not any_case
    try:
        return re2.compile(f"(?m){source}".encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace").replace("(?m)", "", 1)) from error


def matches(regex: Regex, data: bytes, most: int) -> Iterator[Match]:
    """Yield the matches of 1 to `most` bytes.

    One search is linear, but a series is not: on a run of `a`, each search for `a*b|a` reads to the end of the line.
    So each series is given a window of whole lines, or a part of one long line.
    """
    at, reach = 0, 4 * most
    while at < len(data):
        end = min(at + reach, len(data))
        resume = end if end == len(data) else data.rfind(b"\n", at, end) + 1 or end - most
        cut = end < len(data) and data[resume - 1] != 10
        for match in regex.finditer(data, at, end if cut else resume):
            start, stop = match.span()
            if start >= resume:
                break
            at = stop
            if 0 < stop - start <= most:
                yield match
        at = max(at, resume)
