"""Time rules, numeric entities, name variants and relations, or draw a sample of relations to judge.

python scripts/benchmark_rules.py speed kb/general.db ../shared/web
python scripts/benchmark_rules.py sample kb/general.db ../shared/web --seed 2
"""

import random
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import click
import sqlite_utils

import webner
from webner.collect.files import read_documents
from webner.rules import store, syntax

RULES = r"""
TICKET regex: [A-Z]{2,5}-\d+
ORG ends: GmbH, Ltd., Inc.
PER follows: Mr, Ms, Dr
ORG pattern: University of <LOC>
"""


def drawn(corpus: str, count: int, seed: int) -> list[str]:
    """Documents at random. Odd and even seeds draw from different halves, so that one half can be kept for testing."""
    texts = [document.text for document in read_documents([corpus], print)][seed % 2 :: 2]
    return random.Random(seed).sample(texts, min(count, len(texts)))


def seconds(work) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("kb")
@click.argument("corpus")
def speed(kb: str, corpus: str) -> None:
    texts = drawn(corpus, 1000, 1)
    words = sum(len(text.split()) for text in texts)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "few.rules").write_text(RULES)
        (folder / "list.rules").write_text("ORG list: firms.txt")
        (folder / "firms.txt").write_text("\n".join(f"Firm{number} Works" for number in range(1_000_000)))
        listed = shutil.copy(kb, folder / "listed.db")
        start = time.process_time()
        with closing(sqlite3.connect(listed)) as connection, connection:
            store.write(sqlite_utils.Database(connection), syntax.read_rules(folder / "list.rules"))
        print(f"store a million names: {time.process_time() - start:.1f} s")
        print(f"load with them: {seconds(lambda: webner.load(listed)):.2f} s")
        print(f"load without: {seconds(lambda: webner.load(kb)):.2f} s")
        for label, run in {
            "no rules": webner.load(kb).tag_many,
            "a million names": webner.load(listed).tag_many,
            "four rules": webner.load(kb, rules=folder / "few.rules").tag_many,
            "numeric": webner.load(kb, numeric=True).tag_many,
            "variants": webner.load(kb, variants=True).tag_many,
            "relations": webner.RelationFinder(webner.load(kb)).find_many,
        }.items():
            many = words / seconds(lambda run=run: list(run(texts)))
            one = seconds(lambda run=run: [list(run(["Mr Smith of IBM flew to Oslo on 3 May."])) for _ in range(100)])
            print(f"{label}: {many:,.0f} words/s; one sentence in {one * 10:.2f} ms")


@main.command()
@click.argument("kb")
@click.argument("corpus")
@click.option("--seed", default=2)
@click.option("--documents", default=8_000)
@click.option("--only", metavar="RELATION")
def sample(kb: str, corpus: str, seed: int, documents: int, only: str | None) -> None:
    finder = webner.RelationFinder(webner.load(kb))
    found = [relation for own in finder.find_many(drawn(corpus, documents, seed)) for relation in own]
    print(Counter(relation.relation for relation in found))
    found = [relation for relation in found if only in (None, relation.relation)]
    for number, fact in enumerate(random.Random(seed).sample(found, min(100, len(found))), 1):
        print(number, fact.relation, fact.subject, fact.object, *fact.details.values(), fact.sentence, sep=" | ")


if __name__ == "__main__":
    main()
