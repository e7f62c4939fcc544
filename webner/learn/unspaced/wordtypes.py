"""Type the words of unspaced text. With no capitals to go by, most of the work is telling names from other words."""

import numpy as np
from scipy import sparse, special

from webner.encoder import bare, files, judge, memory, model
from webner.learn import softmax
from webner.learn.claims import claims
from webner.learn.corpus import Corpus
from webner.learn.run import Run
from webner.learn.tally import chance, ranks
from webner.learn.unspaced import segment
from webner.learn.unspaced.vocabulary import Vocabulary, has_dot, reduced

_WIDESPREAD, _TITLES, _SEEDS = 10_000, 4_000, 1_000  # the most words of each sort that the encoder is asked about
_ROUNDS, _FIRST_STEP, _GROWTH = 10, 10, 1.7
_NAME_WEIGHT, _SEED_WEIGHT, _PENALTY = 6, 5, 1e-3
_DOTTED = 0.2  # the share of its mentions beside a dot that makes a word part of a foreign name
_TITLE_PENALTY, _STUDENT_PENALTY, _JUDGE_PENALTY = 1e-4, 3e-6, 2e-5


def _most(worth: np.ndarray, size: int) -> np.ndarray:
    return (ranks(np.zeros(len(worth), int), worth) < size) & (worth > 0)


def _chances(vectors: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    taught = np.flatnonzero(targets.any(axis=1))
    if not len(taught):
        return np.zeros(targets.shape, np.float32)
    return special.softmax(softmax.scores(vectors, softmax.fit(vectors[taught], targets[taught], penalty)), axis=1)


def _grow(vectors: np.ndarray, seed: np.ndarray, hints: np.ndarray, able: np.ndarray) -> np.ndarray:
    """Take all words but the seeds for no names, and move those that look most like names over to their types."""
    classes = np.eye(seed.shape[1], dtype=np.float32)
    labels = np.tile(classes[-1], (len(seed), 1))
    for turn in range(_ROUNDS):
        targets = np.select(
            [part.any(axis=1, keepdims=True) for part in (seed, hints)], [_SEED_WEIGHT * seed, hints], labels
        )
        sizes = targets.sum(axis=0) + 1e-9
        even = sizes[-1] / sizes[:-1]  # names count extra, since many are still among the other words
        targets[:, :-1] *= np.maximum(np.minimum(_NAME_WEIGHT, even / 2), even * 0.3 * 0.6**turn)
        chances = _chances(vectors, targets, _PENALTY) * able
        best = chances.argmax(axis=1)
        sure = (ranks(best, chances.max(axis=1)) < _FIRST_STEP * _GROWTH**turn) | (best == len(classes) - 1)
        labels = classes[best] * sure[:, None]
    return chances


def _sharp(chances: np.ndarray) -> np.ndarray:
    return chances**3 / ((chances**3).sum(axis=1, keepdims=True) + 1e-20)


def _shortened(vectors: np.ndarray, size: int) -> np.ndarray:
    return model.unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -size:])


class WordTeacher:
    """It types the most widespread words and a sample of the titles, and from those every other word."""

    def __init__(
        self,
        run: Run,
        corpus: Corpus,
        text: segment.Characters,
        words: Vocabulary,
        seed: np.ndarray,
        source: str | None,
    ) -> None:
        self.seeds, self.words, self.source, luck = run.seeds, words, source, chance(words.keys)
        self.foreign = has_dot(text, words.spans)
        self.common = _most((words.spread + luck) * (words.spread > 2) * ~words.phrase, _WIDESPREAD)
        self.common |= _most(seed.any(axis=1) * (1 + luck), _SEEDS)
        self.titles = _most(words.titled * (1 - luck), _TITLES)
        self.asked = self.common | self.titles
        among = np.flatnonzero(((words.spread >= 5) & ~words.phrase) | words.titled | self.common)
        self.spelt = reduced(words.spellings, among)
        self.counted = np.hstack(
            [reduced(words.contexts, among), 0.3 * self.spelt, 0.5 * words.burst[:, None]], dtype=np.float32
        )
        self.meant = self.static = np.zeros((len(seed), 0), np.float32)
        if source:
            self._ask(run, source, corpus.written(words.spans))

    def _ask(self, run: Run, source: str, names: list[str]) -> None:
        encoder, asked = model.load(files.prepare(source, run.cache)), [names[at] for at in np.flatnonzero(self.asked)]
        states = memory.states(source, run.cache, [model.bare_prompt(name) for name in asked], run.pool)
        self.centre = states.mean(axis=0, dtype=np.float32)
        self.answers, self.kinds = bare.vectors(encoder, states - self.centre, asked), judge.categories(encoder, states)
        meant = _shortened(model.unit(states - self.centre), 128)
        self.meant = np.zeros((len(names), meant.shape[1]), np.float32)
        self.meant[self.asked] = meant
        pieces = encoder.pieces(names), encoder.pieces([name[-1] for name in names])
        used = np.unique(pieces[0].indices)
        table = _shortened(encoder.vectors[used], 64)
        self.static = np.hstack([model.unit(part[:, used] @ table) for part in pieces])

    def _claimed(self, seed: np.ndarray) -> np.ndarray:
        """Per word, the probability of the encoder's categories that each type claims, and of all others."""
        members, claimed = seed[self.asked, :-1], np.zeros(seed.shape, np.float32)
        profiles = (members / (members.sum(axis=0) + 1e-9)).T @ self.kinds
        claimed[self.asked, :-1] = self.kinds @ claims(self.seeds, profiles)
        claimed[:, -1] = 1 - claimed.sum(axis=1)
        return claimed

    def _by_categories(self, claimed: np.ndarray) -> np.ndarray:
        """Labels for the titles. A title is a name of some sort, so its category is enough."""
        sure = (claimed * (claimed > 0.6))[self.titles]
        return _sharp(
            _chances(np.hstack([self.meant[self.titles], 0.7 * self.spelt[self.titles]]), sure, _TITLE_PENALTY)
        )

    def _by_likeness(self, seed: np.ndarray) -> np.ndarray:
        """Labels for the titles with no encoder, from the seeds and the widespread names. Unclear titles get none."""
        common, seed = self.common, seed.copy()
        hints = np.outer(self.words.generic[common], np.eye(seed.shape[1], dtype=np.float32)[-1])
        grown = _grow(self.counted[common], seed[common], hints, np.ones(1)) > 0.6
        seed[common] |= grown & ~seed[common].any(axis=1, keepdims=True)
        chosen = self.titles | seed[:, :-1].any(axis=1)
        vectors, given = np.hstack([self.spelt[chosen], 0.5 * self.counted[chosen]]), seed[chosen, :-1]
        labels = np.zeros(given.shape, np.float32)
        for turn in range(_ROUNDS):
            targets = np.where(given.any(axis=1, keepdims=True), _SEED_WEIGHT * given, labels)
            chances = _chances(vectors, targets / (targets.sum(axis=0) + 1e-9), _PENALTY)
            best = chances.argmax(axis=1)
            sure = ranks(best, chances.max(axis=1)) < np.minimum(
                _FIRST_STEP * _GROWTH**turn, 0.7 * np.bincount(best)[best]
            )
            labels = np.eye(given.shape[1], dtype=np.float32)[best] * sure[:, None]
        return np.pad(labels[self.titles[chosen]], ((0, 0), (0, 1)))

    def taught(self, seed: np.ndarray) -> np.ndarray:
        """Each word's probabilities, given which words are seeds of which types; zeros if it is left to the student."""
        words, common, classes = self.words, self.common, np.eye(seed.shape[1], dtype=np.float32)
        claimed = self._claimed(seed) if self.source else np.ones(seed.shape)
        labels, hints = np.zeros((2, *seed.shape), np.float32)
        labels[self.titles] = self._by_categories(claimed) if self.source else self._by_likeness(seed)
        hints[self.titles] = labels[self.titles] * (labels[self.titles] > 0.8)
        if labels[self.foreign].any():
            hints[words.dotted > _DOTTED] = classes[labels[self.foreign].sum(axis=0).argmax()]
        # What stands in a work's brackets is no name, unless a type's seeds stand there too.
        bracketed = words.bracketed > 0.5
        works = bracketed & ((bracketed @ seed[:, :-1].astype(int) < 0.3 * seed[:, :-1].sum(axis=0)).all())
        unnamed = works | (words.generic & ~words.titled)
        hints[unnamed] = classes[-1]
        able = (claimed > 0.1) | (classes[-1] > 0) | (hints > 0)
        vectors = np.hstack([self.meant[common], self.counted[common]])
        labels[common] = _sharp(_grow(vectors, seed[common], hints[common], able[common]))
        labels[unnamed] = classes[-1]
        return np.where(seed.any(axis=1, keepdims=True), _sharp(seed.astype(np.float32)), labels)

    def label(self, seed: np.ndarray) -> np.ndarray:
        """The same for every word."""
        labels, dense = self.taught(seed), sparse.csr_array(0.5 * np.hstack([self.counted, self.static]))
        vectors = sparse.hstack([dense, self.words.contexts, self.words.spellings], format="csr")
        return np.where(labels.any(axis=1, keepdims=True), labels, _chances(vectors, labels, _STUDENT_PENALTY))

    def judge(self, labels: np.ndarray) -> bare.BareJudge:
        """What `--accurate` needs. It is asked about spans that already look like names, so other words count less."""
        weights = np.append(np.ones(labels.shape[1] - 1), 0.1)
        return bare.BareJudge(self.centre, softmax.fit(self.answers, labels[self.asked] * weights, _JUDGE_PENALTY))
