"""The usual names of the types for people, places and organisations."""

_NAMES = {
    "PER": "per person people athlete author musicalartist player politician scientist writer",
    "LOC": "loc location place gpe city town country region",
    "ORG": "org organisation organization company firm team university party politicalparty",
}
_FAMILIES = {name: family for family, names in _NAMES.items() for name in names.split()}


def family(kind: str) -> str | None:
    """PER, LOC or ORG, if a type is called as one of them commonly is."""
    return _FAMILIES.get(kind.casefold())
