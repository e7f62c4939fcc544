"""Choose the mentions that are worth the encoder's time."""

import numpy as np

from webner.encoder.model import prompt
from webner.learn.corpus import Corpus
from webner.learn.mentions import Mentions
from webner.learn.tally import chance, paired, ranks
from webner.text import describe, scan

_PER_SEED, _PER_NAME, _SEED_SHARE = 6, 4, 0.15


def choose(corpus: Corpus, mentions: Mentions, budget: int) -> np.ndarray:
    """Seeds first, then the names that most pages give, above all the pages that searches found.

    The choice hangs on the words around a mention and not on its place, so more pages leave most of it unchanged.
    """
    words, (first, last) = corpus.tokens["word"], mentions.spans.T
    luck = chance(paired(paired(words[first - 1], mentions.keys), words.take(last + 1, mode="clip")))
    after = corpus.tokens.take(last + 1, mode="clip")
    luck += (after["shape"] == scan.SYMBOL) | (after["usage"] == describe.FUNCTION)  # `US troops` says little of the US
    in_full = mentions.keys[mentions.heads] == mentions.keys
    seed = mentions.is_seed
    able = np.flatnonzero((mentions.kept & (in_full | seed)) | (mentions.listed & seed))
    able = able[ranks(paired(mentions.pages[able], mentions.keys[able]), luck[able]) == 0]
    searched = corpus.searched[mentions.pages]
    turn = ranks(mentions.names[able], (luck + seed * searched + 3 * mentions.listed)[able])
    spread = mentions.spread(in_full * np.where(searched, 2.0, 1.0))[able]
    worth = (spread + chance(mentions.keys[able])) / 5.0 ** np.minimum(turn, _PER_NAME) * (turn < _PER_NAME)
    seeds = np.flatnonzero(seed[able] & (turn <= _PER_SEED))
    seeds = seeds[np.argsort(turn[seeds] + chance(mentions.keys[able[seeds]]))[: int(_SEED_SHARE * budget)]]
    worth[seeds] = np.inf
    return np.sort(able[np.argsort(-worth, kind="stable")[: min(budget, np.count_nonzero(worth))]])


def prompts(corpus: Corpus, mentions: Mentions, chosen: np.ndarray) -> list[str]:
    tokens, bounds = corpus.tokens, corpus.reading.text.bounds
    (first, last), pages = mentions.spans[chosen].T, mentions.pages[chosen]
    places = np.stack([tokens["start"][first], tokens["end"][last], bounds[pages], bounds[pages + 1]], axis=1)
    return [prompt(corpus.reading.joined, *place) for place in places.tolist()]
