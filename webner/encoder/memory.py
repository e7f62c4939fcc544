"""Keep the encoder's answers, so that training again asks only what is new."""

import sqlite3
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from hashlib import blake2b
from pathlib import Path

import numpy as np

from webner.encoder import files, model
from webner.errors import EncoderError
from webner.progress import meter
from webner.workers import ordered_map

_TASK = 512  # prompts


def _ask(source: str, cache: Path, prompts: list[str]) -> np.ndarray:
    return model.load(files.prepare(source, cache)).states(prompts)


def states(source: str, cache: Path, prompts: Sequence[str], pool: Executor) -> np.ndarray:
    """`Encoder.states`, from the cache or from the workers."""
    path = files.prepare(source, cache) / "answers.db"
    keys = {text: blake2b(text.encode(), digest_size=16).digest() for text in prompts}
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS states (prompt BLOB PRIMARY KEY, state BLOB NOT NULL)")
            found = {
                text: state
                for text, key in keys.items()
                for (state,) in db.execute("SELECT state FROM states WHERE prompt = ?", [key])
            }
            new = sorted(keys.keys() - found.keys(), key=lambda text: (len(text), text))
            tasks = [new[at : at + _TASK] for at in range(0, len(new), _TASK)]
            with meter("Asking the encoder", len(new), "names") as bar:
                for task, answers in zip(tasks, ordered_map(pool, partial(_ask, source, cache), tasks), strict=True):
                    found.update(zip(task, map(np.ndarray.tobytes, answers), strict=True))
                    with db:
                        db.executemany(
                            "REPLACE INTO states VALUES (?, ?)", [(keys[text], found[text]) for text in task]
                        )
                    bar.update(len(task))
    except sqlite3.Error as error:
        raise EncoderError(f"Cannot use {path}: {error}. Make room on the disk, or delete that file.") from error
    return np.frombuffer(b"".join(found[text] for text in prompts), np.float16).reshape(len(prompts), -1)
