"""The examples in the pages on labelled text and language models run as written."""

import subprocess
import sys
from pathlib import Path

import pytest
from test_tagging_docs import blocks


@pytest.mark.parametrize("page", ["labelled.md", "language-models.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    subprocess.run(["sh", "-ec", "\n".join(blocks(page, "sh"))], check=True)
    [example] = blocks(page, "python")
    exec(example, {})
