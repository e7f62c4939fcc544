"""Find dates, times, sums of money, percentages, numbers and e-mail addresses in English, and give their values."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

import numpy as np
from babel import Locale
from babel.core import get_global
from babel.numbers import NumberFormatError, get_currency_name, parse_decimal
from dateutil import parser
from text_to_num import text2num

from webner.text import hashing, scan

Value = tuple[str | int | float | None, str | None]  # and its unit
_REACH = 160  # characters; no expression sees further, so the time taken is linear

_CODES = {
    code for used in get_global("territory_currencies").values() for code, _, end, tender in used if tender and not end
}
_SYMBOLS = {symbol: code for code, symbol in Locale("en").currency_symbols.items() if code in _CODES and symbol != code}
_SYMBOLS |= {"US$": "USD", "C$": "CAD", "AU$": "AUD", "S$": "SGD", "₽": "RUB", "₺": "TRY", "₦": "NGN"}
_CURRENCIES: dict[str, str | None] = {
    **{get_currency_name(code, count, "en").lower(): code for code in _CODES for count in (1, 2)},
    **dict.fromkeys(["dollar", "dollars", "u.s. dollars"], "USD"),
    **{"yen": "JPY", "yuan": "CNY", "pounds sterling": "GBP", "roubles": "RUB", "rubles": "RUB"},
    **dict.fromkeys(["cent", "cents", "pence", "francs", "pesos", "rupees", "kroner", "kronor", "dinars", "shillings"]),
}
_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "tn": 12}  # only in sums of money: 5m may be metres
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
)
_NUMERALS = _UNITS.split()
_MONTHS = [name.lower() for names in parser.parserinfo.MONTHS for name in names]
_DAYS = [names[1].lower() for names in parser.parserinfo.WEEKDAYS] + ["today", "tomorrow", "yesterday"]


def _any(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))})"


_S = r"[ \xa0\u2009\u202f]"
_END = r"(?!\w|[.,]\d)"
_SCALE = rf"(?i:{_any(_SCALES)})\b"
_ORDINAL = "first|second|third|quarter|half|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
_WORD = rf"(?i:{_any(_NUMERALS)})\b"
_WORDS = (
    rf"(?:(?i:an?)(?={_S}{_SCALE})|{_WORD})(?:{_S}{_SCALE}(?:{_S}and(?={_S}{_WORD}))?|(?:{_S}|{_S}?-{_S}?){_WORD})*"
)
_GROUPED = r"\d{1,3}(?:(?:[\xa0\u2009\u202f]\d{3})+|(?: \d{3})* 0\d\d(?: \d{3})*)(?:[.,]\d+)?"  # 5 100 may be two
_DIGITS = rf"(?:{_GROUPED}|\d+(?:[.,]\d+)*|\.\d+)"
_UPTO = rf"(?:\d{{1,3}}(?:\.\d+)?|{_WORD})(?:{_S}?[-–]{_S}?|{_S}(?:to|or){_S})(?:{_DIGITS}|{_WORD})"
_PARTS = rf"(?:{_S}and{_S}a{_S}half|{_S}point(?:{_S}{_WORD})+)(?:{_S}{_SCALE})*"
_SIGNED = rf"[-−]?{_DIGITS}(?:{_S}{_SCALE})*"
_NUMBER = rf"(?:{_SIGNED}|(?i:half){_S}a{_S}{_SCALE}|(?>{_WORDS})(?:{_PARTS})?(?!-\w*(?:{_ORDINAL})s?\b))"
_RANGE = rf"(?P<range>{_UPTO}(?:{_S}{_SCALE}|(?i:{_any(_SHORT_SCALES)})))"
_SUM = rf"(?P<amount>[-−]?{_DIGITS}(?P<short>(?i:{_any(_SHORT_SCALES)})\b)|{_NUMBER})"
_SIGN = rf"(?P<unit>{_any([*_SYMBOLS, *_CODES])}|US{_S}\$)"
_MONTH = (
    rf"(?:(?i:{_any(name for name in _MONTHS if name not in ('may', 'march', 'mar'))})|May|MAY|Mar(?:ch)?|MAR(?:CH)?)\b"
)
_DAY, _YEAR = r"(?P<day>[0-3]?\d)(?i:st|nd|rd|th)?", r"(?P<year>[12]\d{3})"
_COMMA = rf"(?:{_S}?,{_S}?|{_S})"
_WEEKDAY = rf"(?:(?i:{_any(_DAYS[:7])}){_COMMA})?"
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?"
_ZONE = rf"(?:{_S}(?P<zone>UTC|GMT|[ECMP][SD]T|CES?T|BST))?"
_FORMS = {
    "DATE": [
        rf"{_WEEKDAY}(?P<date>{_DAY}(?:{_S}of)?[ \xa0-]{_MONTH}(?:\.?(?:{_COMMA}|-){_YEAR})?)",
        rf"{_WEEKDAY}(?P<date>{_MONTH}\.?{_S}(?:the{_S})?{_DAY}(?:{_COMMA}{_YEAR})?)(?!:\d)",
        rf"(?P<date>{_MONTH}\.?(?:{_S}of)?{_COMMA}{_YEAR})",
        rf"(?P<date>{_YEAR}([-/])[01]?\d\3(?P<day>[0-3]?\d)(?P<clock>T{_CLOCK}(?:Z|[-+]\d\d:?\d\d)?)?)",
        r"(?P<digits>[0-3]?\d([-/.])[0-3]?\d\2[12]\d{3}|[0-3]?\d/[0-3]?\d/\d\d)",
        r"(?P<decade>[12]\d\d)0['’]?s",
        rf"(?i:{_any(_DAYS)})",
    ],
    "TIME": [
        rf"(?P<time>(?:1[0-2]|0?[1-9])(?:[:.][0-5]\d){{0,2}}{_S}?(?i:[ap]\.m\.|[ap]\.?m\b)|{_CLOCK}(?!:\d)){_ZONE}",
        r"(?P<time>(?i:noon|midnight))",
    ],
    "MONEY": [
        rf"(?P<minus>[-−])?{_SIGN}{_S}?{_SUM}",
        rf"{_SIGN}{_S}?{_RANGE}",
        rf"{_SUM}{_S}?{_SIGN}(?!{_S}?\d)",
        rf"{_SUM}{_S}(?P<unit>(?i:{_any(_CURRENCIES)}))",
    ],
    "PERCENT": [rf"(?P<amount>{_NUMBER})(?:{_S}?%|{_S}(?i:per{_S}?cent|pct))"],
    "NUMBER": [rf"(?P<amount>{_NUMBER})", rf"(?P<range>{_UPTO}{_S}{_SCALE})"],
}
_EXPRESSIONS = [(kind, re.compile(form + _END)) for kind, forms in _FORMS.items() for form in forms]
_PART_DATE = re.compile(rf"(?P<date>{_YEAR}|{_MONTH})")
_EMAIL = re.compile(r"(?<![\w.%+-])\w[\w.%+'-]{0,63}@(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}(?![\w@])")
_BEFORE_DATE = re.compile(r"(?i)\b(?:in|since|until|till|during|early|late|mid|last|next|year|circa)[ -]\Z")
_BEFORE_MONTH = re.compile(r"(?i)\b(?:by|from|to|of|this|before|after|through|between|and) \Z")
_COUNTED = re.compile(
    r" (?:people|men|women|children|feet|km|kg|m|ft|(?!(?:was|has|is|as|his|its|this)\b)[a-z]+[^\Wsu]s)\b"
)
_DIALLED = re.compile(r"\b\d{3}-\Z")
_NO_COUNT = re.compile(r"(?i)\b(?:no|the|this|that|which|each|any|every|some)[ -]\Z")
_STARTS = hashing.atoms([*_NUMERALS, *_MONTHS, *_DAYS, "noon", "midnight", "half"])
_LEADS = hashing.atoms(
    [*"-.", "a", "us", *(scan.scan([sign]).folded(0, 0) for sign in (*_SYMBOLS, *_CODES))]
)  # these start a match only just before a number
_AT, _SCALE_WORDS = hashing.atom("@"), hashing.atoms(list(_SCALES))


def find(joined: str, text: scan.Tokens) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and type of each. Addresses come first, and the rest may overlap them."""
    tokens, words = text.tokens, text.tokens["word"].copy()
    for at, low, high in _places(text, words == _AT):
        if (
            match := _EMAIL.search(joined, max(low, at - 64), min(high, at + 256))
        ) and match.start() < at < match.end():
            yield *match.span(), "EMAIL"
    initials = text.letters[tokens["at"]]
    starts = (initials >= ord("0")) & (initials <= ord("9")) | np.isin(words, _STARTS)
    near = np.append(starts | np.isin(words, _SCALE_WORDS), [False, False])
    starts |= np.isin(words, _LEADS) & (near[1:-1] | near[2:])
    done = 0
    for start, low, high in _places(text, starts):
        if start < done or (joined[start] in "-−." and start > low and joined[start - 1] not in " \n\t([=:"):
            continue
        if start > low + 1 and joined[start - 1] == "-" and joined[start - 2].isupper():  # COVID-19
            continue
        ahead = joined[start : min(high, start + _REACH)]
        kind, size = _longest(ahead)
        if kind in ("NUMBER", None):
            kind, size = _in_context(joined[max(low, start - 12) : start], ahead, kind, size)
        if kind:
            done = start + size
            yield start, done, kind


def _places(text: scan.Tokens, chosen: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Where each chosen token starts, and where its text starts and ends."""
    starts = text.tokens["start"][chosen]
    after = text.bounds.searchsorted(starts, "right")
    return zip(starts.tolist(), text.bounds[after - 1].tolist(), text.bounds[after].tolist(), strict=True)


def _longest(ahead: str) -> tuple[str | None, int]:
    """The type and length of the longest form that a text starts with and that has a possible value."""
    found = [(match.end(), kind) for kind, expression in _EXPRESSIONS if (match := expression.match(ahead))]
    for size, kind in sorted(found, reverse=True):
        if _value(kind, ahead[:size]):
            return kind, size
    if found and (first := re.match(_WORD + "(?!-)", ahead)):  # such as "two three"
        return "NUMBER", first.end()
    return None, 0


def _in_context(before: str, ahead: str, kind: str | None, size: int) -> tuple[str | None, int]:
    """Tell a year from a count, a month from a name or a verb, and the number one from the pronoun."""
    if (part := _PART_DATE.match(ahead)) and part["year"]:
        counts = _COUNTED.match(ahead, 4) or _DIALLED.search(before)
        if size == 4 and part["year"] < "2100" and (not counts or _BEFORE_DATE.search(before)):
            return "DATE", 4
    elif part and ahead[0].isupper():
        whole = part[0].lower() in (names[-1].lower() for names in parser.parserinfo.MONTHS)
        named = re.match(r" [A-Z]|['’]s", ahead[part.end() :])
        if whole and (_BEFORE_DATE.search(before) or (_BEFORE_MONTH.search(before) and not named)):
            return "DATE", part.end()
    elif ahead[:size].lower() == "one" and (_NO_COUNT.search(before) or re.match(r" (of|another)\b", ahead[size:])):
        return None, 0
    return kind, size


def value(kind: str, text: str) -> Value:
    """An entity's value and unit. Either is None where the text leaves it open."""
    return ((kind in _FORMS or kind == "EMAIL") and len(text) <= 2 * _REACH and _value(kind, text)) or (None, None)


@lru_cache(maxsize=1 << 14)
def _value(kind: str, text: str) -> Value | None:
    """None for the impossible, such as 31 February or 1.2.3."""
    if kind == "EMAIL":
        name, at, domain = text.rpartition("@")
        return name + at + domain.lower(), None
    forms = [expression for own, expression in _EXPRESSIONS if own == kind] + [_PART_DATE] * (kind == "DATE")
    if not (match := next(filter(None, (form.fullmatch(text) for form in forms)), None)):
        return None
    parts = {name: re.sub(_S, " ", part) for name, part in match.groupdict().items() if part}
    try:
        return (_date(parts), None) if kind == "DATE" else _time(parts) if kind == "TIME" else _amount(parts)
    except (ValueError, ArithmeticError):
        return None


def _date(parts: dict[str, str]) -> str | None:
    """In ISO 8601, as precise as the text."""
    if "decade" in parts:
        return parts["decade"] + "X"
    if "digits" in parts:
        readings = {parser.parse(parts["digits"], dayfirst=first).date().isoformat() for first in (True, False)}
        return readings.pop() if len(readings) == 1 and parts["digits"][-4:].isdigit() else None
    if "date" not in parts or parts["date"].isdigit():
        return parts.get("date")
    if "day" in parts and not 0 < int(parts["day"]) <= 31:
        raise ValueError("no such day")  # dateutil would read a year
    moment = parser.parse(parts["date"], default=datetime(2000, 1, 1))  # a leap year
    if "clock" in parts:
        return moment.isoformat()
    if "day" in parts and moment.day != int(parts["day"]):
        raise ValueError("no such month")  # dateutil has swapped the two
    return moment.strftime(("%Y-%m" if "year" in parts else "--%m") + "-%d" * ("day" in parts))


def _time(parts: dict[str, str]) -> Value:
    written = re.sub(r"^(\d\d?)\.", r"\1:", parts["time"].lower())
    clock = parser.parse({"noon": "12:00", "midnight": "0:00"}.get(written, written), default=datetime.min).time()
    return clock.isoformat("auto" if clock.second or clock.microsecond else "minutes"), parts.get("zone")


def _amount(parts: dict[str, str]) -> Value:
    sign = parts.get("unit", "")
    unit = sign if sign in _CODES else _SYMBOLS.get(sign.replace(" ", "")) or _CURRENCIES.get(sign.lower())
    if "range" in parts:  # $5-10 million has no one value, and its 5 is not five
        return None, unit
    written, short = parts["amount"].lower().replace("−", "-"), parts.get("short", "").lower()
    words = written.removesuffix(short).split()
    power = _SHORT_SCALES.get(short, 0) - 2 * (sign.lower() in ("cent", "cents", "pence"))
    while _SCALES.get(words[-1], 0) > max(_SCALES.get(word, 0) for word in ["", *words[:-1]]):
        power += _SCALES[words.pop()]
    number = _spelt(" ".join(words)) if written[0].isalpha() else _decimal("".join(words))
    number = number.scaleb(power) * (-1 if "minus" in parts else 1)
    return int(number) if number == int(number) and abs(number) < 2**63 else float(number), unit


def _spelt(words: str) -> Decimal:
    if words == "half a":
        return Decimal("0.5")
    whole, _, decimals = re.sub(r"^an?\b", "one", words).replace(" and a half", " point five").partition(" point ")
    digits = "".join(str(text2num(word, "en")) for word in decimals.split())
    return Decimal(f"{text2num(re.sub(' ?- ?', ' ', whole), 'en')}.{digits}")


def _decimal(digits: str) -> Decimal:
    """English digits, or else those that only Indian grouping or a decimal comma explains."""
    if "," not in digits and digits.count(".") < 2:
        return Decimal(digits)
    for locale in ("en", "en_IN", "de"):
        try:
            return parse_decimal(digits, locale, strict=True)
        except NumberFormatError:
            continue
    raise ValueError("not a number")
