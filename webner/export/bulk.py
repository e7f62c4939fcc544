"""Tag whole files, folders and pages, on one core or many, into a stream, a file or a database."""

import bz2
import gzip
import logging
import lzma
import os
import sys
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import webner
from webner.collect import files
from webner.errors import InputError
from webner.export import batches, formats, results
from webner.progress import meter
from webner.workers import executor, ordered_map

if TYPE_CHECKING:
    from webner.tag.tagger import Tagger

log = logging.getLogger(__name__)
StrPath = str | os.PathLike[str]
MAX_REPORTS = 1_000  # problems past this many are only counted
_ACCURATE_BATCH_CHARACTERS = 20_000  # the encoder is slow enough to want progress and checkpoints sooner
_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SUFFIXES = {
    **{f".{name}": name for name in formats.FORMATS},
    **{".json": "jsonl", ".ndjson": "jsonl", ".htm": "html", ".iob": "conll"},
    **dict.fromkeys([".db", ".sqlite", ".sqlite3"], "sqlite"),
}


@dataclass
class Summary:
    """What a run did. `failed` counts the records and files that could not be read; `problems` has the first."""

    documents: int = 0
    entities: int = 0
    resumed: int = 0  # documents that an earlier run had finished
    failed: int = 0
    problems: list[files.Problem] = field(default_factory=list)

    def report(self, problem: files.Problem) -> None:
        self.failed += not problem.harmless
        if problem.harmless:
            log.info("Skipped %s", problem)
        elif self.failed <= MAX_REPORTS:
            self.problems.append(problem)
            log.warning("%s", problem)


@dataclass(frozen=True)
class _Task:
    """What a worker does with each batch. It loads the tagger once."""

    run: str
    kb: Callable[[], Path] = field(compare=False)
    options: dict[str, Any] = field(compare=False)
    render: Callable[[formats.Tagged], Any] = field(compare=False)
    alone: bool = field(compare=False)

    def __call__(self, batch: batches.Batch) -> tuple[Any, int, int]:
        tagger = _tagger(self)
        for at, page in batch.pages.items():
            batch.texts[at] = files.extract(files.Document("", "", html=page)).text
        entities = list(tagger.tag_many(batch.texts))
        written = self.render(formats.Tagged(batch, entities, tagger.types, self.alone))
        return written, len(entities), sum(map(len, entities))


@lru_cache(maxsize=2)
def _tagger(task: _Task) -> "Tagger":
    return webner.load(task.kb(), **task.options)


def tag_files(
    kb: StrPath,
    sources: StrPath | Iterable[StrPath] = files.STDIN,
    output: StrPath | BinaryIO | None = None,
    *,
    input: str | None = None,
    format: str | None = None,
    text_field: str = "text",
    contact: str | None = None,
    allow_private: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    **options: Any,
) -> Summary:
    """Tag files, folders and web addresses ("-" is standard input), and write the results in order.

    `output` is a path or a binary stream, by default standard output. Unless `input` and `format` are given, suffixes
    decide them. A path ending in .db gets a SQLite file, which a second call carries on if the first was cut short.
    A record that cannot be read is logged and counted in the summary. `options` go to `webner.load`.
    """
    kb, summary = Path(kb), Summary()
    names = [os.fspath(source) for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    target = Path(output) if isinstance(output, str | os.PathLike) else output or sys.stdout.buffer
    format = _format(format, target)
    if scheduler or not kb.is_file():  # otherwise loading finds the fault, without this process importing more
        from webner.kb.files import opened

        with opened(kb):
            pass
    check(kb, names, target, input)
    with ExitStack() as stack:
        store = None
        if format == "sqlite" and isinstance(target, Path):
            chosen = {key: value for key, value in options.items() if value}
            store = stack.enter_context(results.opened(target, kb, {"input": input, "field": text_field, **chosen}))
            render: Callable[[formats.Tagged], Any] = results.rows
            write: Callable[[Any], None] = store.write
        else:
            render, write = stack.enter_context(_writing(target, format))
        pool = stack.enter_context(executor(jobs, scheduler))
        task = _Task(uuid.uuid4().hex, stack.enter_context(pool.sharing(kb)), options, render, _alone(names, input))
        reader = batches.Reader(input, text_field, contact, allow_private)
        work = batches.batches(
            stack.enter_context(closing(_documents(names, target, summary, store, reader))),
            keep={"jsonl": batches.whole_record, "sqlite": batches.other_fields}.get(format),
            size=_ACCURATE_BATCH_CHARACTERS if options.get("accurate") else batches.BATCH_CHARACTERS,
        )
        on_screen = not isinstance(target, Path) and target.isatty()  # where a bar would garble the results
        bar = None
        stack.callback(_tagger.cache_clear)
        for written, documents, entities in ordered_map(pool, task, work):
            write(written)
            summary.documents += documents
            summary.entities += entities
            if bar is not None:
                bar.update(documents)
            elif not on_screen:  # from the first batch on, so that loading does not count against the rate
                bar = stack.enter_context(meter("Tagging", unit="documents", done=documents))
        summary.resumed = store.skipped if store else 0
    return summary


def _documents(
    names: list[str], target: object, summary: Summary, store: results.Results | None, reader: batches.Reader
) -> Generator[tuple[str, Iterable[files.Document]]]:
    def report(problem: files.Problem) -> None:
        summary.report(problem)
        if store and not problem.harmless:
            store.faulty.add(batches.printable(problem.file))

    # The output may lie in a folder being read.
    own = {f"{target.resolve()}{end}" for end in ("", "-wal", "-shm")} if isinstance(target, Path) else set()
    for name in names:
        for source in [name] if batches.is_url(name) else files.list_files([name], report, kind=reader.kind):
            if not own or os.path.realpath(source) not in own:
                with closing(reader.read(source, report)) as documents:
                    yield source, store.remaining(source, documents) if store else documents


def _alone(names: list[str], kind: str | None) -> bool:
    if len(names) != 1 or batches.is_url(names[0]):
        return len(names) == 1
    return not Path(names[0]).is_dir() and (kind or files.kind_of(names[0])) != "jsonl"


def _format(format: str | None, target: object) -> str:
    implied = None
    if isinstance(target, Path):
        packed = target.suffix.lower() in _COMPRESSORS
        implied = _SUFFIXES.get((target.with_suffix("") if packed else target).suffix.lower())
        if implied == "sqlite" and (format or packed):
            raise InputError(f"{target} names a database, which takes no --format or compression. Change one of them.")
    if format and format not in formats.FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from: {', '.join(formats.FORMATS)}.")
    return format or implied or "text"


def check(kb: Path, names: list[str], target: object, kind: str | None) -> None:
    """Fail before any work, and before any file is touched."""
    if kind not in (None, "text", "jsonl", "html"):
        raise InputError(f"Cannot read input of kind {kind!r}. Choose from: text, jsonl, html.")
    paths = [name for name in names if name != files.STDIN and not batches.is_url(name)]
    for name in paths:
        if not os.path.exists(name):  # noqa: PTH110 (a sentence given by mistake may be too long for pathlib)
            raise InputError(f"There is no file or folder {name!r:.200}. Check the path; to tag a text, pipe it in.")
    if isinstance(target, Path):
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(f"Cannot write to {target}. Name a file in a folder that exists.")
        if target.is_file() and any(target.samefile(path) for path in [str(kb), *paths]):
            raise InputError(f"{target} is also being read, and would be lost. Name another --output.")


@contextmanager
def _writing(target: Path | BinaryIO, format: str) -> Iterator[tuple[Callable[..., bytes], Callable[[bytes], None]]]:
    """Give a function to render batches and one to write them. Nothing is written until a batch has been tagged."""
    with ExitStack() as stack:
        stream = stack.enter_context(replacing(target)) if isinstance(target, Path) else target
        chosen = formats.FORMATS[format]
        if format == "text" and stream.isatty():
            chosen = formats.PLAIN_TERMINAL if os.environ.get("NO_COLOR") else formats.COLOURED
        mark = "\ufeff" if format == "csv" and isinstance(target, Path) else ""  # or Excel misreads UTF-8
        waiting = [(mark + chosen.head).encode()]

        def write(data: bytes) -> None:
            stream.writelines([*waiting, data])
            stream.flush()
            waiting.clear()

        yield chosen.render, write
        write(chosen.tail.encode())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the place of any old one only when it is whole."""
    opener = _COMPRESSORS.get(path.suffix.lower(), open)
    if path.exists() and not path.is_file():  # a pipe or a device
        with opener(path, "wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with opener(draft, "wb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
