"""Query, explain, correct and export a knowledge base."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from webner.api import PathLike, load
from webner.kb import corrections, files, info, queries, rows, sql
from webner.kb.corrections import Correction
from webner.kb.info import Info

if TYPE_CHECKING:
    from webner.tag.explain import Explanation
    from webner.tag.tagger import Tagger


class KnowledgeBase:
    """A knowledge base on disk. Every call sees the file as it is then, so there is nothing to close or refresh.

    `options` are those of `webner.load`, for `tagger`. Look-ups ignore letter case and accents, and return the
    strongest row first. It is safe to share between threads.
    """

    def __init__(self, path: PathLike, **options: Any) -> None:
        with files.opened(Path(path)):
            self.path = Path(path).absolute()
        self._options = options
        self._loaded: tuple[object, Tagger] | None = None
        self._loading = threading.Lock()

    @property
    def tagger(self) -> "Tagger":
        """A tagger with every correction so far. It is loaded again whenever the file has changed."""
        with self._loading:
            with files.opened(self.path) as db:
                status = self.path.stat()
                state = status.st_ino, status.st_mtime_ns, corrections.version(db)
            if self._loaded is None or self._loaded[0] != state:
                self._loaded = state, load(self.path, **self._options)
            return self._loaded[1]

    @property
    def types(self) -> list[str]:
        with files.opened(self.path) as db:
            return rows.types(db)

    def info(self) -> Info:
        """What training found, and estimates of quality that need no labelled text."""
        with files.browsed(self.path) as db:
            return info.read(db)

    def names(
        self, type: str | None = None, *, search: str | None = None, limit: int | None = None, offset: int = 0
    ) -> list[queries.Name]:
        """Seeds, learned names and corrected names, by confidence and then count. `search` is any part of a name."""
        with files.browsed(self.path) as db:
            return queries.names(db, type, search, limit, offset)

    def ngram(self, letters: str) -> list[queries.Share]:
        """The types of the names that hold these 3 to 7 characters. A space at either end marks a word's edge."""
        with files.browsed(self.path) as db:
            return queries.ngram(db, letters)

    def context(self, word: str, *, position: int | None = None) -> list[queries.Share]:
        """The types of the names within three words of this one, or at one `position`: -1 is just before the name."""
        with files.browsed(self.path) as db:
            return queries.context(db, word, position)

    def case(self, word: str) -> list[queries.Signature]:
        """How often the pages write a word as `A`, `Aa` and `a`."""
        with files.browsed(self.path) as db:
            return queries.case(db, word)

    def telling(self, type: str, *, limit: int | None = 20) -> list[queries.Context]:
        """The context words that most surely point to a type."""
        with files.browsed(self.path) as db:
            return queries.telling(db, type, limit)

    def similar(self, name: str, *, limit: int | None = 20) -> list[queries.Similar]:
        """The known names spelt most like this one."""
        with files.browsed(self.path) as db:
            return queries.similar(db, name, limit)

    def sql(self, query: str, parameters: Sequence[Any] = (), *, timeout: float = sql.SECONDS) -> list[dict[str, Any]]:
        """Run one read-only SQL statement, for at most `timeout` seconds."""
        return sql.run(self.path, query, parameters, timeout)

    def explain(self, text: str, *, at: int | None = None) -> list["Explanation"]:
        """Why each span of a text was kept or rejected, in order; or only the span that holds the offset `at`."""
        from webner.tag.explain import explain

        return explain(self.tagger, text, at)

    def questions(self, texts: Iterable[str] | None = None, *, limit: int | None = 50) -> list[queries.Question]:
        """The names most worth correcting or confirming: those in `texts`, or else in the training pages."""
        if texts is not None:
            from webner.tag.questions import choose

            return choose(self.tagger, [texts] if isinstance(texts, str) else texts, limit)
        with files.browsed(self.path) as db:
            return queries.questions(db, limit)

    def correct(self, name: str, type: str) -> Correction:
        """Give a name its type, wherever it occurs. A tagger from an earlier `webner.load` must be loaded again."""
        with files.opened(self.path, write=True) as db:
            return corrections.add(db, name, type)

    def reject(self, name: str) -> Correction:
        """Never tag this name."""
        with files.opened(self.path, write=True) as db:
            return corrections.add(db, name, None)

    def undo(self, name: str | None = None) -> Correction:
        """Remove and return a name's correction, or else the latest."""
        with files.opened(self.path, write=True) as db:
            return corrections.undo(db, name)

    def corrections(self) -> list[Correction]:
        """Newest first."""
        with files.opened(self.path) as db:
            return corrections.listed(db)

    def export(self, to: str, output: PathLike | BinaryIO) -> None:
        """Write lines (`conll`, `jsonl`, `docbin`), names (`csv`, `patterns`) or a `slim` copy to a path or stream."""
        from webner.export.contents import export

        export(self, to, output)

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self.path.name}>"
