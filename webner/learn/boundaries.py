"""Boundary weights: those of the paper's rule, and those fitted to spans as a conditional random field."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from webner.learn import examples
from webner.learn.examples import Row
from webner.learn.runs import PROPER_USAGES, covered
from webner.tag import detect, known
from webner.tag.analysis import Reading
from webner.tag.detect import BASE, CANDIDATE, MIDDLE, OUTSIDE, marginals
from webner.text import describe, features, scan
from webner.text.jit import kernel

MAX_ROWS = 120_000
_EPOCHS, _RATE = 3, 0.25
_VISITS = 400_000  # tokens; a small corpus is passed over until so many have been seen
_BY_PLACE = {("before", "^Aa/unseen"): (-14, 0, 0, -8), ("alone", "^Aa/unseen"): (0, 0, 0, 6)}  # Ask Ann Lee


def by_capitals(openers: bool = True) -> list[Row]:
    """A name is a run of capitalised words, less dates, titles and the common words that open sentences.

    Unless `openers` is set, an unseen word that opens a sentence is no name by itself.
    """
    rows: list[Row] = [("kind[0]", link, -2, -0.5, -2, -2, 0) for link in ("-", "&", "DOT", "a/particle")]
    for opening in ("", "^"):
        for shape in scan.SHAPES[scan.INNER :]:
            for code, usage in enumerate(describe.USAGES):
                common = code in (describe.COMMON, describe.PLAIN, describe.FUNCTION, describe.PARTICLE)
                scores = 4, 5, 4, 2
                if code == describe.DATE or (opening and common):
                    scores = -5, -5, -5, -5
                elif opening and code == describe.UNSEEN and not openers:
                    scores = 4, 5, 4, -4
                elif code == describe.RANK:
                    scores = -6, -6, 0, -3
                elif code == describe.FUNCTION or shape == "I":
                    scores = 0, 5, 2, -3 if shape != "A" else 2
                rows.append(("kind[0]", f"{opening}{shape}/{usage}", *scores, 0))
    rows = [(template, value, *(score - BASE for score in scores[:4]), 0) for template, value, *scores in rows]
    by_place = [
        ("known[0] kind[0]", f"{match} {kind}", *_BY_PLACE.get((match, kind), (0, 0, 0, 0)), -BASE)
        for _, kind, *_ in rows
        for match in features.MATCH_NAMES
    ]
    lower_case = [  # a known name needs no capital
        ("known[0] kind[0]", f"{match} a/{usage}", *((2 - BASE) * (match == role) for role in detect.ROLES), -BASE)
        for match, usage in product(detect.ROLES, ("unseen", "lower", "common"))
    ]
    propers = [f"Aa/{describe.USAGES[code]}" for code in PROPER_USAGES[:-1]]
    described = product(("Aa/common", "Aa/lower", *["^Aa/unseen"] * (not openers)), propers, propers)  # Analyst Ann Lee
    titles = [("kind[0] kind[+1] kind[+2]", " ".join(kinds), -9, -9, -9, -9, 0) for kinds in described]
    return [*rows, *by_place, *lower_case, *titles]


def roles_of(spans: np.ndarray, size: int) -> np.ndarray:
    roles = np.where(covered(spans, size), MIDDLE, OUTSIDE).astype(np.uint8)
    roles[spans[:, 0]], roles[spans[:, 1]] = detect.FIRST, detect.LAST
    roles[spans[spans[:, 0] == spans[:, 1], 0]] = detect.ALONE
    return roles


@kernel
def _fit_gate(rows: np.ndarray, inside: np.ndarray, weights: np.ndarray, epochs: int, margin: float) -> np.ndarray:
    """Logistic regression on whether a token is in a name. Return each token's score."""
    squares, scores = np.ones(len(weights), np.float32), np.empty(len(rows), np.float32)
    for _ in range(epochs):
        for at in range(len(rows)):
            scores[at] = BASE - margin * inside[at]
            for row in rows[at]:
                scores[at] += weights[row]
            error = inside[at] - 1 / (1 + np.exp(-scores[at]))
            if abs(error) > 0.004:
                for row in rows[at]:
                    squares[row] += error * error
                    weights[row] += 1.5 * error / np.sqrt(squares[row])
    return scores


@kernel
def _fit_roles(
    rows: np.ndarray, roles: np.ndarray, stretches: np.ndarray, weights: np.ndarray, order: np.ndarray, margin: float
) -> None:
    """AdaGrad on each stretch of candidates in turn."""
    longest = (stretches[1:] - stretches[:-1]).max()
    scores, chances = np.zeros((longest, 5), np.float32), np.empty((longest, 5), np.float32)
    forward, squares = np.empty((longest, 2)), np.full(len(weights), 0.1, np.float32)
    for stretch in order:
        low, size = stretches[stretch], stretches[stretch + 1] - stretches[stretch]
        for at in range(size):
            for role in range(4):
                scores[at, role] = BASE - margin * (roles[low + at] != OUTSIDE)
            for row in rows[low + at]:
                for role in range(4):
                    scores[at, role] += weights[row, role]
        marginals(scores, 0, size, chances, forward)
        for at in range(size):
            chances[at, roles[low + at]] -= 1
            error = chances[at, roles[low + at]]
            if error < -0.01:
                for row in rows[low + at]:
                    squares[row] += error * error
                    for role in range(4):
                        weights[row, role] -= _RATE * chances[at, role] / np.sqrt(squares[row])


def fit(
    reading: Reading,
    spans: np.ndarray,
    among: np.ndarray,
    names: known.Names | None,
    start: Sequence[Row],
    *,
    margin: float = 0.0,
    visits: int = _VISITS,
) -> list[Row]:
    """Weights that find these spans among the tokens at the given places, which make whole lines, in order.

    The known names are marked in `reading`, but for a third of the sentences, so that unknown ones are found too.
    Without `names`, its marks stay as they are. Each token of a span has to beat being outside by `margin`.
    """
    tokens = reading.text.tokens
    roles = roles_of(spans, len(tokens))
    epochs = int(np.clip(visits // max(len(among), 1), _EPOCHS, 10 * _EPOCHS))
    if names is not None:
        known.match(tokens, reading.atoms, names)
        reading.atoms[(tokens["flags"] & scan.SENTENCE > 0).cumsum() % 3 == 0, describe.KNOWN] = describe.NO_MATCH

    gates = examples.of_tokens(reading, among, features.GATES)
    gate_weights = gates.start_from(start, 5)[0][:, CANDIDATE].copy()
    inside = roles[among] != OUTSIDE
    scores = _fit_gate(gates.rows.reshape(-1, features.GATES), inside, gate_weights, epochs, margin)
    places = among[inside | (scores >= detect.PRUNED_BELOW)]
    if not len(places):
        return list(start)

    found = examples.of_tokens(reading, places, features.FIRST_TYPE)
    weights, unmet = found.start_from(start, 5)
    begins = np.append(True, np.diff(places) > 1) | (tokens["flags"][places] & scan.LINE > 0)
    stretches = np.append(np.flatnonzero(begins), len(places))
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(stretches) - 1) for _ in range(epochs)])
    _fit_roles(found.rows.reshape(-1, features.FIRST_TYPE), roles[places], stretches, weights, order, margin)

    rows = {
        row[:2]: (*row[2:6], 0.0) for row in found.readable(reading, weights, found.strongest(weights[:, :4], MAX_ROWS))
    }
    rows |= {row[:2]: row[2:] for row in unmet}
    for row in gates.readable(reading, gate_weights[:, None], gates.strongest(gate_weights[:, None], MAX_ROWS // 2)):
        rows[row[:2]] = (*rows.get(row[:2], (0.0,) * 4)[:4], row[2])
    return [(*feature, *values) for feature, values in rows.items()]
