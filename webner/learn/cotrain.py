"""Type names with no encoder: their spellings and their contexts teach each other, the surest names first."""

import numpy as np
from scipy import sparse, special

from webner.encoder.model import unit
from webner.learn import examples
from webner.learn.corpus import Corpus
from webner.learn.mentions import Mentions
from webner.learn.tally import chance, distinct, ranks
from webner.text import features

MAX_NAMES, _MENTIONS_PER_NAME = 16_000, 12
_CLUSTERS, _SMALLEST_CLUSTER = 12, 30
_SURE_TERM = 0.95
_FIRST_STEP, _GROWTH = 5.0, 1.5
_IMPORTANCE = {"word[-3]": 0.3, "word[+3]": 0.2, "word[+2]": 0.5, "word[-2]": 0.6, "topic": 0.15, "ngram": 0.12}
_IMPORTANCE |= {"name": 0.0, "word[last]": 1.5, "length": 0.5}
_BY_TEMPLATE = np.array([_IMPORTANCE.get(name, 1.0) for name in features.TEMPLATES], np.float32)


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / np.sqrt(matrix.power(2).sum(axis=1) + 1e-9)).astype(np.float32) @ matrix


class CoTraining:
    encoder = None

    def __init__(self, corpus: Corpus, mentions: Mentions, lower_case: np.ndarray) -> None:
        """`lower_case` says which types take names without a capital."""
        self.mentions, self.lower_case = mentions, lower_case
        owners = mentions.names[mentions.heads]  # a short form's contexts count for its full name
        owners = np.where(mentions.is_seed, mentions.names, owners)
        worth = np.bincount(owners[mentions.kept], minlength=mentions.names.max() + 1) + 0.0
        worth[mentions.names] += chance(mentions.keys) * (worth[mentions.names] > 0) + 1e6 * mentions.is_seed
        self.names = np.sort(np.argsort(-worth)[: min(MAX_NAMES, np.count_nonzero(worth))])
        self.rows = np.full(len(worth), -1)
        self.rows[self.names] = np.arange(len(self.names))
        self.owners = self.rows[owners]

        chosen = np.flatnonzero((self.owners >= 0) & (mentions.kept | mentions.listed))
        chosen = chosen[
            ranks(self.owners[chosen], chance(chosen)) < _MENTIONS_PER_NAME * (1 + 9 * mentions.is_seed[chosen])
        ]
        spelt = distinct(mentions.keys)
        spelt = spelt[self.rows[mentions.names[spelt]] >= 0]
        chosen = chosen[mentions.kept[chosen]]
        self.views = (
            self._view(corpus, chosen, self.owners[chosen], features.AROUND),
            self._view(corpus, spelt, self.rows[mentions.names[spelt]], ~features.AROUND),
        )

    def _view(self, corpus: Corpus, chosen: np.ndarray, rows: np.ndarray, templates: np.ndarray) -> sparse.csr_array:
        """A unit row of weighted features per name."""
        found = examples.of_spans(corpus.reading, self.mentions.spans[chosen], templates)
        ones = np.ones(len(found.rows), np.float32)
        counts = sparse.csr_array((ones, (rows[found.owners], found.rows)), (len(self.names), len(found.keys))).sqrt()
        spread = np.bincount(counts.indices, minlength=len(found.keys))
        rarity = np.log(2 + len(self.names) / np.maximum(spread, 1)) ** 0.5 * _BY_TEMPLATE[found.templates]
        shared = np.flatnonzero((spread > 1) & (rarity > 0))
        return _unit_rows(counts[:, shared] @ sparse.diags_array(rarity[shared].astype(np.float32)))

    def _rivals(self, seeds: np.ndarray) -> np.ndarray:
        """Seeds for kinds of name that the user left out: a column for each cluster of names unlike every type."""
        sizes = np.diff(self.views[0].indptr)
        attested = np.flatnonzero(sizes >= np.quantile(sizes, 0.85))
        contexts, spellings = (view[attested] for view in self.views)
        both = sparse.hstack([contexts, 0.5 * spellings], format="csr")
        clusters = np.arange(len(attested)) % _CLUSTERS
        for _ in range(8):
            likeness = both @ unit(np.eye(_CLUSTERS, dtype=np.float32)[clusters].T @ both).T
            clusters = likeness.argmax(axis=1)
        centres = unit(np.eye(_CLUSTERS, dtype=np.float32)[clusters].T @ contexts)
        mean = unit(contexts.mean(axis=0))
        own = unit(seeds[:, :-1].T.astype(np.float32) @ self.views[0])
        centres, own = (unit(rows - np.outer(rows @ mean, mean)) for rows in (centres, own))
        strange = ((centres @ own.T).max(axis=1) < 0) & (
            np.bincount(clusters, minlength=_CLUSTERS) >= _SMALLEST_CLUSTER
        )
        rivals = np.zeros((len(self.names), _CLUSTERS), bool)
        rivals[attested, clusters] = ranks(clusters, likeness.max(axis=1)) < 10
        return (rivals & ~seeds.any(axis=1, keepdims=True))[:, strange]

    def _votes(self, view: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
        """Each name's score for each type from the features that labelled names have, its own label left out."""
        counts = view.T @ labels
        sizes = counts.sum(axis=0) + 1e-9
        shares = counts * (sizes.sum() / max((sizes > 1e-6).sum(), 1) / sizes) ** 0.7
        odds = np.log((shares + 0.05) / (shares.mean(axis=1, keepdims=True) + 0.05))
        return view @ odds.astype(np.float32) - 1e3 * (sizes < 1e-6)

    def label(self, seed: np.ndarray) -> np.ndarray:
        """Each mention's probabilities, given which mentions are seeds of which types."""
        seeds = np.zeros((len(self.names), seed.shape[1]), bool)
        given = seed.any(axis=1) & (self.owners >= 0)
        seeds[self.owners[given]] = seed[given]
        # Most terms are ordinary words, above all the most frequent.
        terms = np.bincount(self.owners[self.mentions.term & (self.owners >= 0)], minlength=len(seeds)) * ~seeds.any(
            axis=1
        )
        ordinary = (terms > 0) & (terms >= np.quantile(terms[terms > 0], 0.8) if terms.any() else False)
        seeds = np.hstack([seeds, self._rivals(seeds), ordinary[:, None]])
        barred = np.zeros(seeds.shape, np.float32)
        barred[np.ix_(terms > 0, np.flatnonzero(~self.lower_case))] = 1e4
        barred[terms == 0, -1] = 1e4
        fixed = 3 * seeds.astype(np.float32)
        labels, size, turn = fixed, _FIRST_STEP, 0
        while True:
            votes = [self._votes(view, labels) - barred for view in self.views]
            if size > len(self.names):
                break
            scores = votes[turn % 2] + 0.5 * votes[1 - turn % 2]
            best, ordered = scores.argmax(axis=1), np.sort(scores, axis=1)
            margin = ordered[:, -1] - ordered[:, -2]
            sure = (ranks(best, margin) < np.minimum(size, 0.7 * np.bincount(best)[best])) & ~seeds.any(axis=1)
            labels = fixed.copy()
            labels[sure] = np.eye(seeds.shape[1], dtype=np.float32)[best[sure]]
            size, turn = size * _GROWTH, turn + 1
        chances = special.softmax(1.5 * (votes[0] + votes[1]), axis=1)
        chances = np.add.reduceat(chances, np.arange(seed.shape[1]), axis=1)  # the rivals join "not a name"
        unsure = (terms > 0) & (chances[:, :-1].max(axis=1) < _SURE_TERM)
        chances[unsure] = np.eye(seed.shape[1])[-1]
        return np.where(self.owners[:, None] >= 0, chances[self.owners], 0).astype(np.float32)
