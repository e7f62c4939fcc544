"""Turn the rows of a knowledge base into the arrays that the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sqlite_utils import Database

from webner.kb import automata, files, rows
from webner.tag import automaton, known
from webner.tag.detect import Weights
from webner.text import describe, features, hashing

SEED_WEIGHT = 12.0  # for a seed's type: what its context has to outweigh
CORRECTION_WEIGHT = 1000.0
MAX_WEIGHT = 100.0
COMPILED_VERSION = 1  # raise it whenever keys are hashed differently; older copies are then compiled anew at load
_LEVELS = {"seed": known.SEED}
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, slots=True)
class Model:
    types: tuple[str, ...]
    lexicon: describe.Lexicon
    names: known.Names
    boundaries: Weights
    typing: Weights
    paths: automaton.Automaton | None = None  # if there is one, it scores roles in place of `boundaries`


def compile_words(words: Sequence[rows.Row]) -> Arrays:
    codes = {usage: code for code, usage in enumerate(describe.USAGES)}
    return {
        "word_keys": describe.word_keys(hashing.atoms([word for word, _ in words])),
        "usages": np.array([codes[usage] for _, usage in words], np.uint8),
    }


def compile_names(types: Sequence[str], names: Sequence[rows.Row]) -> Arrays:
    """Compile rows of name, type and source. A name listed more than once gets one row, at its firmest level."""
    keys, beginnings = known.name_keys([name for name, _, _ in names])
    keys, places = np.unique(keys, return_inverse=True)
    columns = {kind: column for column, kind in enumerate(types)}
    given = np.array([_LEVELS.get(source, known.LEARNED) for _, _, source in names], np.uint8)
    chosen = np.array([columns.get(kind, -1) for _, kind, _ in names], np.int64)
    levels, weights = np.zeros(len(keys), np.uint8), np.zeros((len(keys), len(types) + 1), np.float16)
    np.maximum.at(levels, places, given)
    weights[places[given == known.SEED], chosen[given == known.SEED]] = SEED_WEIGHT
    return {"name_keys": keys, "beginnings": beginnings, "levels": levels, "name_weights": weights}


def compile_weights(part: str, weights: Sequence[rows.Row], width: int) -> Arrays:
    """Compile rows of template, value and weights. Weights are kept as whole hundredths."""
    numbers = {template: number for number, template in enumerate(features.TEMPLATES)}
    values = np.array([row[2:] for row in weights], np.float64).reshape(len(weights), width)
    return {
        f"{part}_keys": features.keys_of([numbers[row[0]] for row in weights], [row[1] for row in weights]),
        f"{part}_weights": np.rint(np.nan_to_num(values).clip(-MAX_WEIGHT, MAX_WEIGHT) * 100).astype(np.int16),
    }


def compile_rows(db: Database) -> Arrays:
    types = rows.types(db)
    return {
        "version": np.array(COMPILED_VERSION),
        **compile_words(rows.words(db)),
        **compile_names(types, rows.known_names(db)),
        **compile_weights("boundary", rows.boundary_weights(db), 5),
        **compile_weights("type", rows.type_weights(db), len(types) + 1),
        **(automaton.compile_tables(tables, types) if (tables := automata.read(db)) else {}),
    }


def _take(arrays: Arrays, name: str, kind: type, *shape: int) -> np.ndarray:
    """An array in exactly the form that the kernels assume, since they check no bounds."""
    array = arrays[name]
    sized = array.shape == (shape or (len(array),)) and len(array) < hashing.MAX_ROWS // 2
    if not (sized and np.can_cast(array.dtype, kind) and np.isfinite(array).all()):
        raise ValueError(f"its array {name} is malformed")
    return np.array(array, kind, order="C")


def _keys(arrays: Arrays, name: str) -> np.ndarray:
    """Hashes that spread over their table. Keys made to collide would take hours to index."""
    keys = _take(arrays, name, np.uint64)
    mask = np.uint64(len(hashing.empty_table(len(keys))) - 1)
    if np.bincount((keys & mask).astype(np.int64) >> 9).max(initial=0) > 420:  # of 512 slots, at most half are full
        raise ValueError(f"its array {name} holds no hashes")
    return keys


def lexicon(arrays: Arrays) -> describe.Lexicon:
    keys = _keys(arrays, "word_keys")
    usages = _take(arrays, "usages", np.uint8, len(keys))
    return describe.Lexicon(hashing.table(keys), np.minimum(usages, len(describe.USAGES) - 1))


def _cases(name: str) -> tuple[str, ...]:
    """A correction also overrides its name under more capitals. Only a lone word in capitals, such as WHO, has none."""
    return (name,) if name.isupper() and " " not in name else (name, name.title(), name.upper())


def names(arrays: Arrays, types: Sequence[str], corrections: Sequence[rows.Row] = ()) -> known.Names:
    """The known names, overlaid with the corrections. One whose type no longer exists is ignored."""
    keys = _keys(arrays, "name_keys")
    corrections = [
        (spelling, kind) for name, kind in corrections if kind is None or kind in types for spelling in _cases(name)
    ]
    new_keys, new_beginnings = known.name_keys([name for name, _ in corrections])
    levels = np.array([known.REJECTED if kind is None else known.FIXED for _, kind in corrections], np.uint8)
    weights = np.zeros((len(corrections), len(types) + 1), np.float32)
    for row, (_, kind) in enumerate(corrections):
        weights[row, -1 if kind is None else types.index(kind)] = CORRECTION_WEIGHT
    return known.index(
        np.concatenate([keys, new_keys]),
        np.concatenate([_keys(arrays, "beginnings"), new_beginnings]),
        np.concatenate([_take(arrays, "levels", np.uint8, len(keys)), levels]),
        np.concatenate([_take(arrays, "name_weights", np.float32, len(keys), len(types) + 1), weights]),
    )


def weights(arrays: Arrays, part: str, width: int) -> Weights:
    keys = _keys(arrays, f"{part}_keys")
    values = _take(arrays, f"{part}_weights", np.float32, len(keys), width)
    return Weights(hashing.table(keys), values.clip(-100 * MAX_WEIGHT, 100 * MAX_WEIGHT) / np.float32(100))


def paths(arrays: Arrays, types: Sequence[str]) -> automaton.Automaton:
    arcs, keys = len(arrays["transitions"]), _keys(arrays, "entry_keys")
    return automaton.index(
        _take(arrays, "states", np.int32, len(arrays["states"]), 2),
        _take(arrays, "transitions", np.int32, arcs, 2 + automaton.MAX_MODELS),
        _take(arrays, "transition_weights", np.float32, arcs),
        _take(arrays, "models", np.uint64),
        _keys(arrays, "vocabulary"),
        keys,
        _take(arrays, "entries", np.float32, len(keys)),
        types=len(types),
    )


def read(path: str | Path) -> tuple[Model, dict[str, Any]]:
    """A knowledge base's model and settings."""
    with files.opened(path) as db:
        types = rows.types(db)
        arrays = rows.arrays(db, "compiled")
        if arrays is None or arrays["version"] != COMPILED_VERSION:
            arrays = compile_rows(db)
        model = Model(
            tuple(types),
            lexicon(arrays),
            names(arrays, types, rows.corrections(db)),
            weights(arrays, "boundary", 5),
            weights(arrays, "type", len(types) + 1),
            paths(arrays, types) if "states" in arrays else None,
        )
        return model, rows.settings(db)
