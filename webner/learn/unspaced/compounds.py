"""Names of several words: modifiers and a feature word (北京 电影 学院), addresses, and foreign names with dots."""

from typing import NamedTuple

import numpy as np

from webner.learn.tally import Tally
from webner.learn.unspaced import segment
from webner.learn.unspaced.vocabulary import has_dot

_LEAST_NAMES, _MAX_MODIFIERS = 3, 3
# For each time that the text has a word, the distinct names that it must end, stand inside or start.
_ENDS, _ENDS_ALONE, _INSIDE, _STARTS = 0.002, 0.006, 0.002, 0.01


class Parts(NamedTuple):
    """What each word of a text can be in a longer name."""

    features: list[int]  # the type that it gives as a feature word, or -1
    modifiers: list[bool]
    openers: np.ndarray  # whether a name may start with it, though it is none


def _parts(tokens: np.ndarray, words: np.ndarray, plain: np.ndarray, names: np.ndarray, labels: np.ndarray) -> Parts:
    keys, own = segment.keys(tokens, plain), segment.keys(tokens, words)
    starts, ends = plain[:, 0].searchsorted(names[:, 0]), plain[:, 1].searchsorted(names[:, 1])
    whole = (ends > starts) & (plain[ends, 1] == names[:, 1])
    starts, ends, labels = starts[whole], ends[whole], labels[whole]
    counts, named, long = Tally(keys)(own), labels[:, -1] < 0.5, words[:, 1] > words[:, 0]
    endings = np.stack([Tally(keys[ends], column)(own) for column in labels.T], axis=1)
    kinds, support = endings.argmax(axis=1), endings.max(axis=1)
    least = np.maximum(counts * np.where(long, _ENDS, _ENDS_ALONE), _LEAST_NAMES - 0.5)
    inner = np.concatenate([keys[ends - step][(ends - step > starts) & named] for step in range(_MAX_MODIFIERS + 1)])
    return Parts(
        np.where((kinds < labels.shape[1] - 1) & (support > least), kinds, -1).tolist(),
        ((Tally(inner)(own) > _INSIDE * counts) & long).tolist(),
        (Tally(keys[starts[named]])(own) > _STARTS * counts) & long,
    )


def join(
    tokens: np.ndarray,
    text: segment.Characters,
    words: np.ndarray,
    plain: np.ndarray,
    names: np.ndarray,
    labels: np.ndarray,
) -> np.ndarray:
    """First token, last token and type of the names among `words`, each joined to the words that continue it.

    What can continue a name is learned from the distinct `names` with their `labels`, as `plain` divides them.
    People are the type that has the dotted names. Theirs take no modifiers, and join no names of other types.
    """
    features, modifiers, openers = _parts(tokens, words, plain, names, labels)
    none, dotted = labels.shape[1] - 1, labels[has_dot(text, names)].sum(axis=0)
    person = int(dotted.argmax()) if dotted[:-1].any() else -1
    kinds, dots, single = words[:, 2].tolist(), text.dots[words[:, 0]].tolist(), (words[:, 0] == words[:, 1]).tolist()
    joined = [*text.joins[words[:, 0]].tolist(), False, False]
    found, free = [], 0
    for first in np.flatnonzero((words[:, 2] < none) | openers).tolist():
        if first < free:
            continue
        last, kind, at = first, kinds[first], first + 1
        while joined[at] and at - last <= _MAX_MODIFIERS:
            extends = at == last + 1 and kind < none
            if dots[at]:
                if not (extends and joined[at + 1] and 0 <= person < none):
                    break
                last, kind, at = at + 1, person, at + 1
            elif kinds[at] < none:
                if not (extends and (kind == person) == (kinds[at] == person)):
                    break
                last, kind = at, kinds[at]
            elif (
                features[at] >= 0
                and (kind < none or not single[at])
                and (features[at] != person or (extends and kind == person))
            ):
                last, kind = at, features[at]
            elif not modifiers[at]:
                break
            at += 1
        if kind < none:
            found.append((first, last, kind))
            free = last + 1
    firsts, lasts, types = np.array(found, np.int64).reshape(-1, 3).T
    return np.stack([words[firsts, 0], words[lasts, 1], types], axis=1)
