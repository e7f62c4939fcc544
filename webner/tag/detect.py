"""Choose the best non-overlapping spans.

A span scores the sum of its tokens' scores for their roles in it, and a token outside any span scores 0. With span
scores of that form, the semi-Markov search needs only two states: inside an unfinished span, or not.
"""

from typing import NamedTuple

import numpy as np

from webner.tag.known import FIXED, SEED
from webner.text.features import FIRST_TYPE, GATES, key, window
from webner.text.hashing import find
from webner.text.jit import kernel, step
from webner.text.scan import LINE

ROLES = ("first", "middle", "last", "alone")
FIRST, MIDDLE, LAST, ALONE, OUTSIDE = range(5)
CANDIDATE = 4  # the column of weights that prunes; in scores, that column is OUTSIDE
BASE = -6.0  # where every score but OUTSIDE starts, so that a token with no weights is pruned
PRUNED_BELOW = -5.0
NEVER = -1e4
SEED_BONUS = 2.0  # at each end of a seed: what a longer name has to outweigh
MAX_TOKENS = 40  # of a span that is no known name


class Weights(NamedTuple):
    slots: np.ndarray
    rows: np.ndarray


@kernel
def score_roles(tokens: np.ndarray, atoms: np.ndarray, claims: np.ndarray, weights: Weights) -> np.ndarray:
    """Each token's score for each role. Pruned tokens can only be outside."""
    slots, rows = weights
    scores = np.zeros((len(tokens), 5), np.float32)
    for claim in range(len(claims)):
        scores[claims[claim, 0] : claims[claim, 1] + 1, CANDIDATE] = -NEVER
    for at in range(len(tokens)):
        low, high = window(tokens, at, at, 2)
        # Five scalars stay in registers, where a row of `scores` would not.
        first = middle = last = alone = np.float32(BASE)
        candidate = scores[at, CANDIDATE] + np.float32(BASE)
        for template in range(FIRST_TYPE):
            if template == GATES and candidate < PRUNED_BELOW:
                first = middle = last = alone = np.float32(NEVER)
                break
            found = find(slots, key(template, atoms, at, at, low, high))
            if found >= 0:
                row = np.uint64(found)
                first, middle, last = first + rows[row, FIRST], middle + rows[row, MIDDLE], last + rows[row, LAST]
                alone, candidate = alone + rows[row, ALONE], candidate + rows[row, CANDIDATE]
        if tokens[at].flags & LINE:
            middle = last = np.float32(NEVER)
        scores[at, FIRST], scores[at, MIDDLE], scores[at, LAST], scores[at, ALONE] = first, middle, last, alone
        scores[at, OUTSIDE] = 0
    return scores


@step
def role_in(at: int, first: int, last: int) -> int:
    return ALONE if first == last else FIRST if at == first else LAST if at == last else MIDDLE


@kernel
def constrained(scores: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """The scores with whatever contradicts a claim ruled out. A later claim yields to an earlier one it overlaps."""
    bound = scores.copy()
    taken = np.zeros(len(scores), np.bool_)
    for claim in range(len(claims)):
        first, last, level = claims[claim, 0], claims[claim, 1], claims[claim, 2]
        if level < SEED or taken[first : last + 1].any():
            continue
        taken[first : last + 1] = True
        for at in range(first, last + 1):
            exact = role_in(at, first, last)
            for role in range(5):
                starts, ends = role in (FIRST, ALONE), role in (LAST, ALONE)
                if (
                    role == OUTSIDE
                    or (starts and at > first)
                    or (ends and at < last)
                    or (level == FIXED and role != exact)
                ):
                    bound[at, role] = NEVER
                else:
                    bound[at, role] += SEED_BONUS * (int(starts) + int(ends))
    return bound


@step
def marginals(scores: np.ndarray, low: int, high: int, out: np.ndarray, forward: np.ndarray) -> None:
    """Write each role's probability, over all ways to divide the tokens from `low` up to `high` into spans."""
    closed, opened = 1.0, 0.0
    for at in range(low, high):
        top = max(scores[at, 0], scores[at, 1], scores[at, 2], scores[at, 3], scores[at, 4])
        for role in range(5):
            gap = scores[at, role] - top
            out[at, role] = np.exp(max(gap, np.float32(-60))) if gap > NEVER / 2 else 0
        forward[at, 0], forward[at, 1] = closed, opened
        closed, opened = (
            closed * (out[at, OUTSIDE] + out[at, ALONE]) + opened * out[at, LAST],
            closed * out[at, FIRST] + opened * out[at, MIDDLE],
        )
        scale = 1 / (closed + opened + 1e-300)
        closed, opened = closed * scale, opened * scale
    closed, opened = 1.0, 0.0
    for at in range(high - 1, low - 1, -1):
        first, middle, last = out[at, FIRST] * opened, out[at, MIDDLE] * opened, out[at, LAST] * closed
        alone, outside = out[at, ALONE] * closed, out[at, OUTSIDE] * closed
        closed, opened = first + alone + outside, middle + last
        scale = 1 / (forward[at, 0] * closed + forward[at, 1] * opened + 1e-300)
        fresh, going = forward[at, 0] * scale, forward[at, 1] * scale
        out[at, FIRST], out[at, ALONE], out[at, OUTSIDE] = first * fresh, alone * fresh, outside * fresh
        out[at, MIDDLE], out[at, LAST] = middle * going, last * going
        scale = 1 / (closed + opened + 1e-300)
        closed, opened = closed * scale, opened * scale


@step
def span_probability(roles: np.ndarray, first: int, last: int) -> float:
    """From `marginals`: the chance of starting here, times that of each next role given an unfinished span."""
    probability = float(roles[first, role_in(first, first, last)])
    for at in range(first + 1, last + 1):
        probability *= roles[at, role_in(at, first, last)] / (roles[at, MIDDLE] + roles[at, LAST] + 1e-30)
    return probability


@kernel
def likely_spans(roles: np.ndarray, least: float, most: float) -> np.ndarray:
    """From `marginals`: every span, chosen or not, whose probability lies between these two."""
    spans = [(0, 0)]  # an entry from which the compiler takes the type
    for first in range(len(roles)):
        for last in range(first, min(first + MAX_TOKENS, len(roles))):
            if least <= span_probability(roles, first, last) <= most:
                spans.append((first, last))
            if roles[last, FIRST if last == first else MIDDLE] < least:
                break
    return np.array(spans, np.int64)[1:]


@step
def _viterbi(scores: np.ndarray, low: int, high: int, back: np.ndarray, spans: np.ndarray, count: int) -> int:
    closed, opened = 0.0, -np.inf
    for at in range(low, high):
        role, best = OUTSIDE, closed + scores[at, OUTSIDE]
        if closed + scores[at, ALONE] > best:
            role, best = ALONE, closed + scores[at, ALONE]
        if opened + scores[at, LAST] > best:
            role, best = LAST, opened + scores[at, LAST]
        begun, going = closed + scores[at, FIRST], opened + scores[at, MIDDLE]
        back[at, 0], back[at, 1] = role, FIRST if begun >= going else MIDDLE
        closed, opened = best, max(begun, going)
    state = 0
    for at in range(high - 1, low - 1, -1):
        back[at, 0] = back[at, state]
        state = 1 if back[at, 0] in (MIDDLE, LAST) else 0
    first = low
    for at in range(low, high):
        if back[at, 0] in (FIRST, ALONE):
            first = at
        if back[at, 0] in (LAST, ALONE) and (at - first < MAX_TOKENS or scores[at, OUTSIDE] < 0):
            spans[count, 0], spans[count, 1] = first, at
            count += 1
    return count


@kernel
def decode(tokens: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first and last token of the best spans, each span's probability, and each token's `marginals`."""
    spans, back = np.empty((len(scores), 2), np.int64), np.empty((len(scores), 2), np.uint8)
    roles, forward = np.zeros((len(scores), 5), np.float32), np.empty((len(scores), 2))
    count = low = 0
    for at in range(len(scores) + 1):  # each stretch of candidates on one line is a search of its own
        pruned = at == len(scores) or (scores[at, FIRST] == NEVER and scores[at, OUTSIDE] == 0)
        if pruned or tokens[at].flags & LINE:
            if at > low:
                count = _viterbi(scores, low, at, back, spans, count)
                marginals(scores, low, at, roles, forward)
            low = at + pruned
    probabilities = np.empty(count)
    for span in range(count):
        probabilities[span] = span_probability(roles, spans[span, 0], spans[span, 1])
    return spans[:count], probabilities, roles
