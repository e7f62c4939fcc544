"""Type names with the encoder, from what it says of the seeds."""

from pathlib import Path

import numpy as np
from scipy import sparse

from webner.encoder import files, judge, memory, model
from webner.learn import questions, softmax
from webner.learn.claims import claims
from webner.learn.corpus import Corpus
from webner.learn.examples import Row
from webner.learn.mentions import Mentions, mean_by
from webner.learn.run import Run
from webner.learn.tally import Tally, distinct, mixed, numbered, paired
from webner.seeds import Seeds
from webner.text import describe, scan

_PENALTY, _BAR = 1e-3, 0.35
_WORD_DIMENSIONS, _WORD_PENALTY = 256, 3e-5
_WORD_TEMPLATES = "inside", "word[last]"


def choose_encoder(encoder: bool | str | Path, seeds: Seeds, cache: Path) -> str | None:
    """The encoder's name or folder. It is fetched now, so that a failure comes before any crawling."""
    if encoder is False:
        return None
    source = files.ENGLISH if encoder is True else str(Path(encoder).resolve())
    files.prepare(source, cache)
    return source


class Teacher:
    def __init__(self, run: Run, corpus: Corpus, mentions: Mentions, source: str, budget: int) -> None:
        self.seeds, self.mentions, self.source, self.budget = run.seeds, mentions, source, budget
        self.encoder = model.load(files.prepare(source, run.cache))
        self.asked = questions.choose(corpus, mentions, budget)
        states = memory.states(source, run.cache, questions.prompts(corpus, mentions, self.asked), run.pool)
        self.centre = states.mean(axis=0, dtype=np.float32)
        self.vectors = judge.vectors(self.encoder, states, corpus.written(mentions.spans[self.asked]), self.centre)
        self.kinds = judge.categories(self.encoder, states)

    def judge(self, seed: np.ndarray) -> judge.Judge:
        """Fit to the seeds: each type counts equally, and so does each of its seeds."""
        given = np.flatnonzero(seed[self.asked, :-1].any(axis=1))
        names, targets = self.mentions.names[self.asked[given]], seed[self.asked[given], :-1].astype(np.float32)
        targets /= np.bincount(names)[names, None]
        targets /= targets.sum(axis=0) + 1e-9
        shares = claims(self.seeds, targets.T @ self.kinds[given])
        lower = np.array([np.mean([name.islower() for name in names]) for names in self.seeds.names.values()])
        return judge.Judge(
            self.centre,
            softmax.fit(self.vectors[given], targets, _PENALTY),
            shares,
            _BAR * np.median((self.kinds[given] @ shares).sum(axis=1), keepdims=True),
            np.minimum(5 * lower, 1).astype(np.float32),
        )

    def label(self, seed: np.ndarray) -> np.ndarray:
        """Each mention's probabilities, given which mentions are seeds of which types; zeros if it has none."""
        mentions = self.mentions
        answers = np.zeros(seed.shape, np.float32)
        answers[self.asked] = self.judge(seed).probabilities(self.vectors, self.kinds, np.zeros(len(self.asked), bool))
        labels = mean_by(mentions.names, answers) + mean_by(numbered(paired(mentions.pages, mentions.keys))[0], answers)
        # A short form takes its full name's type, unless the encoder has been asked about it several times.
        own = np.minimum(np.bincount(mentions.names[self.asked], minlength=len(mentions))[mentions.names] / 3, 1) ** 2
        short = mentions.keys[mentions.heads] != mentions.keys
        labels[short] = labels[mentions.heads[short]] + 1.5 * own[short, None] * labels[short]
        return labels / (labels.sum(axis=1, keepdims=True) + 1e-20)

    def word_rows(self, corpus: Corpus, labels: np.ndarray) -> list[Row]:
        """Weights for single words, met in names or not, from a linear map of the encoder's word vectors."""
        spans = self.mentions.spans[self.asked]
        sizes = spans[:, 1] - spans[:, 0] + 1
        places = np.repeat(spans[:, 0] - np.append(0, sizes.cumsum()[:-1]), sizes) + np.arange(sizes.sum())
        numbers, firsts, _ = numbered(mixed(corpus.tokens["word"][places]))
        met = [corpus.reading.text.folded(at, at) for at in places[firsts].tolist()]
        capitalised = np.isin(corpus.usages, (describe.PROPER, describe.CAPITAL, describe.MIXED))
        pieces = sorted(word for word in self.encoder.tokenizer.get_vocab() if word.isalpha() and word.islower())
        words = list(dict.fromkeys([*met, *pieces, *(corpus.counts.words[at] for at in np.flatnonzero(capitalised))]))

        table = self.encoder.vectors
        axes = np.linalg.eigh(table.T @ table)[1][:, -_WORD_DIMENSIONS:]
        vectors = self.encoder.pieces(words) @ (table @ axes)
        inside = sparse.csr_array(
            (np.ones(len(places), np.float32), numbers, np.append(0, sizes.cumsum())), (len(spans), len(words))
        )
        examples = np.hstack([inside @ vectors, vectors[numbers[sizes.cumsum() - 1]]])
        weights = softmax.fit(examples, labels[self.asked], _WORD_PENALTY)[:-1].reshape(2, vectors.shape[1], -1)
        numeric = [word[0].isdigit() for word in words]
        return [
            (template, word, *row)
            for template, part in zip(_WORD_TEMPLATES, weights, strict=True)
            for word, skip, row in zip(
                words, numeric, (_WORD_SAY * vectors @ part).astype(np.float64).round(2).tolist(), strict=True
            )
            if not skip and max(row) - min(row) > 0.3
        ]

    def stored(self, labels: np.ndarray) -> tuple[str, dict[str, np.ndarray]]:
        """The encoder's name, and what `--accurate` needs to read its answers."""
        return self.source, self.judge(self.mentions.seed)._asdict()


_WORD_SAY = 0.7
