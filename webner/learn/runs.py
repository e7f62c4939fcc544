"""Find runs of capitalised words, and learn from counts which of their words are titles."""

from typing import NamedTuple

import numpy as np

from webner.learn.tally import Tally, distinct, paired
from webner.tag.analysis import Reading
from webner.text import describe, scan
from webner.text.features import name_keys
from webner.text.hashing import atom
from webner.text.jit import kernel

_HYPHEN, _DOT, _AMPERSAND, _QUOTE, _I, _A = (atom(word) for word in "-.&'ia")
PROPER_USAGES = (describe.UNSEEN, describe.PROPER, describe.GIVEN, describe.CAPITAL, describe.ACRONYM)


class Titles(NamedTuple):
    """Hashes of words."""

    given: np.ndarray  # start many two-word names: John
    leading: np.ndarray  # come before a full name without being part of it: American, State, President
    ranks: np.ndarray  # do little else: President, Mr


def is_proper(tokens: np.ndarray) -> np.ndarray:
    return (tokens["case"] >= scan.INNER) & (np.isin(tokens["usage"], PROPER_USAGES) | (tokens["case"] == scan.LETTER))


def unseen_are_names(tokens: np.ndarray) -> bool:
    """Whether the pages are so many that a word they lack is about as likely a name as not."""
    shapes = tokens["shape"][(tokens["usage"] == describe.UNSEEN) & (tokens["flags"] & scan.OPENING == 0)]
    return bool((shapes == scan.TITLE).sum() > max(0.6 * (shapes == scan.LOWER).sum(), 1_000))


def _capitalised(reading: Reading, openers: bool) -> np.ndarray:
    """The tokens whose capital means something. At a sentence's start, the word's habits elsewhere decide."""
    tokens = reading.text.tokens
    words, usage, flags = tokens["word"], tokens["usage"], tokens["flags"]
    capital = (tokens["case"] >= scan.INNER) & (usage != describe.DATE)
    opening = capital & (flags & scan.OPENING > 0)
    letters = np.flatnonzero((tokens["case"] == scan.LETTER) & ((words == _I) | (words == _A)))
    letters = letters[(words.take(letters + 1, mode="clip") != _DOT) | (words[letters] == _I)]
    alone = ~capital[letters - 1] | opening[letters - 1] | (flags[letters] & scan.SENTENCE > 0)
    capital[letters[alone]] = False

    inner = np.flatnonzero((capital & ~opening)[:-1])
    pairs = Tally(paired(words[inner], words[inner + 1])[capital[inner + 1]])
    rare = np.flatnonzero((usage == describe.UNSEEN) & ~opening & np.isin(tokens["shape"], (scan.LOWER, scan.TITLE)))
    endings = reading.atoms[:, describe.SUFFIX]
    balance = Tally(endings[rare], np.where(capital[rare], 3.0, -1.0))
    at = np.flatnonzero(opening)
    after = np.minimum(at + 1, len(tokens) - 1)
    joins = capital[after] & (flags[after] & scan.LINE == 0) & (after > at)
    beyond = np.minimum(at + 2, len(tokens) - 1)
    described = joins & capital[beyond] & is_proper(tokens[beyond]) & (not openers)  # Analyst Ann Lee
    plausible = ~np.isin(after, reading.claims[:, 0]) & ~described & (joins | ((balance(endings[at]) >= -2) & openers))
    capital[at] = np.select(
        [
            usage[at] == describe.FUNCTION,
            usage[at] == describe.UNSEEN,
            np.isin(usage[at], (*PROPER_USAGES, describe.RANK)),
            usage[at] == describe.MIXED,
            usage[at] == describe.COMMON,
        ],
        [
            False,
            plausible | np.isin(at, reading.claims[:, 0]),
            True,
            joins,
            joins & ((pairs(paired(words[at], words[after])) > 0) | ~is_proper(tokens[after])),
        ],
        joins & (pairs(paired(words[at], words[after])) > 0),
    )
    return capital


@kernel
def _runs(tokens: np.ndarray, capital: np.ndarray, shortened: np.ndarray) -> np.ndarray:
    runs = np.empty((capital.sum(), 2), np.int64)
    count = at = 0
    while at < len(tokens):
        if not capital[at]:
            at += 1
            continue
        first = last = at
        if at and tokens[at - 1].shape == scan.LOWER_DIGIT and tokens[at].usage not in PROPER_USAGES:
            first -= not tokens[at].flags & scan.LINE  # 65th Division
        if at > 1 and tokens[at - 1].word == _HYPHEN and tokens[at - 2].usage == describe.PARTICLE:
            first = at if (tokens[at].flags | tokens[at - 1].flags) & scan.LINE else at - 2  # al-Sadr
        while last + 1 < len(tokens) and not tokens[last + 1].flags & scan.LINE:
            gap, far = tokens[last + 1], min(last + 2, len(tokens) - 1)
            beyond = far > last + 1 and not tokens[far].flags & scan.LINE
            tight = beyond and gap.flags & tokens[far].flags & scan.GLUED
            if capital[last + 1] and not (gap.flags & scan.OPENING and tokens[last].word != _DOT):
                last += 1
            elif gap.word == _DOT and gap.flags & scan.GLUED and shortened[last]:
                if beyond and tokens[far].flags & scan.SENTENCE and tokens[far].usage == describe.FUNCTION:
                    last += 1
                    break
                last += 1
            elif (
                tight
                and gap.word == _HYPHEN
                and tokens[far].shape
                and (tokens[far].usage in PROPER_USAGES or tokens[far].shape == scan.LOWER_DIGIT)
            ):
                last = far  # Dae-jung, F-16
            elif (tight and gap.word in (_HYPHEN, _QUOTE) or beyond and gap.word == _AMPERSAND) and capital[far]:
                last = far
            elif gap.usage == describe.PARTICLE or (gap.size <= 5 and gap.shape == scan.LOWER and not gap.usage):
                while far + 1 < len(tokens) and far < last + 3 and not capital[far]:
                    if tokens[far].usage != describe.PARTICLE and tokens[far].word not in (_HYPHEN, _QUOTE):
                        break
                    far += 1
                if not beyond or not capital[far] or tokens[far].flags & scan.LINE:
                    break
                last = far  # van der Waals, Omar al-Bashir
            else:
                break
        runs[count, 0], runs[count, 1] = max(first, runs[count - 1, 1] + 1 if count else 0), last
        count += 1
        at = last + 1
    return runs[:count]


def find_runs(reading: Reading, openers: bool = True) -> np.ndarray:
    """First and last token of each run, with the hyphens, dots of initials and particles inside it.

    `openers` says whether an unseen word that opens a sentence can be a run by itself.
    """
    tokens, capital = reading.text.tokens, _capitalised(reading, openers)
    at = np.flatnonzero(capital[:-1] & (tokens["size"][:-1] <= 4))
    words = tokens["word"][at]
    dotted = (tokens["word"][at + 1] == _DOT) & (tokens["flags"][at + 1] & scan.GLUED > 0)
    goes_on = dotted & (tokens["flags"].take(at + 2, mode="clip") & scan.SENTENCE == 0)
    shortened = np.zeros(len(tokens), bool)
    shortened[at] = goes_on | (Tally(words, dotted - 0.55)(words) > 2)
    return _runs(tokens, capital, shortened)


def find_titles(reading: Reading, runs: np.ndarray) -> Titles:
    """A title comes before names that the text also gives without it: President Ann Lee, or Mr Lee after Ann Lee."""
    tokens = reading.text.tokens
    words, (first, last) = tokens["word"], runs.T
    page: np.ndarray = np.searchsorted(reading.text.documents, runs[:, 0], "right")
    keys = name_keys(tokens, first, last)
    ends_proper = is_proper(tokens[last]) & (tokens["case"][last] <= scan.CAMEL)
    pair = np.flatnonzero((last == first + 1) & ends_proper & (tokens["case"][first] == scan.TITLE))
    kinds = pair[distinct(keys[pair])]
    surnames = Tally(words[last[kinds]])
    starts = Tally(words[first[kinds]], np.minimum(surnames(words[last[kinds]]), 2) / 2)
    full = pair[np.isin(tokens["usage"][first[pair]], PROPER_USAGES)]
    named, alone = Tally(paired(page[full], words[last[full]])), Tally(keys)

    trials = []
    for size in (1, 2):
        rest = last - size + 1
        before = rest - 1 - (words[rest - 1] == _DOT)
        fits = np.flatnonzero((before >= first) & ends_proper & is_proper(tokens[np.maximum(rest, 0)]))
        fits = fits[tokens["shape"][before[fits]] >= scan.TITLE]
        if size == 1:  # does the page give this last word after some other word?
            own = np.where(np.isin(fits, full), Tally(paired(page, keys))(paired(page, keys)[fits]), 0)
            hit = named(paired(page, words[last])[fits]) > own
        else:
            hit = (starts(words[rest[fits]]) >= 4) | (alone(name_keys(tokens, rest[fits], last[fits])) > 0)
        trials.append((before[fits], name_keys(tokens, before[fits], last[fits]), hit))
    places, phrases, hits = map(np.concatenate, zip(*trials, strict=True))
    once = distinct(phrases)
    hits, places = Tally(phrases, hits - 0.4)(phrases[once]) > 0, places[once]
    candidates = tokens[places[distinct(words[places])]]
    word, common = candidates["word"], ~np.isin(candidates["usage"], PROPER_USAGES)
    wins, tries = Tally(words[places], hits * 1.0)(word), Tally(words[places])(word)
    least = 1 + (len(runs) > 10_000) + (len(runs) > 100_000)  # the more text, the more coincidences
    leading = (wins >= 0.36 * tries) & (wins >= np.where(common, least, 2 * least)) & (candidates["size"] > 1)
    leading &= candidates["usage"] != describe.FUNCTION

    kinds = distinct(keys)
    inside = Tally(words[covered(runs[kinds], len(tokens))])(word)
    ends = Tally(words[last])(word) / np.maximum(Tally(words[covered(runs, len(tokens))])(word), 1)
    ranks = leading & (wins >= 0.12 * inside) & (common | ((ends < 0.2) & (wins >= 0.2 * inside)))
    given = np.unique(words[first[pair]])
    return Titles(given[(starts(given) >= 2.5) & ~np.isin(given, word[leading])], word[leading], word[ranks])


def covered(spans: np.ndarray, size: int) -> np.ndarray:
    """Which of so many tokens lie in a span."""
    steps = np.bincount(spans[:, 0], minlength=size + 1) - np.bincount(spans[:, 1] + 1, minlength=size + 1)
    return steps[:-1].cumsum() > 0
