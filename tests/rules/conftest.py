import pytest

import webner


@pytest.fixture
def ruled(trained, tmp_path):
    """Load the demo knowledge base with the rules given as text."""

    def load(rules, **options):
        (tmp_path / "test.rules").write_text(rules, encoding="utf-8")
        return webner.load(trained, rules=tmp_path / "test.rules", **options)

    return load
