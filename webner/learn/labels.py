"""Labelled text as training sees it: pages, spans of tokens, and the names that it gives."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from webner.collect.page import Page
from webner.errors import InputError
from webner.gold import Labelled, Span, off_token_edges, read_gold, token_bounds
from webner.learn.corpus import name_list
from webner.learn.mentions import keys_of
from webner.learn.tally import Tally, paired
from webner.seeds import MAX_NAME_CHARACTERS, MAX_TYPES, Seeds
from webner.tag import known
from webner.text import describe, features, scan

log = logging.getLogger(__name__)
MAX_CHARACTERS = 40_000_000
_SHOWN = 5
_RELIABLE = 0.7  # the share of a name's occurrences that must have its type for it to serve as a seed


@dataclass(frozen=True, slots=True)
class Labels:
    """`spans` count tokens from the start of the first page. They, `columns` and `names` have an entry per mention."""

    pages: list[Page]
    seeds: Seeds  # the user's, with an empty list for each type that only the labels have
    spans: np.ndarray
    columns: np.ndarray  # the place of its type in `seeds`
    names: list[str]

    def with_names(self, seeds: Seeds, rejected: Sequence[str]) -> Seeds:
        """These seeds, and the labelled names that nearly always have one type. A type with none takes all of its."""
        text, keys = scan.scan([page.text for page in self.pages]), keys_of(self.names)
        atoms = np.empty((len(text.tokens), len(describe.FIELDS)), np.uint64)
        claims = known.match(text.tokens, atoms, name_list(self.names, "seed"))
        matches = Tally(features.name_keys(text.tokens, *np.ascontiguousarray(claims[:, :2].T)))(keys)
        typed = paired(keys, self.columns)
        reliable = Tally(typed)(typed) >= _RELIABLE * np.maximum(matches, Tally(keys)(keys))
        given = keys_of([name for names in (*seeds.names.values(), rejected) for name in names])
        reliable &= ~np.isin(keys, given) & [len(name) <= MAX_NAME_CHARACTERS for name in self.names]
        names = np.array(self.names, object)
        joined = {
            kind: {*listed, *names[reliable & (self.columns == column)]} or set(names[self.columns == column])
            for column, (kind, listed) in enumerate(seeds.names.items())
        }
        return Seeds({kind: tuple(sorted(listed)) for kind, listed in joined.items()}, seeds.descriptions)


def read_labels(path: Path, seeds: Seeds) -> Labels:
    """The file's types match the seeds' in any letter case."""
    documents = read_gold(path)
    if (size := sum(len(document.text) for document in documents)) > MAX_CHARACTERS:
        raise InputError(f"{path} has {size:,} characters of text, over the limit of {MAX_CHARACTERS:,}. Use a part.")
    text = scan.scan([document.text for document in documents])
    found = _usable(documents, path)
    offsets = np.array([span[:2] + text.bounds[number] for number, span in found], np.int64).reshape(-1, 2)
    firsts = text.tokens["end"].searchsorted(offsets[:, 0], "right")
    spans = np.stack([firsts, text.tokens["start"].searchsorted(offsets[:, 1]) - 1], axis=1)

    order = np.lexsort((-spans[:, 1], spans[:, 0]))
    kept, reached = [], -1
    for at, (first, last) in zip(order.tolist(), spans[order].tolist(), strict=True):
        if reached < first <= last:
            kept.append(at)
            reached = last
    if not kept:
        raise InputError(f"The spans in {path} cover no word. Count offsets in characters from 0, end excluded.")
    left_out = [found[at] for at in np.setdiff1d(order, kept)]
    _report("overlap an earlier or longer one or cover no word, and are left out", left_out, documents, path)

    spellings = {kind.casefold(): kind for kind in seeds.names}
    for kind in sorted({found[at][1].type for at in kept}):
        spellings.setdefault(kind.casefold(), kind)
    if len(spellings) > MAX_TYPES:
        raise InputError(f"{path} brings the types to {len(spellings):,}, over the limit of {MAX_TYPES}. Merge some.")
    types = sorted(spellings.values())
    columns = {kind.casefold(): column for column, kind in enumerate(types)}
    joined = "".join(document.text for document in documents)
    edges = zip(text.tokens["start"][spans[kept, 0]].tolist(), text.tokens["end"][spans[kept, 1]].tolist(), strict=True)
    return Labels(
        [Page(f"{path.name}#{document.line}", text=document.text, local=True) for document in documents],
        Seeds({t: seeds.names.get(t, ()) for t in types}, {t: seeds.descriptions.get(t, "") for t in types}),
        spans[kept],
        np.array([columns[found[at][1].type.casefold()] for at in kept]),
        [" ".join(joined[start:end].split()) for start, end in edges],
    )


def _usable(documents: Sequence[Labelled], path: Path) -> list[tuple[int, Span]]:
    """Each span with the number of its document."""
    cut = [
        (number, span)
        for number, (document, tokens) in enumerate(zip(documents, token_bounds(documents), strict=True))
        for span in off_token_edges(document.spans, tokens)
    ]
    _report("start or end off a token's edge, and are moved to the tokens they touch", cut, documents, path)
    return [(number, span) for number, document in enumerate(documents) for span in document.spans]


def _report(fault: str, spans: Sequence[tuple[int, Span]], documents: Sequence[Labelled], path: Path) -> None:
    shown = [
        f"{documents[number].text[start:end]!r:.60} at {start}-{end} of the document on line {documents[number].line}"
        for number, (start, end, _) in spans[:_SHOWN]
    ]
    if shown:
        more = f" and {len(spans) - _SHOWN:,} more" if len(spans) > _SHOWN else ""
        log.warning("Spans in %s that %s: %s%s.", path, fault, "; ".join(shown), more)
