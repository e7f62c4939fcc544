"""Write docs/cli.md from the commands' own help. Run it after changing a command: python scripts/cli_reference.py"""

from collections.abc import Iterator
from pathlib import Path

import click

from webner.cli import main

PAGE = Path(__file__).parent.parent / "docs" / "cli.md"


def sections(command: click.Command, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, command.name, terminal_width=100, **command.context_settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from sections(command.get_command(context, name), context)


def reference() -> str:
    introduction = "# Command reference\n\nThe `--help` of each command. `scripts/cli_reference.py` writes this page.\n"
    return "\n".join([introduction, *sections(main)])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
