"""Give the mentions of one entity in a document the same canonical name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from webner.rules.kinds import family
from webner.tag.entity import Entity
from webner.text import fold

Words = tuple[str, ...]
Name = tuple[str, Words]  # a type and words; an acronym has no type, since three letters say little about theirs
_MALE, _FEMALE = "mr sir lord", "mrs ms miss dame lady"
_TITLES = frozenset(f"{_MALE} {_FEMALE} dr prof professor president senator sen gov gen rev".split())
_TITLED = re.compile(rf"(?i)\b(?:({'|'.join(_MALE.split())})|{'|'.join(_FEMALE.split())}) ?\.? \Z")
_LEGAL_FORMS = "inc incorporated corp corporation co company ltd limited llc llp plc gmbh ag sa nv group"
_LEGAL = frozenset(_LEGAL_FORMS.split())
_TRADE_WORDS = (
    "air airlines airways bank capital communications computer electric electronics energy entertainment fc holdings "
    "industries insurance international media motor motors networks pharmaceuticals pictures records services shipping "
    "software studios systems technologies"
)
_TRADES = frozenset(_TRADE_WORDS.split())
_LONGEST_PERSON = 6  # words
_SMALL = frozenset(["of", "the", "and", "for", "de", "du", "la", "on", "in"])


@lru_cache(maxsize=1 << 14)
def _name(kind: str, text: str) -> Name:
    """What is left without punctuation, a leading article or title, or a trailing legal form."""
    words = re.findall(r"[\w+#]+", fold(text).replace(".", "").replace("&", "and"))
    if len(words) > 1 and all(len(word) == 1 and word.isascii() for word in words) and text.isupper():
        words = ["".join(words)]  # I. B. M.
    leading = _TITLES if family(kind) == "PER" else ("the",)
    while len(words) > 1 and words[0] in leading:
        del words[0]
    while len(words) > 1 and words[-1] in _LEGAL and family(kind) not in ("PER", "LOC"):
        del words[-1]
    acronym = len(words) == 1 and len(words[0]) > 1 and text.isupper()
    return "" if acronym and len(words[0]) <= 5 else kind, tuple(words) or (text,)


def _short_forms(name: Name, text: str) -> Iterator[Name]:
    kind, words = name
    if len(words) == 1:
        if kind:
            yield "", words  # SMITH, or the IBM of IBM Corp.
        return
    group = family(kind)
    for spelt in (words, fold(text).split()):  # a legal form may count, as in BBC
        for kept in (spelt, [word for word in spelt if word not in _SMALL]):
            initials = "".join(word[0] for word in kept if word[0].isalnum())
            if len(initials) > (2 if group == "PER" else 1):
                yield "", (initials,)
    if group == "ORG":  # Kansas is not Kansas City, nor Apple the Apple Watch
        yield from ((kind, words[:size]) for size in range(1, len(words)) if _TRADES.issuperset(words[size:]))
    elif group == "PER" and len(words) <= _LONGEST_PERSON:
        words = words[:-1] if len(words) > 2 and words[-1] in ("jr", "sr") else words
        yield from ((kind, words[size:]) for size in range(len(words)))
        yield from ((kind, words[:1]), ("", words[-1:]))
        for given in (words[:1], (words[0][0],), tuple(word[0] for word in words[:-1])):
            yield kind, (*given, words[-1])


def canonical_names(text: str, entities: Sequence[Entity]) -> list[str]:
    """For each entity, the fullest name that the text gives it."""
    names = [_name(entity.type, entity.text) for entity in entities]
    spellings: dict[Name, str] = {}
    for name, entity in zip(names, entities, strict=True):
        spelling = " ".join(entity.text.split())
        spellings[name] = max(spellings.get(name, ""), spelling, key=_fullness)
    forms = {name: {*_short_forms(name, spellings[name])} & spellings.keys() - {name} for name in spellings}
    short = set().union(*forms.values())
    # A short form means the full name that was last mentioned, or failing that the first one to come.
    meanings = {form: name for name in reversed(forms) if name not in short for form in forms[name]}
    sexes: dict[Name, bool] = {}
    canonical: list[str] = []
    for name, entity in zip(names, entities, strict=True):
        full = meanings.get(name, name)
        first = entity.text.split()[0]
        title = _TITLED.search(text[max(entity.start - 8, 0) : entity.start]) or _TITLED.search(first + " ")
        if title and sexes.setdefault(full, bool(title[1])) != bool(title[1]):
            full = name  # Mrs Smith is not Mr John Smith
        elif full not in short:
            meanings |= dict.fromkeys(forms[full], full)
        canonical.append(spellings[full])
    return canonical


def _fullness(spelling: str) -> tuple[bool, bool, int]:
    """Prefer a spelling with no title, then one in mixed case, then the one with most letters."""
    first = spelling.partition(" ")[0].rstrip(".").lower()
    return (
        bool(spelling) and first not in (*_TITLES, "the"),
        spelling != spelling.upper(),
        sum(map(str.isalnum, spelling)),
    )
