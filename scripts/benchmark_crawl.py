"""Measure collecting, on this machine alone. Name the parts to run: downloads, main-text, index, mediawiki."""

import argparse
import gzip
import json
import lzma
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import mean

import requests
import trafilatura
from loopback import Request, mediawiki, serve

import webner
from webner.collect.boilerplate import main_text
from webner.collect.collector import Collector
from webner.collect.files import read_documents
from webner.collect.language import language_of
from webner.collect.page import Page, Query
from webner.collect.sources import Sources
from webner.seeds import read_seeds
from webner.workers import executor

SHARED = Path(__file__).parents[2] / "shared"
SEEDS = SHARED / "seeds" / "general.toml"


def articles() -> list[dict[str, str]]:
    with lzma.open(SHARED / "pages" / "articles.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def seed_queries() -> list[Query]:
    seeds = read_seeds(SEEDS)
    return [Query(name, seeds.descriptions[kind]) for kind, names in seeds.names.items() for name in names]


def main_text_f1(pages: list[dict[str, str]]) -> float:
    """From the mean precision and mean recall of each page's word 4-grams."""

    def shingles(text: str) -> Counter[tuple[str, ...]]:
        words = re.findall(r"\w+", text)
        return Counter(zip(*(words[start:] for start in range(4)), strict=False))

    pairs = [(shingles(main_text(page["html"].encode())), shingles(page["text"])) for page in pages]
    precision = mean((found & true).total() / found.total() for found, true in pairs if found)
    recall = mean((found & true).total() / true.total() for found, true in pairs if true)
    return 2 * precision * recall / (precision + recall)


def run_main_text(options: argparse.Namespace, folder: Path) -> None:
    pages = articles()
    start = time.process_time()
    f1 = main_text_f1(pages)
    print(f"{len(pages)} pages: F1 {f1:.3f}, {len(pages) / (time.process_time() - start):.0f} pages a CPU second")


def run_downloads(options: argparse.Namespace, folder: Path) -> None:
    """180 real pages on 20 hosts that each take 200 ms to answer, robots.txt included."""
    pages = articles()[:180]

    def answer(request: Request) -> None:
        time.sleep(0.2)
        request.reply("" if request.route == "/robots.txt" else pages[int(request.route[1:])]["html"])

    class Listed:
        name = "listed"

        def search(self, query: Query) -> list[Page]:
            return [Page(url) for url in urls]

    main_text(pages[0]["html"]), language_of(pages[0]["text"])  # neither side is timed loading its libraries
    with ExitStack() as stack:
        hosts = [stack.enter_context(serve(answer)) for _ in range(20)]
        urls = [f"{hosts[number % 20]}/{number}" for number in range(len(pages))]
        start = time.perf_counter()
        for url in urls:
            trafilatura.extract(requests.get(url, timeout=30).content, fast=True, include_comments=False)
        loop = len(urls) / (time.perf_counter() - start)
        print(f"sequential loop: {loop:.1f} pages/s")
        for delay in 0.0, 1.0:
            sources = Sources([Listed()], allow_private=True, delay=delay, cache=folder / str(delay))
            start, cpu = time.perf_counter(), time.process_time()
            with executor() as pool, Collector(sources, pool) as collector:
                kept = sum(1 for _ in collector.search([Query("any", limit=len(urls))]))
            rate = len(urls) / (time.perf_counter() - start)
            print(f"webner, delay {delay:.0f} s: {rate:.1f} pages/s, {rate / loop:.1f} times;", end=" ")
            print(f"{time.process_time() - cpu:.1f} CPU s, {kept} kept, dropped {dict(collector.report.dropped)}")


def run_index(options: argparse.Namespace, folder: Path) -> None:
    """Index ../shared/web, or --documents made of two of its sentences each; then search and sample."""
    corpus = SHARED / "web"
    if options.documents:

        def sentences() -> Iterator[str]:
            while True:
                for document in read_documents([SHARED / "web"], print):
                    yield from re.split(r"(?<=[a-z]\.)\s+", document.text)

        corpus, supply = folder / "corpus.jsonl.gz", sentences()
        with gzip.open(corpus, "wt", compresslevel=1) as out:
            for number in range(options.documents):
                print(json.dumps({"text": f"{' '.join(islice(supply, 2))} ({number})"}), file=out)
    start = time.process_time()
    with executor() as pool, Collector(Sources(corpus=[corpus], cache=folder / "cache"), pool) as collector:
        indexed, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        found = sum(1 for _ in collector.search(seed_queries()))
        searched = time.process_time()
        sampled = sum(1 for _ in collector.sample(14_000_000))
    size = sum(file.stat().st_size for file in (folder / "cache").iterdir())
    print(f"index: {indexed - start:.0f} CPU s, {size / 1e6:,.0f} MB on disk, peak memory {peak} MB")
    print(f"40 searches: {searched - indexed:.1f} CPU s, {found} pages")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"14 million words sampled: {time.process_time() - searched:.1f} CPU s, {sampled:,} pages, peak {peak} MB")


def run_mediawiki(options: argparse.Namespace, folder: Path) -> None:
    """Train from a real MediaWiki and from a corpus of the same 2,000 pages: the seeds' hits, and a sample."""
    with executor() as pool, Collector(Sources(corpus=[SHARED / "web"]), pool) as collector:
        pages = {page.title: page.text for page in collector.search(seed_queries())}
        rest = collector.sample(10**7)
        while len(pages) < 2000:
            page = next(rest)
            pages.setdefault(page.title, page.text)
    records = [{"title": title, "text": text} for title, text in pages.items()]
    (folder / "pages.jsonl").write_text("\n".join(map(json.dumps, records)))
    with mediawiki(records) as api:
        for method in "paper", "bootstrap":
            for source, where in ("corpus", folder / "pages.jsonl"), ("search", f"mediawiki:{api}"):
                kb, start = folder / f"{method}-{source}.db", time.perf_counter()
                webner.train(kb, seeds=SEEDS, method=method, encoder=False, cache=folder, delay=0, **{source: where})
                print(f"{method}, --{source}: {time.perf_counter() - start:.0f} s", flush=True)
                gold = SHARED / "gold" / "wikigold.dev.conll"
                subprocess.run([sys.executable, "-m", "webner", "evaluate", kb, gold, "--types", "PER,LOC,ORG"])


PARTS = {"downloads": run_downloads, "main-text": run_main_text, "index": run_index, "mediawiki": run_mediawiki}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--documents", type=int, help="for index: the size of a corpus to make")
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](arguments, Path(scratch))
