"""Count and look up hashed keys in bulk."""

import numpy as np

from webner.text.hashing import empty_table, find, find_all, put
from webner.text.jit import kernel


@kernel
def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number the distinct keys in order of appearance: each key's number, each number's first place, and a table."""
    numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
    slots, count = empty_table(4), 0
    for at in range(len(keys)):
        row = find(slots, keys[at])
        if row < 0:
            if 2 * count >= len(slots):
                slots = empty_table(4 * count)
                for old in range(count):
                    put(slots, keys[firsts[old]], old)
            row, firsts[count] = count, at
            put(slots, keys[at], row)
            count += 1
        numbers[at] = row
    return numbers, firsts[:count].copy(), slots


def paired(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """One well-mixed key for each pair of hashes or numbers."""
    mixed = (left.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29)) ^ right.astype(np.uint64)) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(32))


def mixed(keys: np.ndarray) -> np.ndarray:
    return paired(keys, np.zeros(1, np.uint64))


def distinct(keys: np.ndarray) -> np.ndarray:
    """Where each key first occurs."""
    return numbered(mixed(keys))[1]


def ranks(groups: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """Each item's place within its group, from 0 for the highest priority."""
    order = np.lexsort((-priority, groups))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places


def chance(keys: np.ndarray) -> np.ndarray:
    """A number from 0 to 1 that looks random and depends on the key alone."""
    return (mixed(keys) >> np.uint64(40)) / 2**24


class Tally:
    """How often each key occurs, or the sum of its weights. Call it with keys."""

    def __init__(self, keys: np.ndarray, weights: np.ndarray | None = None) -> None:
        numbers, firsts, self._slots = numbered(mixed(keys))
        self._totals = np.bincount(numbers, weights, len(firsts) + 1)  # the last is for keys never seen

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        return self._totals[find_all(self._slots, mixed(keys))]
