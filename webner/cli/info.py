"""`webner info`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import webner
from webner.cli.shared import json_option, kb_argument, print_json, print_line, print_rows

if TYPE_CHECKING:
    from webner.knowledge import Info

_SHOWN = 25  # confusions, and weak seeds


@click.command()
@kb_argument
@json_option
def command(kb: Path, as_json: bool) -> None:
    """Describe a knowledge base, estimate its quality from held-out seeds, and point to weak seeds.

    \b
    Example:
      webner info kb/general.db
    """
    info = webner.KnowledgeBase(kb).info()
    if as_json:
        whole = info.as_dict()
        print_json([{"type": "all"} | {key: whole[key] for key in whole if key != "types"}, *whole["types"]])
    else:
        _report(info)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_value(count)}" for key, count in value.items()) or "none"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _report(info: "Info") -> None:
    print_line(f"Method: {info.method}")
    for key, value in info.summary.items():
        if not isinstance(value, list):
            print_line(f"{key.replace('_', ' ').capitalize()}: {_value(value)}")
    click.echo(f"Corrections: {info.corrections:,}")
    if info.notice:
        click.echo(info.notice)
    click.echo()
    print_rows(info.types, columns=["type", "seeds", "learned", "held_out", "precision", "recall"], digits=2)
    if any(row.held_out for row in info.types):
        click.echo("\nPrecision and recall say how held-out seeds were typed. They are rough, and ignore boundaries.")
    else:
        click.echo("\nThis method holds no seeds out, so there is no estimate of quality. The default method does.")
    if info.types_with_few_seeds:
        print_line(f"More seeds would help: {', '.join(info.types_with_few_seeds)}")
    if info.confusions:
        click.echo("\nTypes that are confused:")
        print_rows(row._replace(taken_for=row.taken_for or "not a name") for row in info.confusions[:_SHOWN])
    if info.weak_seeds:
        click.echo("\nWeak or ambiguous seeds:")
        print_rows(info.weak_seeds[:_SHOWN])
        if len(info.weak_seeds) > _SHOWN:
            click.echo(f"And {len(info.weak_seeds) - _SHOWN:,} more, which --json lists.")
