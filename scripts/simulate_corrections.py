"""Measure what corrections gain: labelled text answers webner's questions, and other labelled text scores the result.

    python scripts/simulate_corrections.py kb/music.db music.train.conll music.dev.conll

It works on a copy, and measures the corrections alone: nothing is trained again.
"""

import random
import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from tabulate import tabulate

import webner
from webner.evaluate import evaluate
from webner.gold import Labelled, read_gold, token_bounds
from webner.text import fold

Answer = tuple[str, str | None]


class Oracle:
    """Stands in for a user, who knows only what the labelled text shows."""

    def __init__(self, documents: Sequence[Labelled]) -> None:
        self.documents = [
            (document, tokens, [fold(document.text[start:end]) for start, end in tokens])
            for document, tokens in zip(documents, token_bounds(documents), strict=True)
        ]
        self.words = {word for _, _, words in self.documents for word in words}

    def _verdicts(self, name: str) -> Iterator[Answer]:
        wanted = fold(name).split()
        for document, tokens, words in self.documents if self.words.issuperset(wanted) else ():
            for at in range(len(words)):
                if words[at : at + len(wanted)] == wanted:
                    start, end = tokens[at][0], tokens[at + len(wanted) - 1][1]
                    if document.text[start:end].islower() and not name.islower():
                        continue
                    true = next((span for span in document.spans if span.start < end and start < span.end), None)
                    yield (document.text[true.start : true.end], true.type) if true else (name, None)

    def answer(self, name: str) -> Answer | None:
        """The name's type; or the true name, if its bounds are wrong; or a rejection. None if the text lacks it."""
        verdicts = Counter(self._verdicts(name))
        exact = [verdict for verdict, _ in verdicts.most_common() if verdict[1] and fold(verdict[0]) == fold(name)]
        return next(iter(exact or [verdict for verdict, _ in verdicts.most_common(1)]), None)


def simulate(
    kb: webner.KnowledgeBase, names: list[str], oracle: Oracle, size: int, dev: Path
) -> tuple[float, int, int]:
    """F1 after `size` corrections, the number made, and the number of questions that took."""
    made: set[str] = set()
    asked = 0
    types = {kind.casefold() for kind in kb.types}
    for name in names:
        if len(made) == size:
            break
        asked += 1
        if (answer := oracle.answer(name)) and fold(answer[0]) not in made:
            kb.correct(*answer) if answer[1] and answer[1].casefold() in types else kb.reject(answer[0])
            made.add(fold(answer[0]))
    f1 = evaluate(kb.tagger, dev).overall.f1
    for _ in made:
        kb.undo()
    return f1, len(made), asked


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.argument("train", type=click.Path(exists=True, path_type=Path))
@click.argument("dev", type=click.Path(exists=True, path_type=Path))
@click.option("--corrections", "size", default=50, show_default=True)
@click.option("--draws", default=5, show_default=True, help="Random orders to average, as a baseline.")
def main(path: Path, train: Path, dev: Path, size: int, draws: int) -> None:
    documents = read_gold(train)
    oracle = Oracle(documents)
    with tempfile.TemporaryDirectory() as folder:
        kb = webner.KnowledgeBase(shutil.copy(path, folder))
        before = evaluate(kb.tagger, dev).overall.f1
        own = [question.name for question in kb.questions([document.text for document in documents], limit=None)]
        pages = [question.name for question in kb.questions(limit=None)]
        shuffled = [simulate(kb, random.Random(n).sample(own, len(own)), oracle, size, dev) for n in range(draws)]
        rows = {
            "none": (before, 0, 0),
            "webner review KB": simulate(kb, pages, oracle, size, dev),
            "webner review KB TEXT": simulate(kb, own, oracle, size, dev),
            f"the text's names at random, mean of {draws}": [*map(statistics.mean, zip(*shuffled, strict=True))],
        }
    table = [(order, round(made), round(asked), f1, f1 - before) for order, (f1, made, asked) in rows.items()]
    click.echo(tabulate(table, ["questions", "corrections", "asked", "F1", "gain"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
