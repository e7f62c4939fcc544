"""Score a tagger against labelled text."""

import logging
import os
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import eq, itemgetter
from typing import TYPE_CHECKING

from webner.errors import InputError
from webner.gold import Labelled, Span, off_token_edges, read_gold, token_bounds
from webner.progress import progress

if TYPE_CHECKING:
    from webner.tag.entity import Entity
    from webner.tag.tagger import Tagger

log = logging.getLogger(__name__)

# How a found span can relate to a true one, in the order in which spans are paired.
KINDS = ("correct", "wrong type", "wrong extent", "wrong type and extent", "missed", "spurious")
CREDIT = {
    "exact": {"correct": 1.0},
    "partial": {"correct": 1.0, "wrong extent": 0.5},
    "muc": {"correct": 1.0, "wrong extent": 0.5, "wrong type": 0.5},
}
NO_TYPE = "(none)"
_CONTEXT_CHARACTERS = 30


@dataclass(frozen=True)
class Score:
    """Precision, recall and F1 in percent, and the numbers of true and found spans."""

    type: str
    precision: float
    recall: float
    f1: float
    gold: int
    found: int


@dataclass(frozen=True)
class Mistake:
    kind: str
    document: int  # counted from 1
    line: int  # where the document starts in its file
    gold: Span | None
    gold_text: str | None
    found: Span | None
    found_text: str | None
    context: str


@dataclass(frozen=True)
class Evaluation:
    match: str
    overall: Score  # micro-averaged
    types: list[Score]
    token_accuracy: float  # percent of tokens with the right IOB2 tag
    type_f1: float  # MUC's two halves: the right type on an overlapping span,
    extent_f1: float  # and the right extent with any type
    confusion: dict[str, dict[str, int]]  # true type, then found type
    kinds: dict[str, int]
    errors: list[Mistake]
    off_token_edges: list[Mistake]  # true spans that cut a token; they count, though they cannot be found exactly


def evaluate(
    tagger: "Tagger", gold: str | os.PathLike[str], *, types: Collection[str] | None = None, match: str = "exact"
) -> Evaluation:
    """Tag a labelled file and score the result. The file's types match the tagger's in any letter case."""
    documents = read_gold(gold)
    spellings = {kind.casefold(): kind for kind in tagger.types}
    for document in documents:
        document.spans = [
            Span(start, end, spellings.setdefault(kind.casefold(), kind)) for start, end, kind in document.spans
        ]
    if types is not None:
        types = types.split(",") if isinstance(types, str) else types
        if unknown := [kind for kind in types if kind.strip().casefold() not in spellings]:
            known = ", ".join(sorted(spellings.values()))
            raise InputError(f"Neither the tagger nor {gold} has the type {unknown[0]!r}. Choose from: {known}.")
        types = {spellings[kind.strip().casefold()] for kind in types}
    wanted = {span.type for document in documents for span in document.spans if not types or span.type in types}
    if lacking := sorted(wanted - set(tagger.types)):
        log.warning(
            "The tagger has no type %s (it has %s). Choose types with --types.",
            *map(", ".join, (lacking, tagger.types)),
        )
    tagged = progress(_tagged(tagger, documents), "Tagging", len(documents), "documents")
    found = ([Span(entity.start, entity.end, entity.type) for entity in entities] for entities in tagged)
    return compare(documents, found, types=types, match=match)


def _tagged(tagger: "Tagger", documents: Sequence[Labelled]) -> Iterator[Sequence["Entity"]]:
    """Each document's entities. Rules that test parts of speech are given the file's."""
    if not (tagger.uses_pos and any(document.pos for document in documents)):
        return tagger.tag_many(document.text for document in documents)
    return (
        tagger.tag(d.text, pos=[(*token, tag) for token, tag in zip(d.tokens or (), d.pos or (), strict=False)])
        for d in documents
    )


def compare(
    documents: Sequence[Labelled],
    found: Iterable[Sequence[Span]],
    *,
    types: Collection[str] | None = None,
    match: str = "exact",
) -> Evaluation:
    """Score any tagger's spans, which within a document must not overlap. Spans of other `types` are set aside."""
    if match not in CREDIT:
        raise InputError(f"There is no way to match called {match!r}. Choose from: {', '.join(CREDIT)}.")
    pairs: Counter[tuple[str, str, str]] = Counter()  # kind, true type, found type
    errors, off_edges = [], []
    right_tokens = all_tokens = 0
    for number, (document, spans, own) in enumerate(zip(documents, found, token_bounds(documents), strict=True), 1):
        wanted, given = ([s for s in side if not types or s.type in types] for side in (document.spans, sorted(spans)))
        for kind, true, guess in _aligned(wanted, given):
            pairs[kind, true.type if true else NO_TYPE, guess.type if guess else NO_TYPE] += 1
            if kind != "correct":
                errors.append(_mistake(kind, number, document, true, guess))
        off_edges += [_mistake("off a token edge", number, document, s, None) for s in off_token_edges(wanted, own)]
        tokens = document.tokens or own
        right_tokens += sum(map(eq, _tags(tokens, wanted), _tags(tokens, given)))
        all_tokens += len(tokens)
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for (_, true_type, found_type), count in sorted(pairs.items()):
        confusion[true_type][found_type] += count
    return Evaluation(
        match=match,
        overall=_score(pairs, CREDIT[match]),
        types=[
            _score(pairs, CREDIT[match], kind) for kind in sorted({t for key in pairs for t in key[1:]} - {NO_TYPE})
        ],
        token_accuracy=100 * right_tokens / max(all_tokens, 1),
        type_f1=_score(pairs, {"correct": 1, "wrong extent": 1}).f1,
        extent_f1=_score(pairs, {"correct": 1, "wrong type": 1}).f1,
        confusion={kind: dict(counts) for kind, counts in sorted(confusion.items())},
        kinds={kind: sum(count for key, count in pairs.items() if key[0] == kind) for kind in KINDS},
        errors=sorted(errors, key=lambda error: (KINDS.index(error.kind), error.document, error.gold or error.found)),
        off_token_edges=off_edges,
    )


def _overlapping(runs: Sequence[Sequence], span: Span) -> range:
    """The positions in an ordered list of disjoint runs, each a start and an end, that overlap a span."""
    return range(bisect_right(runs, span.start, key=itemgetter(1)), bisect_left(runs, span.end, key=itemgetter(0)))


def _aligned(wanted: list[Span], given: list[Span]) -> Iterator[tuple[str, Span | None, Span | None]]:
    """Pair overlapping spans one to one, the closest matches first."""
    options = sorted(
        (2 * (true[:2] != given[at][:2]) + (true.type != given[at].type), true, given[at])
        for true in wanted
        for at in _overlapping(given, true)
    )
    missed, spurious = set(wanted), set(given)
    for rank, true, guess in options:
        if true in missed and guess in spurious:
            missed.remove(true)
            spurious.remove(guess)
            yield KINDS[rank], true, guess
    yield from (("missed", true, None) for true in missed)
    yield from (("spurious", None, guess) for guess in spurious)


def _tags(tokens: Sequence[tuple[int, int]], spans: Sequence[Span]) -> list[str]:
    tags = ["O"] * len(tokens)
    for span in spans:
        covered = _overlapping(tokens, span)
        for at in covered:
            tags[at] = ("B-" if at == covered.start else "I-") + span.type
    return tags


def _mistake(kind: str, number: int, document: Labelled, true: Span | None, guess: Span | None) -> Mistake:
    edges = [edge for span in (true, guess) if span for edge in span[:2]]
    context = document.text[max(min(edges) - _CONTEXT_CHARACTERS, 0) : max(edges) + _CONTEXT_CHARACTERS]
    true_text, found_text = (document.text[span.start : span.end] if span else None for span in (true, guess))
    return Mistake(kind, number, document.line, true, true_text, guess, found_text, " ".join(context.split()))


def _score(pairs: Counter[tuple[str, str, str]], credit: dict[str, float], only: str | None = None) -> Score:
    def side(at: int) -> tuple[int, float]:
        rows = [(key[0], n) for key, n in pairs.items() if key[at] != NO_TYPE and only in (None, key[at])]
        spans = sum(n for _, n in rows)
        return spans, 100 * sum(credit.get(kind, 0) * n for kind, n in rows) / max(spans, 1)

    (gold, recall), (found, precision) = side(1), side(2)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return Score(only or "all", precision, recall, f1, gold, found)
