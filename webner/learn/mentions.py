"""The spans that training looks at, grouped by name."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy import sparse

from webner.learn.corpus import Corpus
from webner.learn.lines import KEPT, Lines
from webner.learn.tally import Tally, distinct, mixed, numbered, paired
from webner.seeds import Seeds
from webner.tag import document
from webner.text import scan
from webner.text.features import name_keys


@dataclass(frozen=True, slots=True)
class Mentions:
    """One entry per mention in each array. Columns of `seed` are the types, then "not a name"."""

    spans: np.ndarray
    keys: np.ndarray  # the hash of its name
    names: np.ndarray  # the number of its name
    pages: np.ndarray
    heads: np.ndarray  # the mention that first gives its full name on its page
    kept: np.ndarray  # whether its line passed the filters
    listed: np.ndarray  # whether it is an entry of the list of seeds that follows the pages
    term: np.ndarray  # whether it is a candidate that has no capitals to show for it
    seed: np.ndarray  # the types that list it as a seed

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def is_seed(self) -> np.ndarray:
        return self.seed.sum(axis=1) > 0

    def take(self, corpus: Corpus, chosen: np.ndarray, spans: np.ndarray) -> "Mentions":
        """These mentions alone, with the spans that they now have."""
        places = np.full(len(self), -1)
        places[chosen] = np.arange(len(chosen))
        taken = Mentions(*(getattr(self, column.name)[chosen] for column in fields(self)))
        keys = name_keys(corpus.tokens, *np.ascontiguousarray(spans.T))
        return replace(
            taken,
            spans=spans,
            keys=keys,
            names=numbered(mixed(keys))[0],
            seed=taken.seed & (keys == taken.keys)[:, None],
            heads=np.where(places[taken.heads] < 0, places[chosen], places[taken.heads]),
        )

    def spread(self, weights: np.ndarray | None = None) -> np.ndarray:
        """For each mention, the number of pages that give its name, or the sum of their mentions' weights."""
        once = distinct(paired(self.pages, self.keys))
        return np.bincount(self.names[once], None if weights is None else weights[once])[self.names]


def keys_of(names: Sequence[str]) -> np.ndarray:
    text = scan.scan(names)
    return name_keys(text.tokens, text.documents[:-1], text.documents[1:] - 1)


def find_mentions(
    corpus: Corpus,
    spans: np.ndarray,
    lines: Lines,
    seeds: Seeds,
    rejected: Sequence[str],
    terms: np.ndarray | None = None,
) -> Mentions:
    """`spans` are in order and do not overlap; `terms` may overlap anything."""
    text, claims = corpus.reading.text, corpus.reading.claims
    heads = document.groups(text.tokens, text.letters, spans, spans[:, 0].searchsorted(text.documents))
    plain, spans = len(spans), spans if terms is None else np.concatenate([spans, terms])
    order = np.argsort(spans[:, 0], kind="stable")
    spans, heads = spans[order], order.argsort()[np.append(heads, np.arange(plain, len(spans)))[order]]
    keys = name_keys(text.tokens, *np.ascontiguousarray(spans.T))
    claimed = Tally(paired(claims[:, 0], claims[:, 1]))(paired(*spans.T)) > 0
    seed = np.stack(
        [claimed & (Tally(keys_of(names))(keys) > 0) for names in (*seeds.names.values(), rejected)], axis=1
    )
    listed = spans[:, 0] >= corpus.end
    kept = ~listed
    kept[kept] = lines.verdicts[lines.of(spans[kept, 0])] == KEPT
    return Mentions(
        spans, keys, numbered(mixed(keys))[0], corpus.page_of(spans[:, 0]), heads, kept, listed, order >= plain, seed
    )


def mean_by(groups: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each mention, the mean label of the labelled mentions in its group, or zeros."""
    members = sparse.csr_array((np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)))
    totals = members.T @ labels
    return (totals / (totals.sum(axis=1, keepdims=True) + 1e-20))[groups]
