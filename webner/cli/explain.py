"""`webner explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import webner
from webner.cli.shared import json_option, kb_argument, load_options, print_line, print_rows
from webner.cli.tables import excerpt

if TYPE_CHECKING:
    from webner.knowledge import Explanation

_NO_NAME = "not a name"


@click.command()
@kb_argument
@click.argument("text")
@click.option(
    "--top", type=click.IntRange(0), default=8, metavar="N", help="Features shown per span (8); JSON has all."
)
@load_options
@json_option
def command(kb: Path, text: str, top: int, as_json: bool, **options: Any) -> None:
    """Show why each span of TEXT was kept or rejected, in the tagger's own numbers.

    \b
    Example:
      webner explain kb/general.db "President Obama was born in Honolulu."
    """
    rows = webner.KnowledgeBase(kb, **options).explain(text)
    if as_json or not rows:
        rows.sort(key=lambda row: (not row.kept, -row.score, -row.total))
        print_rows((row.as_dict() for row in rows), as_json)
        return
    for row in rows:
        _report(row, top)
        click.echo()


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{key} {count:,}" for key, count in list(counts.items())[:3]) + ", …" * (len(counts) > 3)


def _report(row: "Explanation", top: int) -> None:
    verdict = f"{row.type}, score {row.score:.3f}" if row.type else _NO_NAME
    print_line(f'"{row.text}" at {row.start}-{row.end}: {verdict} ({"kept" if row.kept else "rejected"})')
    for step in row.steps:
        print_line(f"  {step}")
    for word in row.words:
        written = f"; written {_counts(word.case)}" if word.case else ""
        print_line(f'  "{word.text}" as {word.role}: probability {word.probability:.2f}; usage {word.usage}{written}')
    for origin in row.origins:
        where = f': "{excerpt(origin.line, origin.name)}" ({origin.url})' if origin.line else ""
        print_line(f"  Known as {origin.type} ({origin.source}){where}")
    if not row.contested:  # the decoder chose no span, so no type was weighed
        print_line(f"  As one span it scores {row.total:.2f}, against 0 for staying outside.")
        for item in row.evidence[: top // 2]:
            print_line(f"  {item.weight:+8.2f}  {item.feature}")
        return
    own, rival, shown, rest = (
        f"for {row.type or _NO_NAME}",
        f"for {row.runner_up or _NO_NAME}",
        row.evidence[:top],
        row.evidence[top:],
    )
    table = [(item.feature, item.source, item.weight, item.rival, _counts(item.seen)) for item in shown]
    if rest:
        table.append((f"{len(rest)} more", "", sum(item.weight for item in rest), sum(item.rival for item in rest), ""))
    table.append(("total", "", row.total, row.runner_up_total, ""))
    print_rows(
        [dict(zip(("feature", "source", own, rival, "seen in training"), cells, strict=True)) for cells in table],
        digits=2,
    )
