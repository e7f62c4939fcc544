"""`webner names`."""

import sys
from pathlib import Path

import click

import webner
from webner.cli.shared import json_option, kb_argument, print_rows
from webner.cli.tables import print_names

_SCREENFUL = 40


@click.command()
@kb_argument
@click.option("--type", "kind", metavar="TYPE", help="Only names of this type.")
@click.option("--search", metavar="TEXT", help="Only names that hold this text.")
@click.option("--limit", type=int, metavar="N", help=f"At most N names. By default all, or {_SCREENFUL} on a terminal.")
@json_option
def command(kb: Path, kind: str | None, search: str | None, limit: int | None, as_json: bool) -> None:
    """List the names a knowledge base knows, surest first, each with its source line and address.

    \b
    Example:
      webner names kb/general.db --type PER --limit 20
    """
    brief = limit is None and not as_json and sys.stdout.isatty()
    names = webner.KnowledgeBase(kb).names(kind, search=search, limit=_SCREENFUL + 1 if brief else limit)
    if as_json:
        print_rows(names, as_json)
        return
    print_names(names[:_SCREENFUL] if brief else names, ["name", "type", "source", "confidence", "count"])
    if brief and len(names) > _SCREENFUL:
        click.echo("There are more. Raise --limit, or pipe the output to see them all.", err=True)
