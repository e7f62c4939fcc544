"""Entities in spaCy's terms: a pipeline component, and training data."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span
from spacy.util import filter_spans, get_words_and_spaces, minibatch
from spacy.vocab import Vocab

import webner

if TYPE_CHECKING:
    from webner.tag.tagger import Tagger

_FILE = "kb.db"
Span.set_extension("webner_score", default=None, force=True)


def _spans(doc: Doc, entities: list[webner.Entity]) -> Iterator[tuple[Span, float]]:
    """An entity that cuts one of the document's tokens takes the whole token."""
    for entity in entities:
        if (span := doc.char_span(entity.start, entity.end, entity.type, alignment_mode="expand")) is not None:
            yield span, entity.score


def _parts_of_speech(doc: Doc) -> Iterator[tuple[int, int, str]]:
    """Each token's fine and coarse tags, for rules that test them."""
    return ((token.idx, token.idx + len(token), f"{token.tag_} {token.pos_}".strip()) for token in doc)


def docbin(tagged: Iterable[tuple[str, list[webner.Entity]]]) -> bytes:
    """Documents in webner's own tokens, so that no span moves. spaCy aligns them with its own when it trains."""
    from webner.text import tokens

    vocab, docs = Vocab(), DocBin(attrs=["ENT_IOB", "ENT_TYPE"])
    for text, entities in tagged:
        edges = sorted({0, len(text)}.union(*tokens(text)))
        words = [word for start, end in zip(edges, edges[1:], strict=False) for word in text[start:end].split()]
        doc = Doc(vocab, *get_words_and_spaces(words, text))
        doc.ents = filter_spans(span for span, _ in _spans(doc, entities))
        docs.add(doc)
    return docs.to_bytes()


class Component:
    """Adds webner's entities to `doc.ents`. Those already there stay, unless `overwrite` is set and they overlap."""

    def __init__(self, kb: str, overwrite: bool, options: dict[str, Any]) -> None:
        self.kb, self.overwrite, self.options = Path(kb).absolute(), overwrite, options

    @cached_property
    def tagger(self) -> "Tagger":
        """Loaded at first use, since a saved pipeline names its own copy only after the component is made."""
        return webner.load(self.kb, **self.options)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagger.types if self.kb.exists() else ()  # spaCy asks before `from_disk`

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self.tagger.tag(doc.text, pos=_parts_of_speech(doc)))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        if self.tagger.uses_pos:
            yield from map(self, docs)
            return
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotated, batch, self.tagger.tag_many(doc.text for doc in batch))

    def _annotated(self, doc: Doc, entities: list[webner.Entity]) -> Doc:
        taken = set() if self.overwrite else {token.i for span in doc.ents for token in span}
        spans = []
        for span, score in _spans(doc, entities):
            if taken.isdisjoint(places := range(span.start, span.end)):
                taken.update(places)
                span._.webner_score = score
                spans.append(span)
        others = [span for span in doc.ents if not self.overwrite or taken.isdisjoint(range(span.start, span.end))]
        doc.set_ents([*others, *spans], default="missing" if self.overwrite else "unmodified")
        return doc

    def to_disk(self, path: Path, **_: object) -> None:
        """A saved pipeline holds a slim copy, so it works on any machine."""
        path.mkdir(exist_ok=True)
        if self.kb != (path / _FILE).absolute():
            webner.KnowledgeBase(self.kb).export("slim", path / _FILE)

    def from_disk(self, path: Path, **_: object) -> "Component":
        self.kb = (path / _FILE).absolute()
        vars(self).pop("tagger", None)
        return self


@Language.factory("webner", assigns=["doc.ents"], default_config={"overwrite": False, "options": {}})
def component(nlp: Language, name: str, kb: str, overwrite: bool, options: dict[str, Any]) -> Component:
    """`options` are those of `webner.load`."""
    return Component(kb, overwrite, options)
