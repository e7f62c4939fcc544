"""Options and output that several commands have in common."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

import click

kb_argument = click.argument("kb", type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
jobs_option = click.option("--jobs", type=int, default=1, metavar="N", help="Work in N processes.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address.")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the files, folders and web addresses to read, and the options on how to read them."""
    for option in (
        click.option("--allow-private", is_flag=True, help="Follow redirects to private network addresses."),
        click.option("--contact", metavar="TEXT", help="Your e-mail or web address, sent with each download."),
        click.option("--text-field", default="text", show_default=True, metavar="NAME", help="The JSON field to read."),
        click.option(
            "--input",
            type=click.Choice(["text", "jsonl", "html"], case_sensitive=False),
            help="What the input holds. By default each file's suffix decides, and standard input is text.",
        ),
        click.argument("sources", nargs=-1, metavar="[FILE|FOLDER|URL]..."),
    ):
        command = option(command)
    return command


def load_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `webner.load`. A command takes them as `**options` and passes them on unread."""
    for option in (
        click.option("--min-score", type=float, default=0.0, metavar="X", help="Drop entities scoring below X (0-1)."),
        click.option("--variants", is_flag=True, help="Give each name the fullest form that its document has."),
        click.option("--numeric", is_flag=True, help="Add dates, times, money, percentages, numbers and e-mail."),
        click.option("--accurate", is_flag=True, help="Ask the encoder too: more accurate, and far slower."),
    ):
        command = option(command)
    return command


def print_rows(
    rows: Iterable[Any], as_json: bool = False, *, columns: Sequence[str] | None = None, digits: int = 3
) -> None:
    """Print mappings, named tuples or dataclasses as one JSON array, or as a table of `columns` (by default, all)."""
    records = [_record(row) for row in rows]
    if as_json:
        print_json(records)
    elif records:
        from tabulate import tabulate

        columns = columns or list(records[0])
        values = [[record.get(column) for column in columns] for record in records]
        sides = [
            "right" if any(isinstance(cell, int | float) for cell in cells) else "left"
            for cells in zip(*values, strict=True)
        ]
        cells = [[_cell(value, digits) for value in row] for row in values]
        click.echo(
            tabulate(cells, [_cell(column, digits) for column in columns], disable_numparse=True, colalign=sides)
        )
    else:
        click.echo("Nothing found.", err=True)


def print_line(text: str) -> None:
    """Print text that may come from a page or a stranger's file."""
    click.echo(_cell(text, 0))


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2, default=_plain).encode(errors="backslashreplace"))


def _record(row: Any) -> Mapping[str, Any]:
    if is_dataclass(row) and not isinstance(row, type):
        return asdict(row)
    return row._asdict() if isinstance(row, tuple) else row  # type: ignore[attr-defined]


def _plain(value: Any) -> Any:
    return _record(value) if is_dataclass(value) else str(value)


def _cell(value: Any, digits: int) -> str:
    """One line of text that cannot steer a terminal."""
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    return "" if value is None else _CONTROLS.sub(" ", str(value))
