"""Time each look-up on an open knowledge base: python scripts/benchmark_queries.py kb/general.db"""

import shutil
import statistics
import sys
import tempfile
import time

from tabulate import tabulate

import webner

TEXT = "President Obama flew from New York to meet the directors of Rio Tinto in London on Monday."


def milliseconds(call) -> tuple[float, float]:
    """The median time on the clock and on the processor, after one call to warm up."""
    call()
    times = []
    for _ in range(9):
        start = time.perf_counter(), time.process_time()
        call()
        times.append((1000 * (time.perf_counter() - start[0]), 1000 * (time.process_time() - start[1])))
    return tuple(map(statistics.median, zip(*times, strict=True)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        kb = webner.KnowledgeBase(shutil.copy(sys.argv[1], folder))
        calls = {
            "ngram": lambda: kb.ngram("ton "),
            "context": lambda: kb.context("the"),
            "case": lambda: kb.case("president"),
            "telling": lambda: kb.telling(kb.types[0]),
            "similar": lambda: kb.similar("University of London"),
            "names, first 50 of a type": lambda: kb.names(kb.types[-1], limit=50),
            "names, search with no match": lambda: kb.names(search="qqqq", limit=50),
            "questions": lambda: kb.questions(),
            "sql, by key": lambda: kb.sql("SELECT * FROM known_names WHERE folded = 'london'"),
            "info": kb.info,
            "explain a sentence": lambda: kb.explain(TEXT),
            "correct": lambda: kb.correct("Rio Tinto", kb.types[0]),
            "correct, then tag": lambda: (kb.correct("Rio Tinto", kb.types[0]), kb.tagger.tag(TEXT)),
        }
        print(f"{len(kb.names()):,} names, {kb.path.stat().st_size / 1e6:.0f} MB")
        print(
            tabulate(
                [(name, *milliseconds(call)) for name, call in calls.items()], ["", "ms", "CPU ms"], floatfmt=".1f"
            )
        )
