"""`webner query`."""

import math
from pathlib import Path
from typing import Any

import click

import webner
from webner.cli.shared import json_option, kb_argument, print_rows

_OPTIONS = {"position": ["context"], "limit": ["telling", "similar"], "timeout": ["sql"]}


@click.command()
@kb_argument
@click.argument("what", type=click.Choice(["ngram", "context", "case", "telling", "similar", "sql"], False))
@click.argument("value")
@click.option("--position", type=int, metavar="N", help="For context: one position, from -3 (before) to 3 (after).")
@click.option("--limit", type=int, metavar="N", help="For telling and similar: the most rows (20).")
@click.option("--timeout", type=float, metavar="SECONDS", help="For sql: the longest time to run (10).")
@json_option
def command(kb: Path, what: str, value: str, as_json: bool, **options: Any) -> None:
    """Look something up in a knowledge base.

    \b
      ngram LETTERS  the types of the names that hold these 3 to 7 characters
      context WORD   the types of the names within three words of this one
      case WORD      how the pages capitalise a word
      telling TYPE   the context words that most surely point to a type
      similar NAME   the known names spelt most like this one
      sql QUERY      any read-only SQL

    \b
    Examples:
      webner query kb/general.db context born
      webner query kb/general.db sql "SELECT type, count(*) FROM known_names GROUP BY type"
    """
    given = {name: option for name, option in options.items() if option is not None}
    for name in given:
        if what not in _OPTIONS[name]:
            raise click.UsageError(f"--{name} goes only with {' and '.join(_OPTIONS[name])}.")
    rows = getattr(webner.KnowledgeBase(kb), what)(value, **given)
    print_rows([{key: _plain(row[key]) for key in row} for row in rows] if what == "sql" else rows, as_json)


def _plain(value: Any) -> Any:
    """JSON has neither bytes nor infinity."""
    return value.hex() if isinstance(value, bytes) else None if value in (math.inf, -math.inf) else value
