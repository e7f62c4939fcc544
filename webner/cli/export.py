"""`webner export`."""

import sys
from pathlib import Path

import click

import webner
from webner.cli.shared import kb_argument


@click.command()
@kb_argument
@click.option(
    "--to",
    required=True,
    type=click.Choice(["conll", "jsonl", "docbin", "csv", "patterns", "slim"], case_sensitive=False),
    help="What to write.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path, readable=False), metavar="FILE", help="Write here.")
def command(kb: Path, to: str, output: Path | None) -> None:
    """Take a knowledge base's contents elsewhere.

    \b
      conll, jsonl, docbin  the stored lines, labelled by the tagger (docbin is spaCy's)
      csv, patterns         the names, for a spreadsheet or spaCy's EntityRuler
      slim                  a copy that tags alike and holds no source text

    \b
    Example:
      webner export kb/general.db --to slim --output shipped.db
    """
    output = None if output == Path("-") else output
    if output is None and sys.stdout.isatty():
        raise click.UsageError("An export is a whole file. Name one with --output, or pipe it to another program.")
    webner.KnowledgeBase(kb).export(to, output or sys.stdout.buffer)
