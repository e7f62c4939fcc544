"""Keep rules in a knowledge base, and bring them back."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sqlite_utils import Database

from webner.kb import files, rows
from webner.kb import rules as tables
from webner.rules import gazetteer
from webner.rules.syntax import KINDS, Rule
from webner.tag.model import COMPILED_VERSION, Arrays

Stored = list[tuple[Rule, gazetteer.Gazetteer | None]]


def write(db: Database, rules: Sequence[Rule]) -> None:
    """Add rules to a knowledge base that has its seeds already."""
    tables.put_rules(
        db,
        [(rule.line, rule.type, rule.kind, rule.weight, rule.value) for rule in rules],
        ((rule.line, name) for rule in rules for name in rule.names),
    )
    rows.put_arrays(db, tables.COMPILED, _compiled(db, rules))
    rows.put_settings(db, {"rules": len(rules)})


def _compiled(db: Database, rules: Sequence[Rule]) -> Arrays:
    arrays = {"version": np.array(COMPILED_VERSION)}
    for rule in rules:
        if rule.is_gazetteer:
            seeds = tables.seed_sample(db, rule.type)
            capitalised = 2 * sum(map(str.islower, seeds)) < len(seeds) if seeds else None
            compiled = gazetteer.compile_names(rule.names or tables.names(db, rule.line), capitalised)
            arrays |= {f"{part}{rule.line}": array for part, array in compiled.items()}
    return arrays


def read(path: Path, stored: bool, more: Sequence[Rule]) -> Stored:
    """A knowledge base's rules, if it has them `stored`, after `more` of them; each with its gazetteer."""
    with files.opened(path) as db:
        try:
            rules = [Rule(*row) for row in tables.rules(db)] if stored else []
            if unknown := {rule.kind for rule in rules} - set(KINDS):
                raise ValueError(f"there is no kind of rule called {min(unknown)}")
            arrays = rows.arrays(db, tables.COMPILED)
            if arrays is None or arrays["version"] != COMPILED_VERSION:
                arrays = _compiled(db, rules)
            return _indexed(more, _compiled(db, more)) + _indexed(rules, arrays)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise files.damaged(path, f"in its rules, {error}") from error


def _indexed(rules: Sequence[Rule], arrays: Arrays) -> Stored:
    indexed: Stored = []
    for rule in rules:
        rule.names = ()
        parts = (arrays[f"{part}{rule.line}"] for part in ("keys", "beginnings", "demands"))
        indexed.append((rule, gazetteer.index(*parts) if rule.is_gazetteer else None))
    return indexed
