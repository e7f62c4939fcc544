"""Turn the encoder's answers into type probabilities: for teaching, and for `--accurate`."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from webner.encoder.categories import CATEGORIES
from webner.encoder.model import Encoder, prompt, unit
from webner.text import describe, scan

_OWNERS = np.array([number for number, (_, words) in enumerate(CATEGORIES) for _ in words])
_WORDS = [word for _, words in CATEGORIES for word in words]
_GENERIC = {form for word in _WORDS for form in (word, re.sub("ies$", "y", word), word.removesuffix("s"))}
_CATEGORY_SAY = 0.7  # in the choice between types
_BAR = 0.35  # times the seeds' claimed probability: where a capitalised span is as likely a name as not
# Log odds that a span is a name. Without a capital: those of a typical seed, and what each measure adds.
_START, _NEAR, _COVERED, _RARE = 1.9, 3.0, 0.8, 1.4
_COMMON_WORD, _CATEGORY_WORD = 3, 4  # against
NEIGHBOURS, EXEMPLARS = 3, 24


def categories(encoder: Encoder, states: np.ndarray) -> np.ndarray:
    """The probability of each category."""
    return special.softmax(encoder.logits(states, _WORDS), axis=1) @ np.eye(len(CATEGORIES), dtype=np.float32)[_OWNERS]


class Answers(NamedTuple):
    """What the encoder says of some spans."""

    vectors: np.ndarray  # of each in its context, of its words, and of its head word
    kinds: np.ndarray  # the probability of each category
    rarity: np.ndarray  # the log of the number of pieces in its head word
    generic: np.ndarray  # whether it is itself the word for a category, as `drug` is

    def take(self, chosen: np.ndarray) -> "Answers":
        return Answers(*(column[chosen] for column in self))


def states_of(
    ask: Callable[[list[str]], np.ndarray], prompts: list[str], names: list[str], lower: np.ndarray
) -> np.ndarray:
    """Ask about each span in its context, and alone too if it has no capital: any word in a drug's place seems one."""
    alone = [prompt(names[at].lower(), 0, len(names[at])) for at in np.flatnonzero(lower)]
    states = ask(prompts + alone).astype(np.float32)
    states[: len(prompts)][lower] += 0.5 * (states[len(prompts) :] - states[: len(prompts)][lower])
    return states[: len(prompts)]


def read(encoder: Encoder, states: np.ndarray, names: Sequence[str], centre: np.ndarray) -> Answers:
    words = encoder.pieces(names)
    heads = encoder.pieces([re.split(" (?:of|for|in) ", name)[0].rpartition(" ")[2] for name in names])
    parts = unit(states - centre), 0.4 * unit(words @ encoder.vectors), 0.25 * unit(heads @ encoder.vectors)
    rarity, generic = (
        np.log(np.diff(heads.indptr).clip(1, 5)),
        np.array([name.lower() in _GENERIC for name in names], bool),
    )
    return Answers(np.hstack(parts, dtype=np.float32), categories(encoder, states), rarity, generic)


def uncapitalised(tokens: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Which spans have no capital, but for that of an ordinary word that opens a sentence."""
    opens = (tokens["flags"] & scan.OPENING > 0) & (tokens["usage"] == describe.PLAIN)
    capitals = np.flatnonzero((tokens["case"] >= scan.INNER) & ~opens)
    return capitals.searchsorted(spans[:, 0]) == capitals.searchsorted(spans[:, 1], "right")


def common_words(tokens: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Which spans are one capitalised word that is mostly written in lower case."""
    first = tokens[spans[:, 0]]
    ordinary = np.isin(first["usage"], (describe.COMMON, describe.PLAIN, describe.FUNCTION))
    return (spans[:, 0] == spans[:, 1]) & ordinary & ~uncapitalised(tokens, spans)


def likeness(vectors: np.ndarray, exemplars: np.ndarray) -> np.ndarray:
    """Each vector's mean product with its nearest exemplars."""
    return np.sort(vectors @ exemplars.T, axis=1)[:, -NEIGHBOURS:].mean(axis=1)


class Judge(NamedTuple):
    centre: np.ndarray  # the mean state
    weights: np.ndarray  # of a softmax over the vectors, with the biases in a last row
    claims: np.ndarray  # per category, the share that each type has of it; what is left is "not a name"
    usual: np.ndarray  # per type, its seeds' median probability of a claimed category
    lower_case: np.ndarray  # per type, the share of its seeds that have no capital
    exemplars: np.ndarray  # per type with such seeds, the vectors of a fixed number of its seeds
    scales: (
        np.ndarray
    )  # per type, the median `likeness` of any span without capitals, and of a seed to the others; their mean rarity

    def probabilities(
        self, answers: Answers, lower: np.ndarray, common: np.ndarray, hunch: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Of each type and of "not a name". `lower` marks the spans without capitals; `hunch` adds to their log odds.

        A capital already shows a name, so such a span need only fall in categories that some type claims.
        Any other has to be much like a type's seeds.
        """
        claimed = answers.kinds @ self.claims
        scores = answers.vectors @ self.weights[:-1] + self.weights[-1] + _CATEGORY_SAY * np.log(claimed + 0.01)
        total = claimed.sum(axis=1).clip(0.001, 0.999)
        odds = np.repeat(3 * np.log(total / (_BAR * np.median(self.usual)))[:, None], scores.shape[1], axis=1)
        odds[lower] = -np.inf
        for kind in np.flatnonzero(self.lower_case):
            strict, (background, seeds, _) = lower | (self.lower_case[kind] >= 0.5), self.scales[kind]
            near = (likeness(answers.vectors[strict], self.exemplars[kind]) - seeds) / max(seeds - background, 0.2)
            covered = special.logit(total[strict]) - special.logit(self.usual[kind].clip(0.01, 0.95))
            readiness = np.where(
                lower[strict], np.log(min(3 * self.lower_case[kind], 1)), 2 * (1 - self.lower_case.mean())
            )
            odds[strict, kind] = (
                _NEAR * near
                + _COVERED * covered
                + (_RARE * (answers.rarity - self.scales[kind, 2]) + hunch)[strict]
                + readiness
                + _START
            )
        odds -= np.where(answers.generic, _CATEGORY_WORD, _COMMON_WORD * (answers.rarity == 0) * common)[:, None]
        types = special.softmax(scores, axis=1) * special.expit(odds)
        return np.hstack([types, 1 - types.sum(axis=1, keepdims=True)], dtype=np.float32).clip(0, 1)
