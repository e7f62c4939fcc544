"""`webner review`."""

from pathlib import Path

import click

import webner
from webner.cli.shared import json_option, kb_argument, print_rows
from webner.cli.tables import print_names


@click.command()
@kb_argument
@click.argument("sources", nargs=-1, metavar="[FILE|FOLDER]...")
@click.option("--limit", type=int, default=50, show_default=True, metavar="N", help="The most names to list.")
@click.option("--text-field", default="text", show_default=True, metavar="NAME", help="The JSON field to read.")
@json_option
def command(kb: Path, sources: tuple[str, ...], limit: int, text_field: str, as_json: bool) -> None:
    """List the names most worth correcting: those in your files, or else in the training pages.

    Doubt estimates how many of a name's mentions are tagged wrongly. Answer with `webner correct`, or by keyboard in
    `webner serve`.

    \b
    Example:
      webner review kb/general.db articles/ --limit 20
    """
    from webner.export.texts import read_texts

    questions = webner.KnowledgeBase(kb).questions(read_texts(sources, text_field) if sources else None, limit=limit)
    if as_json:
        print_rows(questions, as_json)
    else:
        print_names(questions, ["name", "type", "confidence", "count", "doubt"])
