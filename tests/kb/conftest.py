import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

import webner
from webner.cli import main


@pytest.fixture
def base(kb):
    return webner.KnowledgeBase(kb)


@pytest.fixture
def run(kb):
    """Run a command on this test's knowledge base."""
    return lambda command, *arguments: CliRunner().invoke(main, [command, str(kb), *map(str, arguments)])


@pytest.fixture
def rows(run):
    def printed(*arguments):
        done = run(*arguments, "--json")
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    return printed


@pytest.fixture
def edit(kb):
    """Change the file as another program would."""

    def execute(sql, *values):
        with closing(sqlite3.connect(kb)) as connection, connection:
            return connection.execute(sql, values).fetchall() if values else connection.executescript(sql)

    return execute


@pytest.fixture
def training(trained, request):
    """The arguments that `trained` was built with."""
    demo = request.config.rootpath / "scripts" / "demo_site"
    paths = {"seeds": demo / "seeds.toml", "corpus": demo / "articles.jsonl", "cache": trained.parent / "cache"}
    return {key: str(path) for key, path in paths.items()} | {"encoder": False}
