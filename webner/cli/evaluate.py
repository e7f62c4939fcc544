"""`webner evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webner.cli.shared import json_option, kb_argument, load_options, print_json, print_rows

if TYPE_CHECKING:
    from webner.evaluate import Evaluation, Mistake


@click.command()
@kb_argument
@click.argument("gold", type=click.Path(path_type=Path))
@click.option("--types", metavar="A,B", help="Score only these types.")
@click.option(
    "--match",
    type=click.Choice(["exact", "partial", "muc"], case_sensitive=False),
    default="exact",
    show_default=True,
    help="partial gives half credit for the right type on an overlapping span; muc, half each for type and extent.",
)
@click.option("--errors", is_flag=True, help="List every error, by kind.")
@load_options
@json_option
def command(kb: Path, gold: Path, types: str | None, match: str, errors: bool, as_json: bool, **options: Any) -> None:
    """Score a knowledge base against labelled text.

    GOLD is CoNLL (IOB1, IOB2 or BIOES) or JSON Lines with spans. Scores are in percent.

    \b
    Example:
      webner evaluate kb/general.db gold.conll --types PER,LOC,ORG
    """
    import webner
    from webner.evaluate import evaluate

    result = evaluate(webner.load(kb, **options), gold, types=types or None, match=match)
    for cut in result.off_token_edges:
        click.echo(
            f"{gold}, line {cut.line} (document {cut.document}): {_span(cut.gold, cut.gold_text)} starts or ends "
            "off a token edge, so it cannot be found exactly.",
            err=True,
        )
    if not as_json:
        _report(result, errors)
    elif errors:
        print_json([asdict(error) for error in result.errors])
    else:
        overall = asdict(result)
        details = {key: overall[key] for key in overall if key not in ("overall", "types", "errors")}
        print_json([overall["overall"] | details, *sorted(overall["types"], key=lambda score: -score["f1"])])


def _report(result: "Evaluation", errors: bool) -> None:
    from webner.evaluate import NO_TYPE

    if errors and result.errors:
        print_rows(map(_error_row, result.errors))
        click.echo()
    types = [*(score.type for score in result.types), NO_TYPE]
    print_rows(
        {"gold \\ found": true} | {found: result.confusion.get(true, {}).get(found, 0) for found in types}
        for true in types
    )
    click.echo("\nSpans: " + ", ".join(f"{count:,} {kind}" for kind, count in result.kinds.items()))
    click.echo(f"Token accuracy: {result.token_accuracy:.1f}")
    if result.match == "muc":
        click.echo(f"F1 for type: {result.type_f1:.1f}; for extent: {result.extent_f1:.1f}")
    click.echo()
    print_rows([*result.types, result.overall], digits=1)


def _error_row(error: "Mistake") -> dict[str, Any]:
    gold, found = _span(error.gold, error.gold_text), _span(error.found, error.found_text)
    return {"error": error.kind, "line": error.line, "gold": gold, "found": found, "context": error.context}


def _span(span: Any, text: str | None) -> str:
    return f"{span.type} {text!r} at {span.start}-{span.end}" if span else ""
