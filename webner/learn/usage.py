"""Count each word's case signatures, and sum them up as its usage."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from webner.learn.tally import mixed, numbered
from webner.text import describe, hashing, scan
from webner.text.jit import kernel

SIGNATURES = ("a", "Aa", "A")
SMALL, CAPITALISED, CAPITALS, OPENS, BETWEEN, PAGES = range(6)  # columns of counts; the first three are in mid-sentence

# English closed-class words. In any language, the most frequent short words count as function words too.
FUNCTION_WORDS = """
a about above across after against all along also although am among an and another any are around as at be because been
before behind being below between beyond both but by can could despite did do does during each either every few for
from had has have having he her here hers herself him himself his how however i if in including into is it its itself
less many may me might more most much must my near neither no nor not now of off often on once only onto or other our
out over per s several shall she should since so some such t than that the their them themselves then there therefore
these they this those though through throughout thus to too toward towards under unless until up upon us versus very
via was we were what when where whereas whether which while who whom whose why will with within without would yet you
your
""".split()  # noqa: SIM905


class WordCounts(NamedTuple):
    words: list[str]
    hashes: np.ndarray
    counts: np.ndarray


@kernel
def _count(tokens: np.ndarray, numbers: np.ndarray, size: int) -> np.ndarray:
    counts, seen_on = np.zeros((size, 6), np.int64), np.full(size, -1)
    low = 0
    for high in range(1, len(tokens) + 1):
        if high < len(tokens) and not tokens[high].flags & scan.SENTENCE:
            continue
        prose = False  # a headline says nothing of how a word is usually written
        for at in range(low, high):
            prose = prose or (tokens[at].shape == scan.LOWER and tokens[at].size > 3)
        for at in range(low, high):
            shape, row = tokens[at].shape, numbers[at]
            if shape < scan.IDEOGRAPH:
                continue
            if shape <= scan.LOWER_DIGIT:
                counts[row, SMALL] += 1
                if low < at < high - 1 and tokens[at - 1].shape >= scan.TITLE:
                    after = at + 1 + (tokens[at + 1].flags & scan.GLUED and at + 2 < high)
                    counts[row, BETWEEN] += tokens[after].shape >= scan.TITLE and not tokens[after].flags & scan.OPENING
            elif shape == scan.TITLE and tokens[at].flags & scan.OPENING:
                counts[row, OPENS] += 1
            elif prose:
                counts[row, CAPITALS if shape >= scan.UPPER else CAPITALISED] += 1
            if seen_on[row] != tokens[at].start:
                counts[row, PAGES] += 1
                seen_on[row] = tokens[at].start
        low = high
    return counts


def count_words(texts: Sequence[str]) -> WordCounts:
    text = scan.scan(texts)
    tokens = text.tokens
    tokens["start"] = np.repeat(np.arange(len(texts)), np.diff(text.documents))  # the kernel wants only its page
    numbers, firsts, _ = numbered(mixed(tokens["word"]))
    counts = _count(tokens, numbers, len(firsts))
    kept = counts[:, PAGES] > 0
    examples, letters = tokens[firsts[kept]], text.spell(0, len(text.letters))
    words = [letters[at : at + size] for at, size in examples[["at", "size"]].tolist()]
    return WordCounts(words, examples["word"].copy(), counts[kept])


def merged(parts: Sequence[WordCounts]) -> WordCounts:
    words = [word for part in parts for word in part.words]
    hashes, counts = np.concatenate([part.hashes for part in parts]), np.concatenate([part.counts for part in parts])
    numbers, firsts, _ = numbered(mixed(hashes))
    totals = np.stack([np.bincount(numbers, column, len(firsts)) for column in counts.T], axis=1).astype(np.int64)
    return WordCounts([words[at] for at in firsts.tolist()], hashes[firsts], totals)


def usages(found: WordCounts) -> np.ndarray:
    """Each word's usage. A word of one page counts as unseen, so that training meets unseen words as tagging will."""
    small, capitalised, capitals, opens, between, pages = found.counts.T
    share = (capitalised + capitals) / (small + capitalised + capitals + opens / 20 + 1e-9)
    short = np.array([len(word) <= 3 and word < "\u0e00" for word in found.words], bool)
    many_pages = pages.max(initial=0) >= 100
    cases = {
        describe.FUNCTION: np.isin(found.hashes, hashing.atoms(FUNCTION_WORDS))
        | (short & (small > max(0.003 * small.sum(), 200))),
        describe.UNSEEN: (small + capitalised + capitals + opens / 4 < 1) | (many_pages & (pages < 2)),
        describe.PARTICLE: short & (between >= 5) & (between > 0.4 * small) & (share < 0.8),
        describe.ACRONYM: capitals > small + capitalised,
        describe.PROPER: (share > 0.96) & (capitalised >= 3) & (small * 50 <= capitalised),
        describe.CAPITAL: share > 0.8,
        describe.MIXED: share > 0.3,
        describe.COMMON: share > 0.03,
    }
    return np.select(list(cases.values()), list(cases), describe.PLAIN).astype(np.uint8)


def signature_rows(found: WordCounts) -> Iterator[tuple[str, str, int]]:
    rows, columns = np.nonzero(found.counts[:, : len(SIGNATURES)])
    for row, column, count in zip(rows.tolist(), columns.tolist(), found.counts[rows, columns].tolist(), strict=True):
        yield found.words[row], SIGNATURES[column], count
