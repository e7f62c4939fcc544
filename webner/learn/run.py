"""One training run's seeds and supply of pages."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from webner.collect.collector import Collector
from webner.collect.page import Page, Query
from webner.errors import TrainingError
from webner.learn.corpus import Corpus, Pages, name_list
from webner.learn.mentions import keys_of
from webner.learn.tally import chance
from webner.seeds import Seeds

SEARCHED_SEEDS = 50  # per type; a longer list is sampled
LISTED_SEEDS = 2_000  # per type, that teach even if no page has them
_PAGES_PER_SEED, _SEED_PAGES = 20, 2_400
# Training holds at most about this much text in memory: found by the seeds, sampled, and found in each later round.
_SEED_CHARACTERS, _SAMPLE_CHARACTERS, _ROUND_CHARACTERS = 16_000_000, 26_000_000, 5_000_000
_COUNTED_WORDS = 14_000_000  # of a corpus, streamed through for their case signatures


def sample(names: Sequence[str], size: int) -> list[str]:
    """So many names, whatever their order."""
    return [names[at] for at in np.sort(np.argsort(chance(keys_of(names)), kind="stable")[:size])]


class Run:
    def __init__(
        self, seeds: Seeds, rejected: Sequence[str], collector: Collector, pool: Executor, cache: Path
    ) -> None:
        """`seeds` includes the names that the user has corrected, and `rejected` lists those ruled out."""
        self.seeds, self.rejected, self.collector, self.pool, self.cache = seeds, rejected, collector, pool, cache
        self.listed = [name for names in (*seeds.names.values(), rejected) for name in sample(names, LISTED_SEEDS)]
        self.searched = {kind: sample(names, SEARCHED_SEEDS) for kind, names in seeds.names.items()}
        self.private: set[str] = set()  # seeds that no remote provider may see
        self._known = name_list([name for names in (*seeds.names.values(), rejected) for name in names], "seed")
        self._pages = self._earlier = Pages(pool)

    def share_only(self, given: Seeds) -> None:
        """Let a remote provider see only the seeds that the user wrote: a corrected name may come from a corpus."""
        public = {name for names in given.names.values() for name in names}
        for kind, names in self.seeds.names.items():
            self.private.update(set(names) - public)
            written = sample([name for name in names if name in public], SEARCHED_SEEDS)
            self.searched[kind] = [*dict.fromkeys(written + self.searched[kind])]

    def bring(self, pages: Sequence[Page]) -> None:
        """Put these pages, whole, before any that are found."""
        self._pages.add(pages, searched=True, characters=sum(len(page.text) for page in pages) + 1)

    def first_pages(self) -> Corpus:
        """Search for the seeds, a name of each type in turn, and add a sample of any corpus."""
        limit = int(np.clip(_SEED_PAGES // sum(map(len, self.searched.values())), 5, _PAGES_PER_SEED))
        turns = sorted((turn, kind, name) for kind, names in self.searched.items() for turn, name in enumerate(names))
        queries = [Query(name, self.seeds.descriptions[kind], limit, name in self.private) for _, kind, name in turns]
        self._pages.add(self.collector.search(queries), searched=True, characters=_SEED_CHARACTERS)
        self._pages.add(self.collector.sample(_COUNTED_WORDS), searched=False, characters=_SAMPLE_CHARACTERS)
        corpus = self._pages.read(self._known, self.listed)
        if not (corpus.reading.claims[:, 0] < corpus.end).any():
            names = ", ".join(query.phrase for query in queries[:8]) + (", …" if len(queries) > 8 else "")
            notes = "".join(f" {note}" for note in self.collector.report.notes)
            raise TrainingError(
                f"No seed was found in any page ({len(corpus.pages)} read): {names}.{notes} "
                "Check their spelling, choose better-known names, or give a source that mentions them."
            )
        return corpus

    def search(self, queries: Sequence[Query]) -> int:
        """Search for more names, and return the number of new pages."""
        self._earlier = self._pages.copy()
        return self._pages.add(self.collector.search(queries), searched=True, characters=_ROUND_CHARACTERS)

    def take_back(self) -> None:
        """Forget the pages of the last `search`."""
        self._pages = self._earlier

    def read(self) -> Corpus:
        return self._pages.read(self._known, self.listed)
