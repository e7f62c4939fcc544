import re

import pytest

import webner
from webner.rules.variants import canonical_names


def canonical(marked):
    """The canonical names of a text's mentions, each marked as [TYPE name]."""
    found = re.finditer(r"\[(\w+) (.+?)\]", marked, re.DOTALL)
    return canonical_names(marked, [webner.Entity(m.start(), m.end(), m[2], m[1], 1.0) for m in found])


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("PER", ["John Smith", "Mr Smith", "Smith", "J. Smith", "John", "SMITH", "Mr. John Smith", "John\nSmith"]),
        ("person", ["John F. Kennedy", "John Kennedy", "Kennedy", "JFK"]),
        ("PER", ["Martin Luther King Jr.", "Martin Luther King", "King"]),
        ("ORG", ["International Business Machines", "IBM", "I.B.M.", "I. B. M."]),
        ("ORG", ["British Broadcasting Corporation", "BBC"]),
        ("ORG", ["Northwind Energy Ltd", "Northwind Energy", "Northwind"]),
        ("LOC", ["United States of America", "USA"]),
    ],
)
def test_variants_share_the_fullest_name_in_any_order(kind, names):
    for order in (names, names[::-1]):
        assert set(canonical(", ".join(f"[{kind} {name}]" for name in order))) == {names[0]}


@pytest.mark.parametrize(
    "marked",
    [
        "[PER John Smith] [PER Mary Smith]",
        "[PER George Washington] [LOC Washington]",
        "[LOC Kansas City] [LOC Kansas] [LOC New Mexico] [LOC Mexico]",
        "[ORG Apple Watch] [ORG Apple] [ORG University of Chicago] [ORG Chicago]",
        "[LANG C++] [LANG C] [LANG C#] [LANG ?]",
        "Mr [PER John Smith] and Mrs [PER Smith]",
    ],
)
def test_different_things_stay_apart(marked):
    assert canonical(marked) == re.findall(r"\[\w+ (.+?)\]", marked)


def test_a_short_form_means_the_latest_full_name():
    names = canonical("[PER Smith] [PER John Smith] [PER Smith] [PER Mary Smith] [PER Smith]")
    assert names == ["John Smith"] * 3 + ["Mary Smith"] * 2


def test_variants_stay_in_their_document_and_change_no_tag(trained, tagger):
    texts = ["Helena Marsh spoke, and Marsh left.", "Later, said Marsh."]
    found = list(webner.load(trained, variants=True).tag_many(texts))
    assert [[e.canonical for e in own if "Marsh" in e.text] for own in found] == [["Helena Marsh"] * 2, ["Marsh"]]
    assert [[e[:5] for e in own] for own in found] == list(tagger.tag_many(texts))
