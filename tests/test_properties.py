"""What holds for any text, and plain versions of the compiled steps to check them against."""

import itertools
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import webner
from webner import text as words
from webner.tag import detect
from webner.text import scan

PIECES = [
    *(
        "Oslo",
        "Helena",
        "Marsh",
        "NORWAY",
        "Mr",
        "May",
        "July",
        "of",
        "the",
        "van",
        "U.S.",
        "J.",
        "O'Neill",
        "1999",
        "3.5",
    ),
    *("www.", "://", "a@b.c", "杭州", "\r\n", "\n\n", "    "),
    *" \n\t.,'\"-&(:\u200b\u00ad\u0301\u2028\ud800\x00😀",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=4), max_size=30).map("".join)
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@quick
@given(TEXTS)
def test_tokens_are_in_order_and_hold_no_space(text):
    found = words.tokens(text)
    assert all(0 <= start < end <= len(text) for start, end in found)
    assert all(one[1] <= other[0] for one, other in itertools.pairwise(found))
    assert not any(letter.isspace() for start, end in found for letter in text[start:end])
    inside = {at for start, end in found for at in range(start, end)}
    assert all(at in inside for at, letter in enumerate(text) if letter.isascii() and letter.isalnum())


@quick
@given(st.lists(TEXTS, max_size=4))
def test_entities_are_slices_in_order_whatever_the_batch(tagger, texts):
    batch = list(tagger.tag_many(texts))
    assert batch == [tagger.tag(text) for text in texts]
    for text, entities in zip(texts, batch, strict=True):
        assert all(text[e.start : e.end] == e.text != "" and 0 <= e.score <= 1 for e in entities)
        assert all(one.end <= other.start for one, other in itertools.pairwise(entities))


@pytest.fixture(scope="module")
def copies(trained, tagger):
    return webner.load(trained), pickle.loads(pickle.dumps(tagger))


@quick
@given(TEXTS)
def test_a_reloaded_or_pickled_tagger_agrees(tagger, copies, text):
    assert all(copy.tag(text) == tagger.tag(text) for copy in copies)


def test_threads_can_share_a_tagger(tagger):
    texts = [f"Helena Marsh flew to Oslo {number} times with Corvex. " * number for number in range(200)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(tagger.tag, texts)) == list(tagger.tag_many(texts))


def divisions(size, at=0):
    """Every set of spans that do not overlap."""
    if at == size:
        yield []
        return
    yield from divisions(size, at + 1)
    for last in range(at, size):
        yield from ([(at, last), *rest] for rest in divisions(size, last + 1))


@pytest.mark.parametrize("seed", range(20))
def test_the_decoder_agrees_with_trying_everything(seed):
    scores = np.random.default_rng(seed).normal(0, 2, (6, 5)).astype(np.float32)
    scores[:, detect.OUTSIDE] = 0

    def total(spans):
        roles = [(a, [3] if a == b else [0, *[1] * (b - a - 1), 2]) for a, b in spans]
        return sum(scores[first + step, role] for first, some in roles for step, role in enumerate(some))

    every = list(divisions(6))
    odds = np.exp([total(spans) for spans in every])
    spans, chances, _ = detect.decode(scan.scan(["a b c d e f"]).tokens, scores)
    assert list(map(tuple, spans.tolist())) == every[odds.argmax()]
    for span, chance in zip(every[odds.argmax()], chances, strict=True):
        assert chance == pytest.approx(odds[[span in some for some in every]].sum() / odds.sum(), abs=1e-4)


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="this is the run that it starts")
def test_no_kernel_reads_out_of_bounds(trained):
    code = (
        "import sys, numba, webner, test_properties as t; assert numba.config.BOUNDSCHECK;"
        "t.test_tokens_are_in_order_and_hold_no_space();"
        "t.test_entities_are_slices_in_order_whatever_the_batch(webner.load(sys.argv[1]))"
    )
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.path.dirname(__file__)}  # noqa: PTH120
    subprocess.run([sys.executable, "-c", code, trained], env=environment, check=True)
