"""The cache folder, which holds searches, pages and corpus indexes apart from any knowledge base."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from webner.errors import InputError


def cache_folder(path: str | os.PathLike[str] | None = None) -> Path:
    """Return `path`, or the user's cache folder, creating it if need be."""
    folder = Path(path).expanduser() if path else user_cache_path("webner")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # an index holds a copy of its corpus
    except OSError as error:
        raise InputError(
            f"Cannot use {folder} as the cache ({error.strerror}). Choose another with --cache."
        ) from error
    return folder


def digest(text: str) -> int:
    """A hash that is the same in every run and fits an SQLite integer."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8], signed=True)
