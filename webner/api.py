"""Train and load. The heavy imports wait until one of them is called."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webner.errors import InputError

if TYPE_CHECKING:
    from webner.collect.page import Provider
    from webner.tagger import Tagger

PathLike = str | os.PathLike[str]


def load(
    path: PathLike,
    *,
    accurate: bool = False,
    min_score: float = 0.0,
    numeric: bool = False,
    variants: bool = False,
    rules: PathLike | None = None,
) -> "Tagger":
    """Open a knowledge base for tagging. Nothing is written to it.

    `accurate` consults the encoder where the knowledge base is unsure. `min_score` drops less confident entities.
    `numeric` adds dates, sums and the like, with their values. `variants` gives each name its canonical form.
    `rules` is a rule file to apply before any that are stored.
    """
    from webner.tagger import Tagger

    return Tagger(path, accurate=accurate, min_score=min_score, numeric=numeric, variants=variants, rules=rules)


def train(
    path: PathLike,
    *,
    seeds: PathLike | Mapping[str, Any] | None = None,
    search: "str | Provider | Sequence[str | Provider]" = (),
    corpus: PathLike | Sequence[PathLike] = (),
    method: str = "bootstrap",
    labelled: PathLike | None = None,
    rules: PathLike | None = None,
    encoder: bool | PathLike = True,
    jobs: int = 1,
    scheduler: str | None = None,
    **sources: Any,
) -> "Tagger":
    """Build a knowledge base at `path`, replacing any earlier one but keeping its corrections, and load it.

    `seeds` is a seed file or folder, or a mapping from each type to its names. With neither `search` nor `corpus`,
    the live web is searched. `encoder` is `False` for none, or a folder that holds one. The other keywords are those
    of `webner.collect.sources.Sources`: `cache`, `contact`, `allow_private`, `offline` and so on.

    `labelled` is a CoNLL or JSON Lines file to learn from, with or without seeds. With it, or with `method="lm"`,
    pages come only from a `search` or `corpus` that is named.
    """
    from webner.collect.sources import Sources
    from webner.seeds import Seeds, read_seeds

    if seeds is None and labelled is None:
        raise InputError("Training needs seeds. List about ten names per type in a file, and give it with --seeds.")
    given = Seeds({}, {}) if seeds is None else read_seeds(seeds)
    where = Sources(search=_several(search), corpus=_several(corpus), **sources)

    from webner.learn.labels import read_labels
    from webner.learn.train import train as build
    from webner.rules.rulebook import read_rules

    teacher = encoder if isinstance(encoder, bool) else Path(encoder)
    labels = None if labelled is None else read_labels(Path(labelled), given)
    given = labels.seeds if labels else given
    checked = read_rules(Path(rules), list(given.names)) if rules else []
    options: dict[str, Any] = {"method": method, "rules": checked, "labels": labels, "encoder": teacher}
    build(Path(path), given, where, jobs=jobs, scheduler=scheduler, **options)
    return load(path)


def _several(value: Any) -> tuple:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
