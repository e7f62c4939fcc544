"""Tokens, sentences, case signatures and features: one compiled implementation for learning and tagging."""

import numpy as np

from webner.text import scan as _scan


def tokens(text: str) -> list[tuple[int, int]]:
    """Each token's start and end."""
    return _scan.scan([text]).tokens[["start", "end"]].tolist()


def sentences(text: str) -> list[tuple[int, int]]:
    """Each sentence's start and end. A line break always ends one."""
    found = _scan.scan([text]).tokens
    firsts = np.flatnonzero(found["flags"] & _scan.SENTENCE)
    lasts = np.append(firsts, len(found))[1:] - 1
    return list(zip(found["start"][firsts].tolist(), found["end"][lasts].tolist(), strict=True))


def fold(text: str) -> str:
    """The form in which words and names are stored and compared: `AT&T` is `at & t`, and `São` is `sao`."""
    found = _scan.scan([text])
    return found.spell(0, len(found.letters)).strip()
