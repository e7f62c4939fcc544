"""Decide which of the encoder's categories each type covers, and which are left to "not a name"."""

import re

import numpy as np

from webner.encoder.categories import CATEGORIES, GROUPS, UNNAMED
from webner.seeds import Seeds

_GROUP_OF = np.array([group for group, _ in CATEGORIES])
# The strength of a claim on a category is the share of a type's seeds that fall in it, or one of these.
_DESCRIBED, _WHOLE_GROUP, _CATCH_ALL, _NOT_A_NAME = 0.25, 0.15, 0.07, 0.04


def _words(seeds: Seeds) -> list[set[str]]:
    return [set(re.findall("[a-z]+", f"{kind} {text}".lower())) for kind, text in seeds.descriptions.items()]


def catch_all(seeds: Seeds) -> np.ndarray:
    """Which types are called, or described as, the place for all other names."""
    openings = [f"{kind} {text}".lower().split()[:2] for kind, text in seeds.descriptions.items()]
    return np.array([not {"misc", "miscellaneous", "other", "another"}.isdisjoint(words) for words in openings])


def claims(seeds: Seeds, profiles: np.ndarray) -> np.ndarray:
    """Each category's share for each type. `profiles` has each type's seeds' mean probability for each category."""
    strengths = profiles.copy()
    for row, words, rest in zip(strengths, _words(seeds), catch_all(seeds), strict=True):
        forms = {form for word in words for form in (word, f"{word}s", f"{word}es", f"{word[:-1]}ies")}
        shares = np.bincount(_GROUP_OF, row)
        largest = np.array([row[group == _GROUP_OF].max() for group in range(len(GROUPS))])
        named = np.array([not words.isdisjoint(group) for group in GROUPS])
        whole = (named & (shares > 0.2)) | ((shares > 0.5) & (largest < 0.45 * shares))
        row += (
            _DESCRIBED * np.array([not forms.isdisjoint(nouns) for _, nouns in CATEGORIES]) * (shares[_GROUP_OF] > 0.1)
        )
        np.maximum(row, _WHOLE_GROUP * whole[_GROUP_OF], out=row)
        np.maximum(row, rest * _CATCH_ALL * (_GROUP_OF != UNNAMED), out=row)
    strengths = strengths.T**3
    unclaimed = np.where(_GROUP_OF == UNNAMED, 3 * _NOT_A_NAME, _NOT_A_NAME) ** 3
    return (strengths / (strengths.sum(axis=1) + unclaimed)[:, None]).astype(np.float32)
