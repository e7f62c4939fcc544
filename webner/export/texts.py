"""Read the texts of a user's files."""

import logging
from collections.abc import Iterable, Iterator

from webner.collect import files

log = logging.getLogger(__name__)


def read_texts(paths: Iterable[str], text_field: str = "text") -> Iterator[str]:
    """Whatever cannot be read is logged and passed over."""
    found = files.read_documents(paths, lambda problem: log.warning("Skipped %s", problem), text_field=text_field)
    return (document.text for document in found)
