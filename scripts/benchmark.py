"""Time webner beside spaCy, CRFsuite and Aho-Corasick in one run, and print Markdown tables.

    scripts/setup benchmark        # and install spaCy's en_core_web_sm: see docs/speed.md
    .venv/bin/python scripts/benchmark.py speed kb/general.db ../shared/web --many-types kb/science.db
    .venv/bin/python scripts/benchmark.py archive kb/general.db ../shared/web
    .venv/bin/python scripts/benchmark.py pages kb/general.db ../shared/pages/articles.jsonl.xz

Run it on an idle Linux machine. A word is a run of characters between white space.
"""

import filecmp
import json
import os
import platform
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import click
from tabulate import tabulate

import webner
from webner.collect.files import read_documents

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads: every tagger gets one core
WEBNER = [sys.executable, "-m", "webner", "--quiet"]
PEER_WORDS = 60_000  # slow taggers get an even sample of the same documents
SPACY = {
    "name": "en_core_web_sm",
    "exclude": ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"],
}
# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, file=sys.stderr)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(*command: object, repeats: int = 1) -> Run:
    """The quickest of several runs of a whole process."""
    runs = []
    for _ in range(repeats):
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            raise click.ClickException(done.stderr)
        runs.append(Run(*map(float, done.stderr.split()[-3:])))
    return min(runs)


def count_words(texts: Iterable[str]) -> int:
    return sum(len(text.split()) for text in texts)


def rate(tag: Callable[[list[str]], Iterable[Any]], texts: list[str], repeats: int) -> float:
    """Words per second of processor time, at best, after a warm-up."""
    deque(tag(texts[:20]), 0)
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        deque(tag(texts), 0)
        seconds.append(time.process_time() - start)
    return count_words(texts) / min(seconds)


def corpus_texts(corpus: Path) -> Iterator[str]:
    return (document.text for document in read_documents([corpus], lambda problem: None))


def short_sentences(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from (part for part in re.split(r"(?<=[.!?])\s+|\n", text) if 8 <= len(part.split()) <= 25)


def write_jsonl(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"id": n, "text": text}, ensure_ascii=False) + "\n" for n, text in enumerate(texts))
    return path


def crfsuite(tagger: "webner.Tagger", texts: list[str], folder: Path) -> Callable[[str], list[str]]:
    """A CRF on the usual word, affix and case features. Only its speed is used, so it learns webner's own tags."""
    import pycrfsuite

    token = re.compile(r"\w+|\S")

    def features(text: str) -> list[list[str]]:
        words = ["", *token.findall(text), ""]
        low = [word.lower() for word in words]
        case = ["Aa" if word.istitle() else "A" if word.isupper() else "0" if word.isdigit() else "a" for word in words]
        return [
            [f"w={low[n]}", f"p={low[n][:3]}", f"s={low[n][-3:]}", f"c={case[n]}"]
            + [f"-w={low[n - 1]}", f"-c={case[n - 1]}", f"+w={low[n + 1]}", f"+c={case[n + 1]}"]
            for n in range(1, len(words) - 1)
        ]

    trainer = pycrfsuite.Trainer(verbose=False, params={"max_iterations": 10})
    for text, entities in zip(texts, tagger.tag_many(texts), strict=True):
        tags = {at: "BI"[at > entity.start] + entity.type for entity in entities for at in range(*entity[:2])}
        trainer.append(features(text), [tags.get(match.start(), "O") for match in token.finditer(text)])
    trainer.train(str(folder / "crf"))
    model = pycrfsuite.Tagger()
    model.open(str(folder / "crf"))
    return lambda text: model.tag(features(text))


def aho_corasick(kb: Path) -> Callable[[str], list[tuple[int, int, str, str]]]:
    """The longest matches of the knowledge base's names, as whole words."""
    import ahocorasick

    automaton = ahocorasick.Automaton()
    with closing(sqlite3.connect(kb)) as db:
        for name, kind in db.execute("SELECT name, type FROM names"):
            automaton.add_word(name, (name, kind))
    automaton.make_automaton()
    return lambda text: [
        (start, last + 1, name, kind)
        for last, (name, kind) in automaton.iter_long(text)
        if not text[(start := last + 1 - len(name)) - 1 : start].isalnum() and not text[last + 1 : last + 2].isalnum()
    ]


def show(headers: list[str], rows: list[tuple[str, ...]]) -> None:
    click.echo(tabulate(rows, headers, tablefmt="github", disable_numparse=True) + "\n")


@click.group(help=__doc__)
def main() -> None:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    click.echo(
        f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}; load {os.getloadavg()[0]:.1f} at the start.\n"
    )


@main.command()
@click.argument("kb", type=Path)
@click.argument("corpus", type=Path)
@click.option("--many-types", type=Path, help="A knowledge base of many types, to time beside KB.")
@click.option("--accurate", is_flag=True, help="Time --accurate too.")
@click.option("--words", default=4_000_000, show_default=True, help="How much of the corpus to tag.")
@click.option("--times", default=10, show_default=True, help="How many copies of it make the large input.")
@click.option("--repeats", default=3, show_default=True, help="Runs of each row; the quickest counts.")
def speed(
    kb: Path, corpus: Path, many_types: Path | None, accurate: bool, words: int, times: int, repeats: int
) -> None:
    """Each interface and format beside the peers; then start-up, two jobs and memory."""
    import spacy

    texts, size = [], 0
    for text in corpus_texts(corpus):
        texts.append(text)
        if (size := size + len(text.split())) >= words:
            break
    sample, sentences = texts[:: max(size // PEER_WORDS, 1)], list(islice(short_sentences(texts), 20_000))
    nlp, tagger = spacy.load(**SPACY), webner.load(kb)
    timed = partial(rate, repeats=repeats)
    base = timed(lambda batch: (doc.ents for doc in nlp.pipe(batch, batch_size=32)), sample)
    single = timed(lambda batch: (nlp(text).ents for text in batch), sentences[::40])
    rows = []

    def add(what: str, speed: float, beside: float = base) -> None:
        rows.append((what, f"{float(f'{speed:.3g}'):,.0f}", f"{speed / beside:.1f}"))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        add(f"spaCy {spacy.__version__} `en_core_web_sm`, {'+'.join(nlp.pipe_names)} only, `pipe`", base)
        add("CRFsuite, with its features made in Python", timed(partial(map, crfsuite(tagger, sample, folder)), sample))
        add("Aho-Corasick on the knowledge base's names", timed(partial(map, aho_corasick(kb)), texts))
        add(f"webner `tag_many`, {len(tagger.types)} types", timed(tagger.tag_many, texts))
        if many_types:
            other = webner.load(many_types)
            add(f"webner `tag_many`, {len(other.types)} types", timed(other.tag_many, texts))
        if accurate:
            add("webner `tag_many`, `accurate`", rate(webner.load(kb, accurate=True).tag_many, sample[::4], 1))
        add("spaCy, one short sentence a call", single, single)
        add("webner `tag`, one short sentence a call", timed(partial(map, tagger.tag), sentences), single)

        tag, small = [*WEBNER, "tag", kb], write_jsonl(folder / "small.jsonl", texts)
        runs = {}
        for suffix in ("jsonl", "txt", "csv", "conll", "html", "db"):
            runs[suffix] = min(run(*tag, small, "--output", folder / f"{n}.{suffix}") for n in range(repeats))
            add(f"`webner tag`, whole process, JSON Lines to `.{suffix}`", size / runs[suffix].cpu_seconds)
        click.echo(
            f"{size:,} words in {len(texts):,} documents; spaCy and CRFsuite on {count_words(sample):,} of them.\n"
        )
        show(["Tagger", "Words per processor second", "Times spaCy"], rows)

        (folder / "one.txt").write_text(sentences[0], encoding="utf-8")
        spacy_start = f"import spacy; spacy.load(**{SPACY!r})"
        large = write_jsonl(folder / "large.jsonl", texts * times)
        one, two = (run(*tag, large, "--output", folder / f"jobs{n}.jsonl", "--jobs", n) for n in (1, 2))
        two_small = run(*tag, small, "--output", folder / "0.jsonl", "--jobs", 2, repeats=repeats)
        same = "the same" if filecmp.cmp(folder / "jobs1.jsonl", folder / "jobs2.jsonl", shallow=False) else "DIFFERENT"
        show(
            ["Measure", "Result"],
            [
                ("spaCy's import and load", f"{run(sys.executable, '-c', spacy_start, repeats=repeats).seconds:.2f} s"),
                ("`webner tag` on one sentence", f"{run(*tag, folder / 'one.txt', repeats=repeats).seconds:.2f} s"),
                ("`webner --help`", f"{run(*WEBNER, '--help', repeats=repeats).seconds:.2f} s"),
                (f"`--jobs 2`, {size:,} words", f"{runs['jsonl'].seconds / two_small.seconds:.2f} times one job"),
                (
                    f"`--jobs 2`, {size * times:,} words",
                    f"{one.seconds / two.seconds:.2f} times one job; {same} output",
                ),
                ("Processor time of that run", f"{two.cpu_seconds / one.cpu_seconds:.2f} times one job's"),
                (f"Peak memory, {size:,} words", f"{runs['jsonl'].megabytes:.0f} MB"),
                (f"Peak memory, {size * times:,} words", f"{one.megabytes:.0f} MB"),
                ("Size of the knowledge base", f"{kb.stat().st_size / 1e6:.0f} MB"),
            ],
        )


@main.command()
@click.argument("kb", type=Path)
@click.argument("corpus", type=Path)
@click.option("--documents", default=2_000_000, show_default=True)
@click.option("--scheduler", help="Time this Dask cluster too.")
def archive(kb: Path, corpus: Path, documents: int, scheduler: str | None) -> None:
    """Short documents (the corpus's sentences, over again if it runs out) into a database, with a kill half-way."""
    sentences = list(islice(short_sentences(corpus_texts(corpus)), documents))
    texts = [sentences[n % len(sentences)] for n in range(documents)]
    click.echo(f"{documents:,} documents of {count_words(texts):,} words, from {len(sentences):,} sentences.\n")
    with tempfile.TemporaryDirectory() as name:
        output = Path(name, "results.db")
        tag = [*WEBNER, "tag", kb, write_jsonl(Path(name, "in.jsonl"), texts), "--output", output]
        rows = []

        def stored(table: str) -> int:
            with closing(sqlite3.connect(output)) as db:
                return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

        def add(what: str, *options: object) -> Run:
            done = run(*tag, *options)
            figures = (*done, stored("documents"), stored("mentions"), output.stat().st_size / 1e6)
            rows.append((what, *(f"{figure:,.0f}" for figure in figures)))
            output.unlink()
            return done

        whole = add("One job")
        add("`--jobs 2`", "--jobs", 2)
        if scheduler:
            add("`--scheduler` (processor and memory of the command alone)", "--scheduler", scheduler)
        with subprocess.Popen(list(map(str, tag))) as process:
            time.sleep(whole.seconds / 2)
            process.kill()
        add(f"Carrying on after a kill at {stored('documents'):,} documents")
        show(["Run", "Seconds", "Processor seconds", "Peak MB", "Documents", "Mentions", "MB on disk"], rows)


@main.command()
@click.argument("kb", type=Path)
@click.argument("articles", type=Path)
def pages(kb: Path, articles: Path) -> None:
    """What one more web page costs, as HTML and as text. ARTICLES is JSON Lines with an `html` field."""
    html = [document.text for document in read_documents([articles], lambda problem: None, text_field="html")]
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "pages")
        folder.mkdir()
        for number, page in enumerate(html):
            (folder / f"{number}.html").write_text(page, encoding="utf-8")
        texts = list(corpus_texts(folder))
        one_text = write_jsonl(Path(name, "one.jsonl"), texts[:1])
        for what, few, many, count in (
            ("HTML", folder / "0.html", folder, len(html) - 1),
            ("Extracted text", one_text, write_jsonl(Path(name, "many.jsonl"), texts * 50), 50 * len(texts) - 1),
        ):
            outputs = [Path(name, f"{what}{n}.db") for n in (0, 1)]
            start, whole = (
                run(*WEBNER, "tag", kb, path, "-o", out) for path, out in zip((few, many), outputs, strict=True)
            )
            cost, size = whole.cpu_seconds - start.cpu_seconds, outputs[1].stat().st_size
            rows.append((what, f"{1000 * cost / count:.2f}", f"{size / count / 1000:.1f}"))
    click.echo(f"{len(html)} pages, with {count_words(texts) // len(texts):,} words of main text on average.\n")
    show(["Input", "Processor ms per page", "kB of database per page"], rows)


if __name__ == "__main__":
    main()
