"""The account that ends training."""

from typing import Any

import numpy as np

from webner.collect.report import Report
from webner.learn.lines import KEPT
from webner.learn.mentions import keys_of
from webner.learn.result import Result
from webner.learn.run import Run
from webner.learn.tally import Tally

ENOUGH_SEEDS = 7
_SHOWN = 12


def summarise(run: Run, result: Result) -> dict[str, Any]:
    """What the knowledge base keeps of it. It names no file."""
    report, mentions = run.collector.report, result.mentions
    owners = Tally(np.concatenate([np.unique(keys_of(names)) for names in run.seeds.names.values()]))
    claims = result.corpus.reading.claims
    found = set(result.corpus.written(claims[claims[:, 0] < result.corpus.end]))
    met = Tally(keys_of(sorted(found)))
    return {
        "pages_kept": len(result.corpus.pages),
        "pages_counted_only": report.pages - len(result.corpus.pages),
        "pages_dropped": dict(report.dropped.most_common()),
        "lines_kept": int((result.lines.verdicts == KEPT).sum()),
        "lines_dropped": dict(
            (+result.lines.dropped() + type(report.dropped)(repeated=report.repeated_lines)).most_common()
        ),
        "mentions": dict(zip(run.seeds.names, result.confident()[mentions.kept].sum(axis=0).tolist(), strict=True)),
        "bad_records": report.dropped["bad record"],
        "names_learned": len(result.learned),
        "seeds_never_found": [
            name for names in run.searched.values() for name, n in zip(names, met(keys_of(names)), strict=True) if not n
        ],
        "seeds_of_several_types": sorted(
            {
                name
                for names in run.seeds.names.values()
                for name, n in zip(names, owners(keys_of(names)), strict=True)
                if n > 1
            }
        )[:1000],
        "types_with_few_seeds": [kind for kind, names in run.seeds.names.items() if len(names) < ENOUGH_SEEDS],
    }


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def describe(summary: dict[str, Any], report: Report) -> tuple[list[str], list[str]]:
    """The lines of the summary, and those that warn."""
    sampled = summary["pages_counted_only"]
    facts = [
        f"Pages kept: {summary['pages_kept']:,}" + (f", and {sampled:,} more for case signatures" if sampled else ""),
        f"Pages dropped: {_counts(summary['pages_dropped'])}",
        f"Lines kept: {summary['lines_kept']:,}",
        f"Lines dropped: {_counts(summary['lines_dropped'])}",
        f"Mentions: {_counts(summary['mentions'])}",
        f"Names learned: {summary['names_learned']:,}",
    ]
    faults = {
        "Seeds never found: {}. They are still known names.": summary["seeds_never_found"],
        "Seeds listed under several types: {}. Context decides between them.": summary["seeds_of_several_types"],
        f"Types with fewer than {ENOUGH_SEEDS} seeds: {{}}. More seeds would help.": summary["types_with_few_seeds"],
        "Files skipped: {}": report.skipped_files,
        "Bad records: {}": report.bad_records,
    }
    return facts, [*(text.format(_listed(items)) for text, items in faults.items() if items), *report.notes]
