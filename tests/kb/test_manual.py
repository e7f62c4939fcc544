"""The examples in the manual run."""

import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from webner.cli import main
from webner.view.app import create_app

ROOT = Path(__file__).parent.parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["docs/querying.md", "docs/correcting.md", "docs/export.md"])
def test_commands_and_code(page, kb, monkeypatch):
    monkeypatch.chdir(kb.parent)
    Path("kb").mkdir()
    kb.rename("kb/general.db")
    commands, programs = "".join(blocks(page, "sh")).splitlines(), blocks(page, "python")
    assert commands and programs
    for command in commands:
        done = CliRunner().invoke(main, shlex.split(command)[1:])
        assert done.exit_code == 0 and "Nothing found" not in done.output, command
    exec("\n".join(programs), {})


def test_the_endpoint(base):
    body, reply = re.search(r"-d '(.*)'\n(.*)", "".join(blocks("docs/serve.md", "console"))).groups()
    unscored = re.compile(r'"score":[\d.]+')
    assert unscored.sub("", create_app(base).test_client().post("/api/tag", data=body).text.strip()) == unscored.sub(
        "", reply
    )


def test_the_schemas_page_is_complete_and_its_queries_find_rows(base, kb):
    page = (ROOT / "kb" / "README.md").read_text(encoding="utf-8")
    queries = "".join(blocks("kb/README.md", "sql")).split(";\n")[:-1]
    assert len(queries) > 8
    with closing(sqlite3.connect(kb)) as plain:  # which sees the file's own views
        for query in queries:
            assert plain.execute(query).fetchall() == [tuple(row.values()) for row in base.sql(query)] != [], query
        names = plain.execute("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')").fetchall()
    assert [name for (name,) in names if f"| `{name}` |" not in page] == ["_sqlite_migrations"]
