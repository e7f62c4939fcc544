"""`webner relations`."""

import logging
from pathlib import Path
from typing import Any

import click

from webner.cli.shared import input_options, kb_argument, print_json
from webner.errors import InputError

log = logging.getLogger(__name__)


@click.command()
@kb_argument
@input_options
@click.option("-o", "--output", metavar="FILE", help="Write to this file. A .db file gets the SQLite table relations.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array, strongest first, instead of JSON Lines.")
@click.option("--rules", metavar="FILE", help="More rules, such as relations of your own.")
@click.option("--min-score", type=float, default=0.0, metavar="X", help="Ignore entities scoring below X (0-1).")
@click.option("--accurate", is_flag=True, help="Ask the encoder about the entities too.")
def command(kb: Path, sources: tuple[str, ...], output: str | None, as_json: bool, **options: Any) -> None:
    """Find where organisations are, when people were born, and who was appointed to what.

    \b
    Example:
      webner relations kb/general.db news/ --output facts.db
    """
    from webner.export.relations import FileRelations

    output = None if output == "-" else output
    if as_json and output:
        raise click.UsageError("--json prints to standard output. Give it or --output, not both.")
    found = FileRelations(kb, sources or "-", **options)
    if as_json:
        print_json(sorted(found, key=lambda row: -row["score"]))
    else:
        log.info(f"Found {found.write(output):,} relations in {found.summary.documents:,} documents.")
    if found.summary.failed:
        raise InputError(f"Records or files left unread: {found.summary.failed:,} (see above).")
