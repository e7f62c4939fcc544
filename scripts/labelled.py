"""Reproduce the figures in docs/labelled.md, as Markdown tables of exact-match F1 on each task's .dev file.

scripts/setup benchmark
.venv/bin/python scripts/labelled.py alone ../shared
.venv/bin/python scripts/labelled.py combined ../shared
"""

import re
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

import webner
from webner.evaluate import compare
from webner.gold import Labelled, Span, read_gold

Tag = Callable[[Sequence[Labelled]], Iterable[Sequence[Span]]]
shared_argument = click.argument("shared", type=click.Path(exists=True, path_type=Path))


def features(document: Labelled) -> list[list[str]]:
    """The usual ones: words within 2, word pairs, shapes within 1, and prefixes and suffixes of 2 to 4 letters."""
    written = [document.text[start:end] for start, end in document.tokens or ()]
    shapes = [re.sub(r"\d+", "0", re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", word))) for word in written]
    words, shapes = (["<s>", "<s>", *items, "</s>", "</s>"] for items in ([w.lower() for w in written], shapes))
    return [
        [
            "bias",
            *(f"word{offset}={words[at + offset]}" for offset in range(-2, 3)),
            *(f"pair{offset}={words[at + offset]} {words[at + offset + 1]}" for offset in (-1, 0)),
            *(f"shape{offset}={shapes[at + offset]}" for offset in (-1, 0, 1)),
            *(f"prefix{size}={words[at][:size]}" for size in (2, 3, 4)),
            *(f"suffix{size}={words[at][-size:]}" for size in (2, 3, 4)),
        ]
        for at in range(2, len(words) - 2)
    ]


def crfsuite(folder: Path, labelled: Path) -> Tag:
    import pycrfsuite

    trainer = pycrfsuite.Trainer(verbose=False, params={"c1": 0.1, "c2": 0.1, "max_iterations": 100})
    for document in read_gold(labelled):
        tags = [
            next((f"{'IB'[at == s.start]}-{s.type}" for s in document.spans if s.start <= at < s.end), "O")
            for at, _ in document.tokens or ()
        ]
        trainer.append(features(document), tags)
    trainer.train(str(folder / "crf"))
    model = pycrfsuite.Tagger()
    model.open(str(folder / "crf"))

    def spans(document: Labelled) -> list[Span]:
        found: list[Span] = []
        tags = model.tag(features(document))
        for (start, end), before, tag in zip(document.tokens or (), ["O", *tags], tags, strict=False):
            if tag[0] == "I" and before[2:] == tag[2:]:
                found[-1] = found[-1]._replace(end=end)
            elif tag != "O":
                found.append(Span(start, end, tag[2:]))
        return found

    return lambda documents: map(spans, documents)


def own(folder: Path, **options: Any) -> Tag:
    tagger = webner.train(folder / "kb.db", **options)
    return lambda documents: (
        [Span(entity.start, entity.end, entity.type) for entity in entities]
        for entities in tagger.tag_many(document.text for document in documents)
    )


def measured(gold: Path, train: Callable[..., Tag], **options: Any) -> tuple[float, float, float]:
    """F1, CPU seconds to train, and thousands of tokens tagged per CPU second."""
    documents = read_gold(gold)
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        tag = train(Path(folder), **options)
        trained = time.process_time() - start
        f1 = compare(documents, tag(documents)).overall.f1
        start = time.process_time()
        list(tag(documents))
        return f1, trained, sum(len(d.tokens or ()) for d in documents) / (time.process_time() - start) / 1000


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@shared_argument
def alone(shared: Path) -> None:
    """Each tagger from a task's .train file alone. Times are those on biomed, which comes last."""
    tasks = "music", "politics", "science", "biomed"
    taggers = {"webner": (own, {}), "CRFsuite": (crfsuite, {}), "webner, HMM": (own, {"method": "hmm"})}
    rows = []
    for name, (train, options) in taggers.items():
        found = [
            measured(shared / f"gold/{task}.dev.conll", train, labelled=shared / f"gold/{task}.train.conll", **options)
            for task in tasks
        ]
        rows.append([name, *(f1 for f1, _, _ in found), *found[-1][1:]])
    click.echo(tabulate(rows, ["Tagger", *tasks, "Training, s", "Thousand tokens/s"], "github", floatfmt=".1f"))


@main.command()
@shared_argument
@click.option("--no-encoder", is_flag=True)
@click.option("--task", "tasks", multiple=True, default=["music", "politics", "science"])
def combined(shared: Path, no_encoder: bool, tasks: Sequence[str]) -> None:
    """Seeds with the offline web, the .train file, and both."""
    click.echo("| Task | Seeds | Labelled | Both |\n|---|---|---|---|")
    for task in tasks:
        seeds = {"seeds": shared / f"seeds/{task}.toml", "corpus": shared / "web", "encoder": not no_encoder}
        labelled = {"labelled": shared / f"gold/{task}.train.conll"}
        gold = shared / f"gold/{task}.dev.conll"
        scores = [f"{measured(gold, own, **options)[0]:.1f}" for options in (seeds, labelled, seeds | labelled)]
        click.echo(f"| {task} | {' | '.join(scores)} |")


if __name__ == "__main__":
    main()
