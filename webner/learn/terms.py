"""Names without capitals, such as drugs or genres: propose candidates, and settle which of them are names."""

import numpy as np

from webner.encoder.model import Encoder, unit
from webner.learn.claims import catch_all
from webner.learn.corpus import Corpus
from webner.learn.mentions import Mentions
from webner.learn.runs import covered
from webner.learn.tally import Tally, mixed, numbered, paired
from webner.seeds import Seeds
from webner.text import describe, scan
from webner.text.features import name_keys
from webner.text.hashing import atom

_HYPHEN, _APOSTROPHE, _S = map(atom, "-'s")
_MAX_TOKENS = 5
_FEW, _MANY = 2_500, 16_000  # candidates, when few or all of the seeds are in lower case
_SURE, _VERY_SURE = 0.5, 0.8
_FIXED, _HABIT = 0.5, 0.6  # shares of a word's occurrences that are in one phrase
_RARE = 0.45  # of `Encoder.rarity`


def _content(tokens: np.ndarray) -> np.ndarray:
    plain = (tokens["shape"] >= scan.UNCASED) & ~np.isin(tokens["usage"], (describe.FUNCTION, describe.DATE))
    return plain & ((tokens["size"] > 1) | (tokens["shape"] == scan.LETTER))


def noun_odds(corpus: Corpus, spans: np.ndarray) -> np.ndarray:
    """Log odds that each span is a whole phrase, from how often no content word follows its last word."""
    words = corpus.tokens["word"]
    places = np.flatnonzero(Tally(words[spans[:, 1]])(words[:-1]))
    closed, last = ~_content(corpus.tokens[places + 1]), words[spans[:, 1]]
    return 2 * ((Tally(words[places], closed * 1.0)(last) + 0.6) / (Tally(words[places])(last) + 1) - 0.7)


def _phrases(corpus: Corpus, capitalised: np.ndarray) -> np.ndarray:
    """Runs of content words that end in a lower-case one, and that somewhere stand between small words or marks."""
    tokens = corpus.tokens[: corpus.end]
    words, line = tokens["word"], tokens["flags"] & scan.SENTENCE > 0
    content = _content(tokens)
    link = (words == _HYPHEN) | (words == _APOSTROPHE) | ((words == _S) & (np.roll(words, 1) == _APOSTROPHE))
    inside = covered(capitalised, len(corpus.tokens))[: corpus.end]
    lasts = np.flatnonzero(content & (tokens["size"] > 2) & ~inside)
    closes = ~np.append(content[1:] & ~line[1:], False)
    found = []
    for size in range(_MAX_TOKENS):
        firsts = lasts - size
        spans = np.stack([firsts, lasts], axis=1)[
            content[firsts] & ~(inside[firsts] & inside[firsts - 1] & ~line[firsts])
        ]
        keys = name_keys(tokens, *np.ascontiguousarray(spans.T))
        opens = ~content[spans[:, 0] - 1] | line[spans[:, 0]]
        total, closed, opened = (Tally(keys, marks)(keys) for marks in (None, closes[spans[:, 1]] * 1.0, opens * 1.0))
        found.append(spans[(closed > 0.25 * total) & (opened > 0) & (total >= 3) if size else closed + opened > 0])
        lasts = lasts[(firsts > 0) & ~line[firsts] & (content | link)[firsts - 1]]
    return np.concatenate(found)


def lower_case_shares(seeds: Seeds) -> np.ndarray:
    """Per type, the share of its seeds that have no capital. A type for all other names takes none without one."""
    return np.array([np.mean([name.islower() for name in names]) for names in seeds.names.values()]) * ~catch_all(seeds)


def _alike_in_context(corpus: Corpus, spans: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each distinct phrase, how much likelier than others' its neighbours are to be those of a seed."""
    words, claims = corpus.tokens["word"], corpus.reading.claims
    seeded = Tally(paired(claims[:, 0], claims[:, 1]))(paired(*spans.T)) > 0
    lift = np.zeros(len(spans))
    for neighbours in words[spans[:, 0] - 1], words[spans[:, 1] + 1]:
        expected = Tally(neighbours)(neighbours) * seeded.mean()
        lift += np.log((Tally(neighbours, seeded * 1.0)(neighbours) + 2) / (expected + 2))
    return np.bincount(numbers, lift) / (np.bincount(numbers) + 2)


def candidates(corpus: Corpus, capitalised: np.ndarray, seeds: Seeds, encoder: Encoder | None) -> np.ndarray:
    """Spans, perhaps overlapping, of the phrases most like the seeds of each type that has some in lower case."""
    shares = lower_case_shares(seeds)
    spans = _phrases(corpus, capitalised) if shares.any() else np.empty((0, 2), np.int64)
    if not len(spans):
        return spans
    numbers, firsts, _ = numbered(mixed(name_keys(corpus.tokens, *np.ascontiguousarray(spans.T))))
    worth = _alike_in_context(corpus, spans, numbers) + 0.4 * np.log(np.minimum(np.bincount(numbers), 20))
    pieces = encoder.pieces(corpus.written(spans[firsts])) if encoder else None
    budget, wanted = _FEW + (_MANY - _FEW) * shares.mean() ** 2, np.zeros(len(firsts), bool)
    for names, share in zip(seeds.names.values(), shares / shares.sum(), strict=True):
        closeness = np.zeros(len(firsts))
        if encoder and share:
            closeness = pieces @ (encoder.vectors @ unit((encoder.pieces(names[:200]) @ encoder.vectors).sum(axis=0)))
        order = np.argsort(-worth - 12 * closeness, kind="stable")
        wanted[order[~wanted[order]][: int(budget * share)]] = True
    spans = spans[wanted[numbers]]
    return spans[Tally(paired(*capitalised.T))(paired(*spans.T)) == 0]


def _technical(corpus: Corpus, places: np.ndarray, encoder: Encoder | None) -> np.ndarray:
    """Whether each word is rare in general writing, as `renal` is and `severe` is not."""
    numbers, firsts, _ = numbered(mixed(corpus.tokens["word"][places]))
    words = corpus.written(np.stack([places[firsts]] * 2, axis=1))
    rare = encoder.rarity(words) > _RARE if encoder else np.zeros(len(words), bool)
    return (rare & np.array([not word.endswith(("ed", "ly", "ing")) for word in words], bool))[numbers]


def _grown(
    corpus: Corpus, names: np.ndarray, kinds: np.ndarray, taken: np.ndarray, encoder: Encoder | None
) -> np.ndarray:
    """The first token of each name, once it has taken in the technical or habitual words before it."""
    tokens, first = corpus.tokens, names[:, 0].copy()
    words, content = tokens["word"], _content(tokens)
    near = np.flatnonzero(Tally(words[names[:, 0] - 1])(words))
    counts = Tally(words[near])
    alone = np.full(len(tokens), -1)
    alone[names[names[:, 0] == names[:, 1], 0]] = kinds[names[:, 0] == names[:, 1]]
    for _ in range(2):
        before = first - 1
        pairs = paired(words[before], words[first])
        together = Tally(pairs)(pairs)
        habit = together / counts(words[before]).clip(together) + together / Tally(words[first])(words[first])
        fits = content[before] & (words[before - 1] != _HYPHEN) & (tokens["flags"][first] & scan.SENTENCE == 0)
        fits &= (before > 0) & (~taken[before] | (alone[before] == kinds))
        first -= fits & (_technical(corpus, before, encoder) | ((habit >= _HABIT) & (together >= 3)))
    return first


def _without_overlaps(spans: np.ndarray, ranks: np.ndarray, size: int) -> np.ndarray:
    """Take the spans from the highest rank down, leaving out any that overlaps one already taken."""
    taken, chosen = np.zeros(size, bool), []
    order = np.argsort(-ranks, kind="stable")
    for at, (first, last) in zip(order.tolist(), spans[order].tolist(), strict=True):
        if not taken[first : last + 1].any():
            taken[first : last + 1] = True
            chosen.append(at)
    return np.array(chosen, np.int64)


def settle(
    corpus: Corpus, mentions: Mentions, labels: np.ndarray, encoder: Encoder | None
) -> tuple[np.ndarray, np.ndarray]:
    """Choose mentions that do not overlap, in order, and give their spans."""
    spans, size = mentions.spans.copy(), len(corpus.tokens)
    if not mentions.term.any():
        return np.arange(len(mentions)), spans
    first, last = mentions.spans.T
    kinds = np.where(labels[:, :-1].max(axis=1) >= _SURE, labels[:, :-1].argmax(axis=1), -1)
    alone = np.full(size, -1)
    alone[first[first == last]] = kinds[first == last]
    good = kinds >= 0
    long = np.flatnonzero(mentions.term & (last > first))
    for step in range(_MAX_TOKENS - 1):  # `cocaine toxicity` is two names
        other = alone[np.minimum(first[long] + step, last[long])]
        good[long] &= (other < 0) | (other == kinds[long])
    words, together = corpus.tokens["word"], Tally(mentions.keys[long])(mentions.keys[long])
    fixed = (together >= 2) & (together >= _FIXED * Tally(words[covered(spans[long], size)])(words[first[long]]))
    good[long] &= fixed | (
        (alone[last[long]] < 0) & (labels[long].max(axis=1) > _VERY_SURE) & _technical(corpus, first[long], encoder)
    )
    cuts = np.append(
        False, covered(spans[~mentions.term & (last > first)] - [0, 1], size)
    )  # a capitalised name or seed
    good &= ~cuts[first] & ~cuts[last + 1]

    able = np.flatnonzero(good | ~mentions.term | (first == last))
    ranks = np.where(good | ~mentions.term, last - first, -1.0)
    chosen = able[_without_overlaps(spans[able], ranks[able], size)]
    lower = chosen[(kinds[chosen] >= 0) & (corpus.tokens["case"][first[chosen]] == scan.LOWER)]
    spans[lower, 0] = _grown(
        corpus, spans[lower], kinds[lower], covered(spans[chosen[ranks[chosen] >= 0]], size), encoder
    )
    ranks[lower] = spans[lower, 1] - spans[lower, 0]
    chosen = chosen[_without_overlaps(spans[chosen], ranks[chosen], size)]
    chosen = chosen[spans[chosen, 0].argsort()]
    return chosen, spans[chosen]
