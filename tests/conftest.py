"""Shared fixtures: a knowledge base trained, with no encoder, on the demo site's model-written articles."""

import shutil
from pathlib import Path

import pytest
from places import DEMO, ROOT

import webner


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The path of a knowledge base that no test may change."""
    folder = tmp_path_factory.mktemp("trained")
    path = folder / "demo.db"
    webner.train(path, seeds=DEMO / "seeds.toml", corpus=DEMO / "articles.jsonl", encoder=False, cache=folder / "cache")
    return path


@pytest.fixture
def kb(trained, tmp_path):
    """A copy of it for this test alone."""
    return Path(shutil.copy(trained, tmp_path / "demo.db"))


@pytest.fixture(scope="session")
def tagger(trained):
    return webner.load(trained)


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "gold").is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session")
def encoder_cache(tmp_path_factory):
    """A cache folder that holds the default encoder, which is downloaded if need be."""
    from webner.encoder import files
    from webner.errors import EncoderError

    folder = tmp_path_factory.mktemp("encoder")
    try:
        files.prepare(files.ENGLISH, folder)
    except EncoderError as error:
        pytest.skip(str(error))
    return folder
