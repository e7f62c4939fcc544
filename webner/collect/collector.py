"""One pipeline for every source: search, fetch, then drop what is repeated or in another language."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING, Self

from webner.collect.cache import cache_folder, digest
from webner.collect.corpus import Corpus
from webner.collect.language import check_language, language_of
from webner.collect.page import Page, Query
from webner.collect.report import Report
from webner.collect.sources import Sources
from webner.errors import SourceError
from webner.progress import progress

if TYPE_CHECKING:
    from webner.collect.crawl import Crawl

_NEW_SHARE = 0.1  # a page with less new text than this is a duplicate
_SHORT_LINE = 30  # characters; shorter lines recur by chance, and are left alone
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class Collector:
    """Gathers pages for one training run. Use it in a `with` block; `pool` extracts the text of HTML pages."""

    def __init__(self, sources: Sources, pool: Executor) -> None:
        self.report = Report()
        self._sources, self._pool = sources, pool
        self._corpus: Corpus | None = None
        self._crawl: Crawl | None = None
        self._pages: set[int] = set()
        self._texts: set[int] = set()
        self._lines: set[int] = set()

    def __enter__(self) -> Self:
        sources = self._sources
        self._cache = cache_folder(sources.cache)
        if sources.language:
            check_language(sources.language)
        with ExitStack() as stack, self._cache_errors():
            if sources.search or not sources.corpus:
                from webner.collect.crawl import Crawl

                self._crawl = stack.enter_context(Crawl(sources, self._cache, self._pool, self.report))
            if sources.corpus:
                self._corpus = stack.enter_context(closing(Corpus(sources.corpus, sources.text_field, self._cache)))
                self._corpus.update(self._pool, self.report)
            self._open = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._open.__exit__(kind, error, trace)

    def search(self, queries: Iterable[Query]) -> Iterator[Page]:
        """Yield the pages found for `queries` that this run has not yet met, in an order that the queries fix."""
        queries = [query for query in dict.fromkeys(queries) if query.phrase.strip() and query.limit > 0]
        with self._cache_errors():
            if self._corpus:
                for query in progress(queries, "Searching the corpus", unit="searches"):
                    yield from self._new(self._corpus.search(query))
            if self._crawl:
                yield from self._new(self._crawl.search([query for query in queries if not query.private]))
                if not self.report.pages:
                    self._crawl.explain_nothing()

    def sample(self, words: int) -> Iterator[Page]:
        """Yield a uniform sample of about `words` words from the corpus pages that this run has not yet met."""
        if not self._corpus or words <= 0:
            return
        with self._cache_errors():
            for page in self._new(self._corpus.shuffled()):
                yield page
                words -= _count_words(page.text)
                if words <= 0:
                    return

    def _new(self, pages: Iterable[Page]) -> Iterator[Page]:
        language = self._sources.language
        for page in pages:
            text = digest(page.text)
            if (key := text ^ digest(page.url)) in self._pages:
                continue  # the same page, found again
            self._pages.add(key)
            if language and language_of(page.text) not in (language, None):
                self.report.dropped["another language"] += 1
            elif text in self._texts or not (kept := self._without_repeats(page.text)):
                self.report.dropped["duplicate"] += 1
            else:
                self._texts.add(text)
                self.report.pages += 1
                yield replace(page, text=kept)

    def _without_repeats(self, text: str) -> str:
        """Remove the lines met before. Nothing is left of a page that is almost all such lines."""
        lines = text.splitlines()
        kept = []
        for line in lines:
            if len(line) >= _SHORT_LINE:
                if (key := hash(" ".join(line.split()))) in self._lines:
                    continue
                self._lines.add(key)
            kept.append(line)
        if sum(map(len, kept)) < _NEW_SHARE * sum(map(len, set(lines))):
            return ""
        self.report.repeated_lines += len(lines) - len(kept)
        return "\n".join(kept)

    @contextmanager
    def _cache_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise SourceError(
                f"The cache in {self._cache} cannot be used ({error}). Free some disk space, delete the files there, "
                "or choose another folder with --cache."
            ) from error


def _count_words(text: str) -> int:
    """Two ideographs count as a word."""
    return text.count(" ") + text.count("\n") + 1 + (0 if text.isascii() else len(_IDEOGRAPH.findall(text)) // 2)
