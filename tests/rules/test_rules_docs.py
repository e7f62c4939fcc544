"""The examples in the pages on rules, numeric entities, name variants and relations print what they say."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["rules", "numeric", "variants", "relations"])
def test_examples(page, kb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    Path("kb").mkdir()
    shutil.copy(kb, "kb/general.db")
    for name in ("seeds.toml", "articles.jsonl"):
        shutil.copy(ROOT / "scripts" / "demo_site" / name, name)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8"), re.DOTALL)
    assert {"console", "python"} <= {language for language, _ in blocks}
    names = {}
    for language, block in blocks:
        if language == "rules":
            Path("my.rules").write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
                command += " --cache cache" * command.startswith("webner train")
                assert subprocess.check_output(command, shell=True, encoding="utf-8") == output
