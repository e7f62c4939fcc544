"""From seeds and sources to a knowledge base."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from threadpoolctl import threadpool_limits

from webner.collect.cache import cache_folder
from webner.collect.collector import Collector
from webner.collect.sources import Sources
from webner.kb import files, rows
from webner.learn import methods, result, summary, teacher
from webner.learn.labels import Labels
from webner.learn.mentions import keys_of
from webner.learn.run import Run
from webner.rules import store
from webner.rules.syntax import Rule
from webner.seeds import Seeds
from webner.tag import model
from webner.workers import executor

log = logging.getLogger(__name__)


def _corrected(path: Path, seeds: Seeds) -> tuple[Seeds, list[str]]:
    """The seeds with the corrections in the knowledge base being replaced, and the names that those reject."""
    if not files.in_use(path):
        return seeds, []
    with files.opened(path) as db:
        corrections = {name: kind for name, kind in rows.corrections(db) if kind is None or kind in seeds.names}
    taken = set(keys_of(list(corrections)).tolist())
    names = {
        kind: tuple(
            sorted(
                [name for name, key in zip(names, keys_of(names).tolist(), strict=True) if key not in taken]
                + [name for name, given in corrections.items() if given == kind]
            )
        )
        or names
        for kind, names in seeds.names.items()
    }
    return Seeds(names, seeds.descriptions), sorted(name for name, kind in corrections.items() if kind is None)


def _warn_of_dropped_rules(path: Path) -> None:
    if files.in_use(path):
        with files.opened(path) as db:
            if rows.settings(db).get("rules"):
                log.warning("%s has rules, and the new knowledge base will have none. Give --rules to keep them.", path)


def train(
    path: Path,
    seeds: Seeds,
    sources: Sources,
    *,
    method: str,
    encoder: bool | str | Path,
    jobs: int,
    scheduler: str | None,
    rules: Sequence[Rule] = (),
    labels: Labels | None = None,
) -> None:
    collects = methods.reads_pages(method, labels, sources)
    files.check_replaceable(path)
    if not rules:
        _warn_of_dropped_rules(path)
    cache = cache_folder(sources.cache)
    source = teacher.choose_encoder(encoder, seeds, cache) if method == "bootstrap" and collects else None
    # The matrices are too small to gain from threads, which would also make the sums depend on the number of cores.
    with threadpool_limits(1, "blas"), executor(jobs, scheduler) as pool, ExitStack() as stack:
        collector = Collector(sources, pool)
        if collects:  # unopened, it has no source and yields no page
            stack.enter_context(collector)
        run = Run(*_corrected(path, seeds), collector, pool, cache)
        run.share_only(seeds)
        learned = methods.learn(run, method, labels, source, collects=collects)
    learned.settings |= {
        "method": "labelled" if labels and method == "bootstrap" else method,
        "summary": summary.summarise(run, learned),
    }
    methods.correct_summary(learned, labels)
    log.info("Writing %s", path)
    with files.building(path) as db:
        result.write(db, learned, seeds)
        if rules:
            store.write(db, rules)
        rows.put_arrays(db, "compiled", model.compile_rows(db))
    facts, warnings = summary.describe(learned.settings["summary"], collector.report)
    log.info("\n".join(facts))
    for warning in warnings:
        log.warning(warning)
