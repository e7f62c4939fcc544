"""Hashes of words and features, and the table that finds their rows."""

from collections.abc import Sequence

import numpy as np

from webner.text.jit import kernel, step

EMPTY = np.uint64(0xCBF29CE484222325)
MAX_ROWS = (1 << 24) - 1
_ROW = np.uint64(MAX_ROWS)


@step
def add_letter(state: np.uint64, letter: int) -> np.uint64:
    """Extend an FNV-1a hash."""
    return (state ^ np.uint64(letter)) * np.uint64(0x100000001B3)


@step
def combine(state: np.uint64, atom: np.uint64) -> np.uint64:
    """Extend the hash of a sequence by the hash of its next item."""
    mixed = (state ^ atom) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


def atom(text: str) -> np.uint64:
    """Hash a constant as `add_letter` would, with nothing to compile."""
    state = int(EMPTY)
    for letter in text:
        state = (state ^ ord(letter)) * 0x100000001B3 % 2**64
    return np.uint64(state)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def offsets(items: Sequence[Sequence[object]]) -> np.ndarray:
    """Where each item starts once all are joined, and where the last one ends."""
    return np.array([0, *map(len, items)], np.int64).cumsum()


def atoms(texts: Sequence[str]) -> np.ndarray:
    """Hash each text as one word."""
    return _atoms(code_points("".join(texts)), offsets(texts))


@kernel
def _atoms(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.full(len(bounds) - 1, EMPTY)
    for item in range(len(hashes)):
        for at in range(bounds[item], bounds[item + 1]):
            hashes[item] = add_letter(hashes[item], points[at])
    return hashes


# A table is open-addressed. A slot packs a key's top 40 bits with its row plus one, so a probe reads one word.


@step
def _slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    mask = np.uint64(len(slots) - 1)
    at = key & mask
    while slots[at] and (slots[at] ^ key) > _ROW:
        at = (at + np.uint64(1)) & mask
    return at


@step
def find(slots: np.ndarray, key: np.uint64) -> int:
    """The key's row, or -1."""
    return int(np.int64(slots[_slot(slots, key)] & _ROW)) - 1


@step
def put(slots: np.ndarray, key: np.uint64, row: int) -> None:
    slots[_slot(slots, key)] = (key & ~_ROW) | np.uint64(row + 1)


@kernel
def empty_table(rows: int) -> np.ndarray:
    size = 8
    while size < 2 * rows:
        size *= 2
    return np.zeros(size, np.uint64)


@kernel
def table(keys: np.ndarray) -> np.ndarray:
    """Index the keys by position; of two equal keys the later wins."""
    slots = empty_table(len(keys))
    for row in range(len(keys)):
        put(slots, keys[row], row)
    return slots


@kernel
def find_all(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    rows = np.empty(len(keys), np.int32)
    for at in range(len(keys)):
        rows[at] = find(slots, keys[at])
    return rows
