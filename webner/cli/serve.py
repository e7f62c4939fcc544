"""`webner serve`."""

from pathlib import Path
from typing import Any

import click

import webner
from webner.cli.shared import kb_argument, load_options


@click.command()
@kb_argument
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes any free port.")
@load_options
def command(kb: Path, host: str, port: int, **options: Any) -> None:
    """Serve a local page to tag, explain, browse and correct, and a JSON endpoint for tagging.

    \b
    Example:
      webner serve kb/general.db
    """
    from webner.view.server import listen

    server, address = listen(webner.KnowledgeBase(kb, **options), host, port)
    click.echo(f"Serving {kb} at {address} (Ctrl-C stops it)")
    server.run()
