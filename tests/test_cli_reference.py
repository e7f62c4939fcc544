import runpy
from pathlib import Path

import click
import pytest

from webner.cli import main

ROOT = Path(__file__).parent.parent
COMMANDS = main.list_commands(click.Context(main))


def test_the_reference_is_the_real_help():
    script = runpy.run_path(str(ROOT / "scripts" / "cli_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "run scripts/cli_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_manual_page_shows_the_command(name):
    pages = [ROOT / "README.md", *(page for page in (ROOT / "docs").glob("*.md") if page.name != "cli.md")]
    assert any(f"webner {name}" in page.read_text(encoding="utf-8") for page in pages)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_explains_each_option(name):
    command = main.get_command(click.Context(main), name)
    assert f"webner {name}" in command.help
    assert [option.name for option in command.params if isinstance(option, click.Option) and not option.help] == []
