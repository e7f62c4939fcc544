"""Turn a teacher's labels for some mentions into type weights, and labels, for all."""

import numpy as np

from webner.encoder.model import Encoder
from webner.learn import examples, student, tables
from webner.learn.examples import Examples, Row
from webner.learn.mentions import Mentions, mean_by
from webner.learn.tally import chance, paired, ranks
from webner.learn.words import WordMap
from webner.tag import analysis, classify
from webner.tag.analysis import Reading
from webner.tag.detect import Weights
from webner.text import features, hashing

_FIRST_EXAMPLES, _SECOND_EXAMPLES, _WORD_EXAMPLES, _PER_NAME = 120_000, 240_000, 30_000, 30
_SHARPNESS = 2
_NAME_RATES = 1.0 * (np.array(features.TEMPLATES) == "name")
_SECOND_OPINION, _LEAST_ODDS = 0.5, 0.1
_FROM_COUNTS = 0.1  # how much of the weights that the paper's tables give is the starting point


def spread_over_names(mentions: Mentions, labels: np.ndarray, size: int) -> np.ndarray:
    """So many labelled mentions, taken from each name in turn."""
    chosen = np.flatnonzero(labels.any(axis=1) & (mentions.kept | mentions.listed))
    luck = chance(chosen)
    on_page = ranks(paired(mentions.pages[chosen], mentions.keys[chosen]), luck)
    turn = ranks(mentions.names[chosen], luck - on_page)
    return np.sort(chosen[np.argsort(turn + luck)[: min(size, int((turn < _PER_NAME).sum()))]])


def _examples(
    reading: Reading, mentions: Mentions, labels: np.ndarray, size: int
) -> tuple[Examples, np.ndarray, np.ndarray]:
    """Features, targets and names. A name's importance grows with the root of its number of mentions."""
    chosen = spread_over_names(mentions, labels, size)
    names, targets = mentions.names[chosen], labels[chosen] ** _SHARPNESS
    targets /= targets.sum(axis=1, keepdims=True) * np.sqrt(np.bincount(names, None))[names, None]
    sizes = targets.sum(axis=0)[:-1] + 1  # the pages' own mix of types says little of the texts to be tagged
    targets *= (targets @ np.append((sizes.mean() / sizes).clip(0, 20), 1) / targets.sum(axis=1))[:, None]
    return examples.of_spans(reading, mentions.spans[chosen]), targets / targets.sum(axis=1).mean(), names


def _fit(found: Examples, targets: np.ndarray, names: np.ndarray, words: WordMap | None) -> np.ndarray:
    weights = _FROM_COUNTS * tables.weights(found, tables.count(found, targets, names))
    return student.fit(found, targets, weights + words.weights(found) if words else weights)


def _predicted(reading: Reading, mentions: Mentions, found: Examples, weights: np.ndarray) -> np.ndarray:
    """What these weights make of each mention, of the rest of its page and of its name's other mentions."""
    scores = classify.score_types(
        *reading.text[:2], reading.atoms, mentions.spans, Weights(hashing.table(found.keys), weights)
    )
    none = np.empty(0)
    pooled = analysis.Analysis(reading, none, none, mentions.spans, none, {"": scores, "known name": 0 * scores})
    analysis.add_document_evidence(pooled)
    labels = classify.softmax(pooled.scores)
    return (labels + mean_by(mentions.names, labels)) / 2


def distil(
    reading: Reading, mentions: Mentions, labels: np.ndarray, encoder: Encoder | None
) -> tuple[list[Row], np.ndarray]:
    """Fit to each half of the taught names and judge the other half, and the untaught; then fit to all.

    So spelling and context get a say on each label that does not merely repeat it.
    """
    taught, half = labels.sum(axis=1) > 0, chance(mentions.keys[mentions.heads]) < 0.5
    words = WordMap(encoder, reading, *_examples(reading, mentions, labels, _WORD_EXAMPLES)[:2]) if encoder else None
    predicted = np.zeros_like(labels)
    for own in half, ~half:
        found, targets, names = _examples(
            reading, mentions, labels * (own | mentions.is_seed)[:, None], _FIRST_EXAMPLES // 2
        )
        share = np.where(taught, ~own, 0.5).astype(np.float32)
        predicted += share[:, None] * _predicted(reading, mentions, found, _fit(found, targets, names, words))
    labels = np.where(
        taught[:, None], labels * (predicted / predicted.mean(axis=0) + _LEAST_ODDS) ** _SECOND_OPINION, predicted
    )
    labels /= labels.sum(axis=1, keepdims=True)
    found, targets, names = _examples(reading, mentions, labels, _SECOND_EXAMPLES)
    weights = _fit(found, targets, names, words)
    student.fit(found, targets, weights, epochs=1, rates=_NAME_RATES, shares=(1, 0, 0, 0))  # each name keeps its label
    rows = found.readable(reading, weights, found.strongest(weights, student.MAX_ROWS))
    return rows + (words.unmet(found) if words else []), labels
