"""The examples in the pages on tagging, evaluation and scaling run as written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from webner.gold import read_gold

DOCS = Path(__file__).parent.parent / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["tagging.md", "evaluation.md", "scaling.md"])
def test_examples_run(page, kb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    for folder in ("kb", "articles"):
        Path(folder).mkdir()
    shutil.copy(kb, "kb/general.db")
    Path("articles/a.txt").write_text("The engineer Nora Velde lives in Oslo.")
    Path("gold.conll").write_text(blocks("evaluation.md", "conll")[0])
    assert blocks(page, "sh")
    for block in blocks(page, "sh"):
        subprocess.run(["sh", "-ec", block], check=True)
    for block in blocks(page, "python"):
        exec(block, {})


def test_the_json_lines_example_is_gold(tmp_path):
    (tmp_path / "gold.jsonl").write_text(blocks("evaluation.md", "jsonl")[0])
    found = [document.text[slice(*document.spans[0][:2])] for document in read_gold(tmp_path / "gold.jsonl")]
    assert found == ["Ada Lovelace", "Oslo"]
