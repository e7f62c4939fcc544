"""Tell which language a page is in."""

from functools import cache
from typing import Any

from webner.errors import InputError

_SAMPLE = 1_000  # characters, from the middle of a page
_SHORTEST = 100  # below this a guess is not worth acting on


def language_of(text: str) -> str | None:
    """A code such as "en", or None for a text too short to tell."""
    if len(text) < _SHORTEST:
        return None
    start = max(len(text) - _SAMPLE, 0) // 2
    return _identifier().classify(text[start : start + _SAMPLE])[0]


def check_language(code: str) -> None:
    if code not in (known := _identifier().labels):
        raise InputError(f'Unknown language "{code}". Use one of: {", ".join(sorted(known))}.')


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # The others are often taken for a larger neighbour: one Chinese page in seven is otherwise called Wu.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier
