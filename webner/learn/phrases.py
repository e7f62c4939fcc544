"""Guess the bounds of capitalised names from the pages' own statistics. The boundary weights are fitted to these."""

from collections.abc import Sequence

import numpy as np

from webner.learn.corpus import Corpus, name_list
from webner.learn.runs import covered, find_runs, is_proper
from webner.learn.tally import Tally, paired
from webner.tag import known
from webner.text import describe, hashing, scan
from webner.text.features import name_keys
from webner.text.hashing import atom

_OF, _FOR, _THE, _AND, _OR, _APOSTROPHE, _QUOTE, _DOT = map(atom, ("of", "for", "the", "and", "or", "'", '"', "."))
_SUBJECTS = np.array([atom(word) for word in ("on", "to", "against")])
_MAX_GAP = 3  # small words between two runs of one name


def _without_titles(corpus: Corpus, runs: np.ndarray) -> np.ndarray:
    """Cut titles out: `Irish Prime Minister Ann Lee` leaves `Irish` and `Ann Lee`."""
    tokens, titles = corpus.tokens, corpus.titles
    inside = np.flatnonzero(covered(runs, len(tokens)))
    leading = inside[np.isin(tokens["word"][inside], titles.leading)]
    affected = (runs[:, 1] - runs[:, 0] > 1) & is_proper(tokens[runs[:, 1] - 1]) & is_proper(tokens[runs[:, 1]])
    affected[runs[:, 0].searchsorted(leading, "right") - 1] = True
    places = np.flatnonzero(covered(runs[affected], len(tokens)))
    chosen = tokens[places]
    proper, rank = is_proper(chosen).tolist(), (chosen["usage"] == describe.RANK).tolist()
    given, leads = (np.isin(chosen["word"], words).tolist() for words in (titles.given, titles.leading))
    ordinary = np.isin(chosen["usage"], (describe.COMMON, describe.PLAIN, describe.ACRONYM, describe.FUNCTION))
    ordinary = (ordinary & (chosen["shape"] >= scan.TITLE) & (chosen["size"] > 1) & (chosen["word"] != _THE)).tolist()
    short = (chosen["size"] <= 3).tolist()  # Mr and Dr are never part of a name, as General and King may be
    dot = (chosen["word"] == _DOT).tolist()
    starts = np.repeat(runs[affected, 0], runs[affected, 1] - runs[affected, 0] + 1)
    alone = Tally(name_keys(tokens, *runs.T))(name_keys(tokens, starts, places)).tolist()  # of the run so far

    pieces = []
    for first, last in places.searchsorted(runs[affected]).tolist():
        cut = -1
        for at in range(first, last + 1):
            rest = at + 1 + (at < last and dot[at + 1])
            full = rest < last and given[rest] and (proper[last] or last == rest + 1)
            surname = at > first and given[at - 1]
            described = ordinary[at] and not given[at] and last == rest + 1 and proper[rest] and proper[last]
            if (
                described
                or (leads[at] and full)
                or (rank[at] and not surname and (rest > last or proper[last] or short[at]))
            ):
                cut = at
        if cut < 0:
            pieces.append((first, last))
            continue
        for end in range(cut, first - 1, -1):
            if not any(rank[first : end + 1]) and (proper[end] or (first < end < cut and alone[end] > 2)):
                pieces.append((first, end))
                break
        rest = cut + 1 + (cut < last and dot[cut + 1])
        if rest <= last:
            pieces.append((rest, last))
    found = np.concatenate([runs[~affected], places[np.array(pieces, np.int64).reshape(-1, 2)]])
    return found[found[:, 0].argsort()]


def _quoted(tokens: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Spans in quotation marks and in title case."""
    quotes = np.flatnonzero(tokens["word"] == _QUOTE)
    first, last = quotes[:-1] + 1, quotes[1:] - 1
    last -= np.isin(tokens["word"][last], hashing.atoms([",", "."]))
    small = (tokens["usage"] == describe.FUNCTION) & (tokens["size"] <= 4) | (tokens["word"] == _APOSTROPHE)
    breaks = (~((tokens["shape"] >= scan.TITLE) | small) | (tokens["flags"] & scan.LINE > 0)).cumsum()
    fits = (last > first) & (last - first < 10) & (breaks[last] == breaks[first - 1])
    fits &= (tokens["shape"][first] >= scan.TITLE) & inside[last] & (tokens["flags"][first] & scan.GLUED > 0)
    return np.stack([first[fits], last[fits]], axis=1)


def _listed(corpus: Corpus, names: Sequence[str], inside: np.ndarray) -> np.ndarray:
    """Where these names occur with a capital at both ends."""
    claims = known.match(corpus.tokens.copy(), corpus.reading.atoms.copy(), name_list(names, "seed"))[:, :2]
    return claims[inside[claims].all(axis=1)]


def _links(corpus: Corpus, runs: np.ndarray, seeds: scan.Tokens) -> np.ndarray:
    """Spans over two runs that small words join into one name, as in `Bank of England`."""
    tokens = corpus.tokens
    words, (first, last) = tokens["word"], runs.T
    small = ((tokens["usage"] == describe.FUNCTION) & (tokens["shape"] == scan.LOWER)) | (words == _APOSTROPHE)
    breaks, propers = (~small).cumsum(), np.append(0, is_proper(tokens).cumsum())
    lines = (tokens["flags"] & scan.LINE > 0).cumsum()
    gap = first[1:] - last[:-1] - 1
    near = (gap >= 1) & (gap <= _MAX_GAP) & (breaks[first[1:] - 1] == breaks[last[:-1]])
    left = np.flatnonzero(near & (lines[first[1:]] == lines[last[:-1]]))
    right, end = left + 1, last[left]
    link = words[end + 1]
    simple = (gap[left] == 1) | ((gap[left] == 2) & (words[first[right] - 1] == _THE))

    keys, whole_keys = name_keys(tokens, first, last), name_keys(tokens, first[left], last[right])
    counts, together = Tally(keys), Tally(whole_keys)(whole_keys)
    pages = Tally(whole_keys, 1 / Tally(on_page := paired(corpus.page_of(end), whole_keys))(on_page))(whole_keys)
    lefts, rights = counts(keys[left]), counts(keys[right])
    heads = paired(words[end], link)
    habit = Tally(heads)(heads) / (Tally(words[last])(words[end]) + 2)
    plain = propers[last + 1] == propers[first]  # no proper word in it
    plain_head = ~is_proper(tokens[end]) | (habit > 0.4)
    stray = plain & ((first == last) | (counts(keys) < 4))  # hardly a name by itself

    seeded = Tally(paired(seeds.tokens["word"][:-1], seeds.tokens["word"][1:]))(heads) > 0
    listing = (link == _AND) | (link == _OR)
    joined = (together >= 2) & (together**2 >= 0.5 * lefts * rights) & (~listing | (pages >= 3))
    owner = (gap[left] == 2) & ~stray[left] & (habit < 0.5)  # Ann Lee of the Irish Times
    joined |= (
        simple & ~owner & (link == _OF) & (plain_head & ((habit > 0.2) | stray[left] | stray[right]) | (habit > 0.3))
    )
    joined |= simple & (link == _FOR) & plain_head & (stray[right] | (habit > 0.25))
    joined |= simple & seeded & ~listing & plain_head & (stray[right] | (link == _OF))
    joined |= (link == _APOSTROPHE) & (gap[left] == 2) & stray[left] & (lefts < 200)
    joined |= ~listing & (link != _APOSTROPHE) & stray[left] & stray[right] & (lefts < 200)
    joined |= simple & np.isin(link, _SUBJECTS) & stray[left] & plain[right]  # Council on Foreign Relations
    joined |= simple & (link == _OF) & ~is_proper(tokens[end]) & (pages >= 5) & (together >= 0.1 * rights)
    ending = Tally(words[last])(words[end]) / Tally(words[covered(runs, len(tokens))])(words[end])
    joined |= (link == _AND) & (gap[left] == 1) & (ending < 0.3) & plain[left] & plain[right]  # Radio and Film School
    follows = np.isin(left - 1, left[joined])  # Academy of Arts and Sciences
    halves = np.where(
        follows,
        plain[left] & (stray[right] | plain[right] & stray[left]),
        stray[left] & (first == last)[left] & plain[right],
    )
    joined |= (link == _AND) & (gap[left] == 1) & halves
    person = (last - first <= 2) & (last > first) & (tokens["usage"][first] == describe.GIVEN)
    joined &= (together >= 3) | ~((person[left] & (habit < 0.3)) | (person[right] & listing))
    return np.stack([first[left[joined]], last[right[joined]]], axis=1)


def _grown(tokens: np.ndarray, spans: np.ndarray, seeds: scan.Tokens) -> np.ndarray:
    """Spans grown as seeds like `1924 Irish general election` suggest, and by the number of a name like `Apollo 11`."""
    words, (first, last) = tokens["word"], spans.T
    ends = seeds.tokens[seeds.documents[1:] - 1]
    grown, open_ = last.copy(), np.ones(len(last), bool)
    for step in (1, 2, 3):
        after = tokens.take(last + step, mode="clip")
        open_ &= (after["usage"] == describe.HEAD) & (after["case"] == scan.LOWER) & (after["flags"] & scan.LINE == 0)
        tail = open_ & np.isin(after["word"], ends["word"][ends["shape"] == scan.LOWER]) & (last + step < len(tokens))
        grown[tail] = last[tail] + step

    after = tokens.take(last + 1, mode="clip")
    number = np.isin(after["shape"], (scan.NUMBER, scan.YEAR)) & (after["flags"] & scan.LINE == 0) & (after["size"] < 5)
    habit = Tally(words[last], number * 1.0)(words[last]) / (Tally(words[last])(words[last]) + 8)
    grown += number & (habit > 0.3)

    dated = (seeds.tokens["shape"][seeds.documents[:-1]] == scan.YEAR).sum() > 1
    before = tokens[first - 1]
    year = dated & (first > 1) & (before["shape"] == scan.YEAR) & (tokens["flags"][first] & scan.LINE == 0)
    year &= (before["usage"] == describe.HEAD) | ((words[first - 2] == _THE) & ~is_proper(tokens[grown]))
    return np.stack([first - year, grown], axis=1)


def united(*groups: np.ndarray) -> np.ndarray:
    """All these spans in order, with overlapping ones merged."""
    spans = np.concatenate(groups)
    if not len(spans):
        return spans
    spans = spans[spans[:, 0].argsort(kind="stable")]
    reach = np.maximum.accumulate(spans[:, 1])
    starts = np.flatnonzero(np.append(True, spans[1:, 0] > reach[:-1]))
    return np.stack([spans[starts, 0], reach[np.append(starts[1:], len(spans)) - 1]], axis=1)


def find_phrases(corpus: Corpus, seeds: Sequence[str], openers: bool) -> np.ndarray:
    """First and last token of each seed and of each capitalised name."""
    tokens, seed_text = corpus.tokens, scan.scan(seeds)
    runs = find_runs(corpus.reading, openers)
    inside = covered(runs, len(tokens))
    runs = _without_titles(corpus, runs)
    quoted = _quoted(tokens, inside)
    titles = [page.title for page in corpus.pages if " " in page.title and "," not in page.title]
    listed = _listed(corpus, titles + corpus.written(quoted), inside)
    listed = listed[(tokens["usage"][listed] != describe.RANK).all(axis=1)]
    spans = united(runs, _links(corpus, runs, seed_text), quoted, listed)
    single = spans[:, 0] == spans[:, 1]
    empty = (tokens["size"][spans[:, 0]] == 1) | (
        (tokens["usage"][spans[:, 0]] == describe.FUNCTION) & (tokens["shape"][spans[:, 0]] != scan.UPPER)
    )
    return united(_grown(tokens, spans[~(single & empty)], seed_text), corpus.reading.claims[:, :2])
