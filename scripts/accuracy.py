"""Reproduce the tables of docs/accuracy.md.

    python scripts/accuracy.py ../shared kb/accuracy            # everything: about 90 minutes on two cores
    python scripts/accuracy.py ../shared kb/accuracy tasks      # one table

Knowledge bases and scores stay in the second folder, and are not made again while they are there.
"""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

import webner
from webner.evaluate import compare
from webner.gold import Labelled, Span, read_gold
from webner.seeds import Seeds, read_seeds

ROOT = Path(__file__).parent.parent
DATA = ROOT / "scripts" / "accuracy_data"
THREE = ("PER", "LOC", "ORG")
DOMAINS = ("music", "politics", "science")
SPACY_TYPES = {"PERSON": "PER", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC", "ORG": "ORG"}
Finder = Callable[[list[str]], Iterable[Sequence[Span]]]
Table = Iterator[Sequence[Any]]


def read_marked(path: Path) -> list[Labelled]:
    """Model-written, model-labelled documents, a paragraph each, with names marked as [Oslo|LOC]."""
    documents = []
    for paragraph in path.read_text(encoding="utf-8").strip().split("\n\n"):
        text, spans = "", []
        for plain, name, kind in re.findall(r"([^\[]*)(?:\[(.+?)\|(\w+)\])?", paragraph):
            text += plain + name
            spans += [Span(len(text) - len(name), len(text), kind)] if name else []
        documents.append(Labelled(text, spans, 0))
    return documents


def shouting(documents: Sequence[Labelled]) -> list[Labelled]:
    """Every tenth sentence in capitals."""
    changed, number = [], 0
    for document in documents:
        lines = document.text.split("\n")
        for at, line in enumerate(lines):
            if (number := number + 1) % 10 == 0:
                lines[at] = "".join(letter.upper()[0] for letter in line)
        changed.append(replace(document, text="\n".join(lines)))
    return changed


@dataclass(frozen=True)
class Bench:
    shared: Path
    folder: Path

    def gold(self, name: str) -> list[Labelled]:
        if name == "shouting":
            return shouting(self.gold("wikigold"))
        own = DATA / f"{name}.txt"
        return read_marked(own) if own.exists() else read_gold(self.shared / "gold" / f"{name}.dev.conll")

    def seeds(self, task: str) -> Seeds:
        """A shared task's, `own-NAME` for one of seeds/, `LOC`, or a number of general seeds per type."""
        if task.startswith("own-"):
            return read_seeds(ROOT / "seeds" / f"{task.removeprefix('own-')}.toml")
        if task != "LOC" and not task.isdigit():
            return read_seeds(self.shared / "seeds" / f"{task}.toml")
        general = self.seeds("general")
        if task == "LOC":
            return Seeds({"LOC": general.names["LOC"]}, {"LOC": general.descriptions["LOC"]})
        lists = [
            general,
            *map(read_seeds, sorted((ROOT / "seeds").glob("general*"))),
            read_seeds(DATA / "more-seeds.toml"),
        ]
        names = {kind: [name for seeds in lists for name in seeds.names[kind]][: int(task)] for kind in general.names}
        return read_seeds({kind: {"names": names[kind], "description": general.descriptions[kind]} for kind in names})

    def trained(self, task: str, way: str = "default") -> Path:
        path = self.folder / f"{task}-{way}.db"
        if not path.exists():
            corpus = self.shared / ("gold/biomed-text.txt" if task == "biomed" else "web")
            method = "paper" if way == "paper" else "bootstrap"
            webner.train(path, seeds=self.seeds(task), corpus=corpus, method=method, encoder=way == "default")
        return path

    def finder(self, task: str, way: str) -> Finder:
        if way in ("sm", "lg", "ruler"):
            return spacy_finder(way, self.seeds(task))
        tagger = webner.load(self.trained(task, way.replace("accurate", "default")), accurate=way == "accurate")
        return lambda texts: ([Span(e.start, e.end, e.type) for e in found] for found in tagger.tag_many(texts))

    def score(self, task: str, gold: str, types: Sequence[str] | None = None, way: str = "default") -> dict[str, Any]:
        """Precision, recall, F1 and the errors by kind."""
        path = self.folder / f"{task}-{way}-{gold}.json"
        documents = self.gold(gold)
        if not path.exists():
            path.write_text(json.dumps(list(self.finder(task, way)([document.text for document in documents]))))
        result = compare(
            documents, ([Span(*span) for span in row] for row in json.loads(path.read_text())), types=types
        )
        return asdict(result.overall) | result.kinds

    def f1(self, *arguments: Any) -> float:
        return self.score(*arguments)["f1"]

    def candidate_recall(self, task: str, gold: str, types: Sequence[str] | None) -> float:
        """The share of true spans that detection proposes, whatever type they then get."""
        documents = self.gold(gold)
        found = webner.load(self.trained(task)).analyse([document.text for document in documents])
        tokens, starts = found.reading.text.tokens, found.reading.text.bounds.tolist()
        spans = set(
            zip(tokens["start"][found.spans[:, 0]].tolist(), tokens["end"][found.spans[:, 1]].tolist(), strict=True)
        )
        hits = [
            (start + span.start, start + span.end) in spans
            for document, start in zip(documents, starts, strict=False)
            for span in document.spans
            if not types or span.type in types
        ]
        return 100 * sum(hits) / len(hits)


def spacy_finder(way: str, seeds: Seeds) -> Finder:
    """A leading "the" and a trailing "'s" are trimmed in spaCy's favour."""
    import spacy

    nlp = spacy.blank("en") if way == "ruler" else spacy.load(f"en_core_web_{way}", enable=["tok2vec", "ner"])
    if way == "ruler":
        patterns = [{"label": kind, "pattern": name} for kind, names in seeds.names.items() for name in names]
        nlp.add_pipe("entity_ruler").add_patterns(patterns)

    def span(entity: Any) -> Span:
        start = entity.start_char + 4 * entity.text.lower().startswith("the ")
        end = entity.end_char - len(entity.text) + len(re.sub(" ?'s$", "", entity.text))
        return Span(start, end, SPACY_TYPES.get(entity.label_, entity.label_))

    return lambda texts: ([span(entity) for entity in document.ents] for document in nlp.pipe(texts))


TASKS = [
    ("wikigold", "general", "wikigold", THREE),
    ("uner-ewt", "general", "uner-ewt", THREE),
    *((name, name, name, None) for name in (*DOMAINS, "biomed")),
    ("wikigold, four types", "general", "wikigold", None),
    ("wikigold, every tenth sentence in capitals", "general", "shouting", THREE),
    ("newswire (model-written)", "general", "newswire", THREE),
    ("sport (model-written)", "own-sport", "sport", None),
]


def tasks(bench: Bench) -> Table:
    yield "Task", "Default", "`--accurate`", "`--method paper`", "EntityRuler", "spaCy sm", "spaCy lg"
    for title, *task in TASKS:
        ways = ("default", "accurate", "paper", "ruler", *(("sm", "lg") if task[2] == THREE else ()))
        yield title, *(bench.f1(*task, way) for way in ways)


def errors(bench: Bench) -> Table:
    kinds = [kind for kind in bench.score("general", "wikigold") if kind not in ("type", "f1", "gold", "found")]
    yield "Task", "candidate recall", *kinds
    for title, *task in TASKS[:6]:
        yield title, bench.candidate_recall(*task), *(bench.score(*task).get(kind, 0) for kind in kinds)


def variations(bench: Bench) -> Table:
    yield "Seeds and options", "wikigold", "uner-ewt"
    for title, task, types, way in [
        ("`--no-encoder`", "general", THREE, "no-encoder"),
        ("`seeds/general.toml`", "own-general", THREE, "default"),
        ("`seeds/general-world.toml`", "own-general-world", THREE, "default"),
        ("LOC scored, all four types seeded", "general", ["LOC"], "default"),
        ("LOC scored, LOC alone seeded", "LOC", ["LOC"], "default"),
    ]:
        yield title, *(bench.f1(task, gold, types, way) for gold in ("wikigold", "uner-ewt"))


def sizes(bench: Bench) -> Table:
    yield "Seeds per type", "Precision", "Recall", "F1"
    for size in (3, 7, 10, 50):
        score = bench.score("general" if size == 10 else str(size), "wikigold", THREE)
        yield size, score["precision"], score["recall"], score["f1"]


def bands(bench: Bench) -> Table:
    edges = [(0.0, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1.01)]
    yield "Precision (entities)", *(f"{low} to {min(high, 1)}" for low, high in edges)
    for title, task, gold, types in TASKS[:6]:
        documents = bench.gold(gold)
        tagged = webner.load(bench.trained(task)).tag_many(document.text for document in documents)
        marks = [
            (entity.score, Span(entity.start, entity.end, entity.type) in document.spans)
            for document, entities in zip(documents, tagged, strict=True)
            for entity in entities
            if not types or entity.type in types
        ]
        groups = [[right for score, right in marks if low <= score < high] for low, high in edges]
        yield title, *(f"{100 * sum(group) / max(len(group), 1):.0f} ({len(group):,})" for group in groups)


TABLES = {table.__name__: table for table in (tasks, errors, variations, sizes, bands)}


@click.command(help=__doc__)
@click.argument("shared", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("tables", nargs=-1, type=click.Choice(list(TABLES)))
def main(shared: Path, folder: Path, tables: Sequence[str]) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("webner").setLevel(logging.INFO)
    folder.mkdir(parents=True, exist_ok=True)
    for name in tables or TABLES:
        click.echo(tabulate(list(TABLES[name](Bench(shared, folder))), "firstrow", "github", floatfmt=".1f") + "\n")


if __name__ == "__main__":
    main()
