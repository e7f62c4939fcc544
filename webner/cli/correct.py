"""`webner correct`."""

from pathlib import Path

import click

import webner
from webner.cli.shared import json_option, kb_argument, print_rows


@click.command()
@kb_argument
@click.argument("name", required=False)
@click.argument("kind", metavar="[TYPE]", required=False)
@click.option("--reject", is_flag=True, help="Never tag NAME.")
@click.option("--undo", is_flag=True, help="Remove the correction of NAME, or else the latest.")
@click.option("--list", "listing", is_flag=True, help="List the corrections, newest first.")
@json_option
def command(
    kb: Path, name: str | None, kind: str | None, reject: bool, undo: bool, listing: bool, as_json: bool
) -> None:
    """Set a name's type, or reject it. It takes effect at once, and teaches the next training.

    \b
    Examples:
      webner correct kb/general.db "Rio Tinto" ORG
      webner correct kb/general.db Monday --reject
    """
    if (kind is not None) + reject + undo + listing != 1 or not (undo or listing == (name is None)):
        raise click.UsageError("Give one of: NAME TYPE, NAME --reject, [NAME] --undo, or --list.")
    base = webner.KnowledgeBase(kb)
    if listing:
        rows = base.corrections()
        print_rows(rows if as_json else [row._replace(type=row.type or "(rejected)") for row in rows], as_json)
        return
    done = base.undo(name) if undo else base.correct(name or "", kind) if kind is not None else base.reject(name or "")
    if as_json:
        print_rows([done], as_json)
    elif undo:
        click.echo(f"Removed the correction of {done.name!r}.")
    else:
        scope = " It matches in any letter case, since it has no capital." * done.name.islower()
        click.echo(f"{done.name!r} is now {done.type or 'rejected'}.{scope}")
