"""Evidence from the rest of a document: other mentions of the same thing, and neighbours in a list."""

import numpy as np

from webner.tag.classify import softmax
from webner.text import describe, scan
from webner.text.describe import word_key
from webner.text.features import name_key
from webner.text.hashing import EMPTY, add_letter, atom, empty_table, find, put
from webner.text.jit import kernel, step

SAME_NAME, SAME_LIST = 5.0, 4.0  # the weight of one certain vote
_ABBREVIATION_SIZE, _ABBREVIATION_REACH = 4, 60  # in ideographs, and in spans either side
_OPEN, _COMMA, _SEMICOLON, _LIST_COMMA, _AND, _OR, _QUOTE = (
    atom(word) for word in ("(", ",", ";", "、", "and", "or", '"')
)


@step
def _is_proper(token: np.record) -> bool:
    return bool(
        token.case >= scan.TITLE and token.usage in (describe.UNSEEN, describe.PROPER, describe.GIVEN, describe.CAPITAL)
    )


@step
def _offer_short_forms(
    tokens: np.ndarray, letters: np.ndarray, first: int, last: int, forms: np.ndarray, group: int
) -> None:
    """Note what a long name may be called for short: Smith or John for John Smith, and its initials."""
    initials, all_initials, capitals, plain, proper = EMPTY, EMPTY, 0, False, True
    for at in range(first, last + 1):
        token = tokens[at]
        if token.shape != scan.SYMBOL:
            all_initials = add_letter(all_initials, letters[token.at])
            plain = plain or (token.case == scan.LOWER and token.usage != describe.PARTICLE)
            proper = proper and (_is_proper(token) or token.shape == scan.LETTER or token.usage == describe.PARTICLE)
        if token.case >= scan.TITLE:
            initials = add_letter(initials, letters[token.at])
            capitals += 1
    put(forms, word_key(~all_initials), group)
    if capitals > 1:
        put(forms, word_key(~initials), group)
    if not plain and (_is_proper(tokens[last]) or _is_proper(tokens[first])):
        put(forms, word_key(tokens[last].word), group)
    if proper:
        put(forms, word_key(tokens[first].word), group)


@step
def _abbreviates(tokens: np.ndarray, first: int, last: int, start: int, end: int) -> bool:
    """Whether a longer name has these ideographs in order, and not side by side: 北大 is 北京大学, but 北京 is not."""
    at, began = first, start
    for place in range(start, end + 1):
        if tokens[place].word == tokens[at].word:
            began = place if at == first else began
            if at == last:
                return place - began > last - first
            at += 1
    return False


@step
def _full_name(tokens: np.ndarray, spans: np.ndarray, span: int, low: int, high: int) -> int:
    """The nearest span that an unspaced one abbreviates, or else itself."""
    first, last = spans[span, 0], spans[span, 1]
    for turn in range(2, 2 * _ABBREVIATION_REACH):
        other = span + (turn // 2 if turn % 2 else -(turn // 2))
        longer = low <= other < high and spans[other, 1] - spans[other, 0] > last - first + 1
        if longer and _abbreviates(tokens, first, last, spans[other, 0], spans[other, 1]):
            return other
    return span


@kernel
def groups(tokens: np.ndarray, letters: np.ndarray, spans: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """For each span, the span that first gives its full name. `firsts` says where each document's spans begin."""
    heads = np.arange(len(spans))
    for document in range(len(firsts) - 1):
        low, high = firsts[document], firsts[document + 1]
        if high - low < 2:
            continue
        names, forms = empty_table(high - low), empty_table(4 * (high - low))
        for span in range(low, high):
            key = name_key(tokens, spans[span, 0], spans[span, 1])
            seen = find(names, key)
            if seen < 0:
                put(names, key, span - low)
            else:
                heads[span] = low + seen
        for span in range(high - 1, low - 1, -1):  # backwards, so that the earliest long name keeps a short form
            if heads[span] == span and spans[span, 1] > spans[span, 0]:
                _offer_short_forms(tokens, letters, spans[span, 0], spans[span, 1], forms, span - low)
        for span in range(low, high):
            first = spans[span, 0]
            if heads[span] != span:
                heads[span] = heads[heads[span]]
            elif tokens[first].shape == scan.IDEOGRAPH and 0 < spans[span, 1] - first < _ABBREVIATION_SIZE:
                heads[span] = heads[_full_name(tokens, spans, span, low, high)]
            elif spans[span, 1] == first:
                acronym = tokens[first].case in (scan.UPPER, scan.CAMEL, scan.UPPER_DIGIT)
                long = find(forms, word_key(tokens[first].word))
                if acronym:
                    spelt = EMPTY
                    for at in range(tokens[first].at, tokens[first].at + tokens[first].size):
                        if letters[at] != 46:
                            spelt = add_letter(spelt, letters[at])
                    long = max(long, find(forms, word_key(~spelt)))
                if long >= 0:
                    heads[span] = low + long
                elif acronym and span > low and spans[span - 1, 1] == first - 2 and tokens[first - 1].word == _OPEN:
                    alike = letters[tokens[spans[span - 1, 0]].at] == letters[tokens[first].at]
                    heads[span] = heads[span - 1] if alike else span
    return heads


@kernel
def set_apart(heads: np.ndarray, spans: np.ndarray, known: np.ndarray) -> None:
    """Take two kinds of seed out of their groups: one of two types, and one word, such as Paris by Paris Holloway."""
    for span in range(len(heads)):
        types = 0
        for column in range(known.shape[1]):
            types += known[span, column] > 0
        if types > 1 or (types and spans[span, 0] == spans[span, 1]):
            heads[span] = span


@kernel
def lists(tokens: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each span, the first span of its list. Two names and a comma, as in `Paris, France`, are no list."""
    heads = np.arange(len(spans))
    start, joined = 0, False
    for span in range(1, len(spans) + 1):
        listed = span < len(spans) and 1 < spans[span, 0] - spans[span - 1, 1] <= 5
        conjunction = separated = False
        if listed:
            for at in range(spans[span - 1, 1] + 1, spans[span, 0] + 1):
                word = tokens[at].word
                conjunction = conjunction or word in (_AND, _OR, _LIST_COMMA)
                separates = word in (_COMMA, _SEMICOLON, _LIST_COMMA, _AND, _OR)
                separated = separated or separates
                if tokens[at].flags & scan.LINE or not (separates or word == _QUOTE or at == spans[span, 0]):
                    listed = False
        if listed and separated:
            joined = joined or conjunction
            continue
        if joined or span - start > 3:
            heads[start:span] = start
        start, joined = span, False
    return heads


@kernel
def votes(scores: np.ndarray, heads: np.ndarray, weight: float) -> np.ndarray:
    """What the other spans of its group say of each span's type. Their weight grows with the root of their number."""
    own = softmax(scores)
    totals, sizes = np.zeros_like(own), np.zeros(len(own), np.int64)
    for span in range(len(own)):
        sizes[heads[span]] += 1
        for column in range(own.shape[1]):
            totals[heads[span], column] += own[span, column]
    for span in range(len(own)):
        others = sizes[heads[span]] - 1
        share = weight * min(np.sqrt(others), 3.0) / max(others, 1)
        for column in range(own.shape[1]):
            own[span, column] = share * (totals[heads[span], column] - own[span, column])
    return own
