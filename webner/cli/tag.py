"""`webner tag`."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from webner.cli.shared import input_options, jobs_option, kb_argument, load_options, scheduler_option
from webner.errors import InputError

log = logging.getLogger(__name__)


@click.command()
@kb_argument
@input_options
@click.option(
    "--format",
    type=click.Choice(["text", "jsonl", "csv", "conll", "html"], case_sensitive=False),
    help="What to write. By default the suffix of --output decides, or else text.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Write to this file. A .db file gets SQLite tables, and a run that was cut short carries on in it.",
)
@load_options
@jobs_option
@scheduler_option
def command(kb: Path, sources: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Find the entities in files, folders, web pages or standard input.

    A record that cannot be read is reported, the rest are tagged, and the exit status is 1.

    \b
    Examples:
      echo "Ada Lovelace was born in London." | webner tag kb/general.db
      webner tag kb/general.db archive/ --output results.db --jobs 4
    """
    from webner.export.bulk import tag_files

    if not sources and sys.stdin.isatty():
        log.info("Type or paste a text, and end it with Ctrl-D.")
    output = None if output == Path("-") else output
    done = tag_files(kb, sources or "-", output, **options)
    if output:
        earlier = f", after {done.resumed:,} from an earlier run" if done.resumed else ""
        log.info(f"Wrote {done.entities:,} entities from {done.documents:,} documents to {output}{earlier}.")
    if done.failed:
        shown = f"the first {len(done.problems):,} are" if done.failed > len(done.problems) else "each is"
        raise InputError(f"Records or files left untagged: {done.failed:,} ({shown} named above).")
