"""Divide unspaced text into words: first by how freely strings combine, then by a model of words and names."""

from typing import NamedTuple

import numpy as np

from webner.learn.tally import Tally, mixed, numbered, paired
from webner.seeds import Seeds
from webner.text import scan
from webner.text.features import NO_WORDS, name_keys
from webner.text.hashing import atom, combine, find, table
from webner.text.jit import kernel

_DOTS = np.array([atom(dot) for dot in "·•‧・"])  # between the parts of a foreign name
_LONGEST_WORD, LONGEST_NEW = 7, 12
_LEAST_COUNT, _LEAST_COHESION = 3, 25
SIZES = 4  # new words of two, three, four and more characters are spelt differently
FIRST, MIDDLE, NEXT_TO_LAST, LAST = range(4)
_SMALL_WORDS = 25
_UNKNOWN_CHARACTER = -17.0


class Characters(NamedTuple):
    """An entry per token."""

    words: np.ndarray  # its hash
    numbers: np.ndarray
    pairs: np.ndarray  # the number of the pair that it makes with the next token
    joins: np.ndarray  # whether it can be in one word with the token before it
    dots: np.ndarray


class Model(NamedTuple):
    """Log probabilities and ratios. The last axis of each is the class."""

    known: np.ndarray  # per entry of the vocabulary
    lengths: np.ndarray  # of a new word
    spellings: np.ndarray  # per character, size and place in a new word
    before: np.ndarray  # per pair of characters
    after: np.ndarray


def is_unspaced(seeds: Seeds) -> bool:
    """Whether most seeds are written in ideographs."""
    text = scan.scan([name for names in seeds.names.values() for name in names[:200]])
    owners = text.documents.searchsorted(np.flatnonzero(text.tokens["shape"] == scan.IDEOGRAPH), "right")
    return 2 * len(np.unique(owners)) > len(text.documents) - 1


def characters(tokens: np.ndarray) -> Characters:
    words = np.ascontiguousarray(tokens["word"])
    dots = np.isin(words, _DOTS)
    letters = (tokens["shape"] == scan.IDEOGRAPH) | dots
    joins = letters & np.roll(letters, 1) & (tokens["flags"] & scan.GLUED > 0)
    plain = np.where(np.isin(tokens["shape"], (scan.NUMBER, scan.YEAR)), tokens["shape"], words)
    return Characters(words, numbered(mixed(plain))[0], numbered(paired(plain, np.roll(plain, -1)))[0], joins, dots)


def _entropy(strings: np.ndarray, counts: np.ndarray, neighbours: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Of each string's neighbours on one side. Every mark counts as a new neighbour."""
    numbers, firsts, _ = numbered(paired(strings[joined], neighbours[joined]))
    seen = np.bincount(numbers)
    return np.log(counts) - np.bincount(strings[joined][firsts], seen * np.log(seen), len(counts)) / counts


def free_strings(text: Characters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A span of each string that behaves as a word, its autonomy and its count.

    Autonomy is how much harder its neighbours are to guess than those of the string one character shorter (Magistry and
    Sagot, 2012). A string whose parts meet little more often than by chance is none.
    """
    size, joins = len(text.words), np.append(text.joins, False)
    places = np.flatnonzero(joins[:-1] | joins[1:])
    keys, total = text.words[places], len(places)
    counts_at: list[np.ndarray] = []  # per length, the count of the string at each place
    left_at, right_at = np.zeros(size + 1, np.float32), np.zeros(size + 1, np.float32)
    spans, scores, totals = [np.empty((0, 2), np.int64)], [np.empty(0)], [np.empty(0, np.int64)]
    for length in range(1, _LONGEST_WORD + 1):
        if not len(places):
            break
        strings, firsts, _ = numbered(mixed(keys))
        counts, starts = np.bincount(strings), places[firsts]
        often = counts[strings] >= _LEAST_COUNT
        places, strings = places[often], strings[often]
        left = _entropy(strings, counts, text.numbers[places - 1], joins[places])
        right = _entropy(strings, counts, text.numbers[(places + length) % size], joins[places + length])
        kept = counts >= _LEAST_COUNT
        gain = left - left_at[starts + 1] + right - right_at[starts]
        gain -= gain[kept].mean() if kept.any() else 0
        for cut in range(1, length):
            expected = counts_at[cut - 1][starts] * counts_at[length - cut - 1][starts + cut] / total
            kept &= counts >= (_LEAST_COHESION if length > 2 else 3) * expected
        kept &= (length == 1) | ((gain > 0) & ~text.dots[starts] & ~text.dots[starts + length - 1])
        spans.append(np.stack([starts, starts + length - 1], axis=1)[kept])
        scores.append(gain[kept])
        totals.append(counts[kept])
        counts_at.append(np.zeros(size, np.float32))
        counts_at[-1][places], left_at[places], right_at[places] = counts[strings], left[strings], right[strings]
        longer = joins[places + length]
        places = places[longer]
        keys = paired(strings[longer], text.words[places + length])
    return np.concatenate(spans), np.concatenate(scores), np.concatenate(totals)


def keys(tokens: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return name_keys(tokens, *np.ascontiguousarray(spans[:, :2].T))


@kernel
def _divide(text: Characters, beginnings: np.ndarray, slots: np.ndarray, model: Model) -> np.ndarray:
    words, numbers, pairs, joins, dots = text
    known, lengths, spellings, before, after = model
    size, classes = len(words), known.shape[1]
    best, back = np.full(size + 1, -np.inf), np.zeros((size + 1, 2), np.int32)
    best[0] = 0
    middles = np.zeros(classes, np.float32)
    for first in range(size):
        if best[first] + _UNKNOWN_CHARACTER > best[first + 1]:
            best[first + 1], back[first + 1, 0], back[first + 1, 1] = best[first] + _UNKNOWN_CHARACTER, 1, classes - 1
        state, listed, new, left = NO_WORDS, True, not dots[first], pairs[max(first - 2, 0)]
        middles[:] = 0
        for last in range(first, size):
            length, row = last - first + 1, -1
            new = new and length < len(lengths) and (length == 1 or joins[last])
            if listed:
                state = combine(state, words[last])
                row = find(slots, state)
                listed = find(beginnings, state) >= 0
            if not (new or listed or row >= 0):
                break
            kind, right = min(length - 2, SIZES - 1), pairs[min(last + 1, size - 1)]
            for column in range(classes):
                score = known[row, column] if row >= 0 else -np.inf
                if new and length > 1:
                    spelt = lengths[length, column] + spellings[numbers[first], kind, FIRST, column]
                    spelt += spellings[numbers[last], kind, LAST, column]
                    if length > 2:
                        spelt += spellings[numbers[last - 1], kind, NEXT_TO_LAST, column]
                    if length > 3:
                        middles[column] += spellings[numbers[last - 2], SIZES - 1, MIDDLE, column]
                    if not dots[last]:
                        score = max(score, spelt + middles[column])
                score += best[first] + before[left, column] + after[right, column]
                if score > best[last + 1]:
                    best[last + 1], back[last + 1, 0], back[last + 1, 1] = score, length, column
    found, count, end = np.empty((size, 3), np.int64), size, size
    while end:
        count -= 1
        found[count, 0], found[count, 1], found[count, 2] = end - back[end, 0], end - 1, back[end, 1]
        end -= back[end, 0]
    return found[count:].copy()


def divide(tokens: np.ndarray, text: Characters, vocabulary: np.ndarray, model: Model) -> np.ndarray:
    """The first token, last token and class of each word. `vocabulary` has a span of each known word."""
    sizes = vocabulary[:, 1] - vocabulary[:, 0]
    firsts = np.repeat(vocabulary[:, 0], sizes)
    lasts = firsts + np.arange(len(firsts)) - np.repeat(sizes.cumsum() - sizes, sizes)
    beginnings = table(np.unique(name_keys(tokens, firsts, lasts)))
    return _divide(
        text, beginnings, table(keys(tokens, vocabulary)), Model(*(part.astype(np.float32) for part in model))
    )


def by_scores(tokens: np.ndarray, text: Characters, vocabulary: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The spans of the division into these words that scores most."""
    flat = np.zeros((text.pairs.max() + 1, 1))
    return divide(
        tokens, text, vocabulary, Model(scores[:, None], np.zeros((0, 1)), np.zeros((0, 0, 0, 1)), flat, flat)
    )[:, :2]


def first_divisions(tokens: np.ndarray, text: Characters) -> tuple[np.ndarray, np.ndarray]:
    """The spans of the words that the text's own statistics suggest, and of longer strings that may be names.

    The first division cuts many names up; the second keeps them whole, and many a common phrase too.
    """
    strings, autonomy, raw = free_strings(text)
    first, last = strings.T
    words = by_scores(tokens, text, strings, autonomy * np.where(last > first, last - first + 1, 0.5))
    counts = Tally(keys(tokens, words))
    own, wanted = counts(keys(tokens, strings)), np.ones(len(strings), bool)
    small = Tally(text.words[first[np.argsort(-own * (first == last), kind="stable")[:_SMALL_WORDS]]])
    long = np.flatnonzero(last - first > 1)
    for edge, rest in (
        (first[long], strings[long] + [1, 0]),
        (last[long], strings[long] - [0, 1]),
    ):  # 在北京 is two words
        wanted[long] &= (small(text.words[edge]) == 0) | (counts(keys(tokens, rest)) < own[long] / 4)
    used, eager = wanted & (own > 1), np.log(raw / len(words)) + (last > first) * (np.minimum(autonomy, 3) - 3)
    longer = by_scores(tokens, text, strings[wanted], eager[wanted])
    words = by_scores(tokens, text, strings[used], np.log(own[used] / len(words)))
    return words, longer[longer[:, 1] > longer[:, 0]]
