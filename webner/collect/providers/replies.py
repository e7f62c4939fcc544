"""What the providers share: phrase queries, and reading replies that may be anything."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from webner.errors import SourceError

_LONGEST_PHRASE = 250  # characters; Wikipedia takes queries of 300


def quoted(phrase: str) -> str:
    """A phrase query in which nothing can act as an operator."""
    return '"' + " ".join(re.sub(r'["“”\\]', " ", phrase).split()[:40])[:_LONGEST_PHRASE] + '"'


def without_login(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url, count=1)


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Treat a reply of the wrong shape, such as a login page, as a failure rather than as no hits."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise SourceError(f"the reply is not {what}") from error
