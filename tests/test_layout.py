"""Each part of the package imports only the parts below it, and heavy libraries wait until needed."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "webner"
BASE = {"errors", "progress", "seeds", "workers"}  # any part may import these
STAGES = {"text", "kb", "collect", "encoder", "tag", "rules"}
PUBLIC = {"__init__", "accurate", "api", "evaluate", "export", "knowledge", "tagger"}
MAY_IMPORT = {
    **dict.fromkeys(BASE, {"errors"}),
    "text": BASE,
    "kb": BASE | {"text"},
    "collect": BASE | {"text"},
    "encoder": BASE | {"text"},
    "tag": BASE | {"text", "kb"},
    "rules": BASE | {"text", "kb", "tag"},
    "gold": BASE | {"text", "collect"},
    "learn": BASE | STAGES | {"gold"},
    **dict.fromkeys(PUBLIC, BASE | STAGES | PUBLIC | {"gold", "learn"}),
    "view": BASE | PUBLIC,
    "cli": BASE | PUBLIC | {"view"},
    "__main__": {"cli"},
}
HEAVY = {"ctranslate2", "ddgs", "distributed", "lxml", "numba", "numpy", "requests", "scipy", "spacy", "sqlite_utils"}


def part(module):
    name = [*module.split("."), "__init__"][1]
    return name if (PACKAGE / name).is_dir() or (PACKAGE / f"{name}.py").exists() else "__init__"


def imported_parts(source, package):
    modules = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            modules += [f"{origin}.{alias.name}" for alias in node.names]
    return {part(module) for module in modules if module.split(".")[0] == "webner"}


def test_every_form_of_import_is_seen():
    source = "import webner.kb.rows\nfrom webner import text, load\ndef f():\n    from ..errors import InputError"
    assert imported_parts(source, "webner.tag") == {"kb", "text", "__init__", "errors"}


@pytest.mark.parametrize("name", sorted({path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}))
def test_a_part_imports_only_what_it_may(name):
    own = name.removesuffix(".py")
    assert own in MAY_IMPORT, "give the new part its place in MAY_IMPORT"
    for path in [PACKAGE / name] if name != own else (PACKAGE / name).rglob("*.py"):
        package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
        assert imported_parts(path.read_text(encoding="utf-8"), package) - MAY_IMPORT[own] - {own} == set(), path


def modules_after(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-500:]
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    modules = modules_after("-m", "webner", "--help")
    assert "click" in modules
    assert modules & HEAVY == set()
