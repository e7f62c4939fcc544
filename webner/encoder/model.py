"""Ask the encoder what kind of thing a name is."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path

import ctranslate2
import loky
import numpy as np
from scipy import sparse, special
from tokenizers import Tokenizer

_CONTEXT_WORDS, _CONTEXT_CHARACTERS, _NAME_CHARACTERS = 5, 60, 100
_BATCH = 32


def prompt(text: str, start: int, end: int, low: int = 0, high: int | None = None) -> str:
    """A name among its neighbours, with two masks where the plural of its kind would stand."""
    before = text[max(low, start - _CONTEXT_CHARACTERS) : start].rpartition("\n")[2]
    after = text[end : min(end + _CONTEXT_CHARACTERS, high or len(text))].partition("\n")[0]
    name, left, right = (
        " ".join(words).replace("[MASK]", "mask").encode(errors="replace").decode()
        for words in (
            text[start:end][:_NAME_CHARACTERS].split(),
            before.split()[-_CONTEXT_WORDS:],
            after.split()[:_CONTEXT_WORDS],
        )
    )
    return f"{left} {name} and other [MASK] {right} . many [MASK] such as {name} ."


def bare_prompt(name: str) -> str:
    """A name alone, for the slow multilingual encoder. It answers in English whatever the name's language."""
    return (
        " ".join(name[:_NAME_CHARACTERS].replace("[MASK]", "mask").split()).encode(errors="replace").decode()
        + " and other [MASK] ."
    )


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.head = {name: array.astype(np.float32) for name, array in np.load(folder / "head.npz").items()}
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1, inter_threads=_cores())

    def states(self, prompts: Sequence[str]) -> np.ndarray:
        """Each prompt's state at its masks, as the prediction layer sees it."""
        head, mask = self.head, self.tokenizer.token_to_id("[MASK]")
        pieces = [encoding.ids for encoding in self.tokenizer.encode_batch(list(prompts))]
        batches = []  # each of one length: padding would make a state depend on its batch
        for _, same in groupby(sorted(range(len(pieces)), key=lambda at: len(pieces[at])), lambda at: len(pieces[at])):
            rows = list(same)
            batches += [rows[at : at + _BATCH] for at in range(0, len(rows), _BATCH)]

        def run(rows: list[int]) -> np.ndarray:
            ids = [pieces[row] for row in rows]
            hidden = np.asarray(self._model.forward_batch(ids).last_hidden_state)
            return hidden[np.array(ids) == mask].reshape(len(rows), -1, hidden.shape[2])  # one mask or two

        hidden = np.empty((len(prompts), 2, len(head["scale"])), np.float32)
        with ThreadPoolExecutor(_cores()) as threads:
            for rows, found in zip(batches, threads.map(run, batches), strict=True):
                hidden[rows] = found
        states = hidden @ head["transform"].T + head["transform_bias"]
        states *= special.ndtr(states)
        states -= states.mean(axis=2, keepdims=True)
        states = states / (states.std(axis=2, keepdims=True) + 1e-12) * head["scale"] + head["shift"]
        return states.mean(axis=1).astype(np.float16)

    def pieces(self, texts: Sequence[str]) -> sparse.csr_array:
        """A row per text that averages over its word pieces."""
        found = [encoding.ids for encoding in self.tokenizer.encode_batch(list(texts), add_special_tokens=False)]
        sizes = np.array([len(ids) for ids in found], np.int64)
        shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
        columns = np.array([piece for ids in found for piece in ids], np.int64)
        return sparse.csr_array((shares, columns, np.append(0, sizes.cumsum())), (len(found), len(self.vectors)))

    def rarity(self, words: Sequence[str]) -> np.ndarray:
        """Each word's place in the vocabulary, which lists common words first: 0 to 1, or more if it is not there."""
        return np.array(
            [sum(encoding.ids) for encoding in self.tokenizer.encode_batch(list(words), add_special_tokens=False)]
        ) / len(self.vectors)

    @cached_property
    def vectors(self) -> np.ndarray:
        """A centred unit vector for each word piece."""
        return unit(self.head["vectors"] - self.head["vectors"].mean(axis=0))

    def logits(self, states: np.ndarray, words: Sequence[str]) -> np.ndarray:
        """How well each word fills the masks: not at all, unless it is a single piece."""
        ids = np.array([self.tokenizer.token_to_id(word) or 0 for word in words])
        found = states.astype(np.float32) @ self.head["vectors"][ids].T + self.head["vector_bias"][ids]
        return found - np.float32(1e4) * (ids == 0)


def _cores() -> int:
    return min(loky.cpu_count(), 16)


@cache
def load(folder: Path) -> Encoder:
    return Encoder(folder)
