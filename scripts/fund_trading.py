"""Reproduce the figures in docs/language-models.md on a fund-trading set, whose names and wordings are model-written.

    .venv/bin/python scripts/fund_trading.py            # the table
    .venv/bin/python scripts/fund_trading.py FOLDER     # also keep the set's files there

Training gets lists of names and unlabelled utterances. No test wording is among theirs, and numbers are drawn anew.
"""

import csv
import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

from tabulate import tabulate

import webner
from webner.evaluate import evaluate
from webner.learn import lm

FUNDS = """growth, growth index, growth and income, income, equity income, high yield bond, short term bond, total bond
market, money market, total stock market, small cap, small cap value, mid cap growth, large cap blend, five hundred
index, international equity, emerging markets, pacific rim, european stock, real estate, health care, technology,
balanced, stable value, capital appreciation, blue chip, target twenty thirty, target twenty forty five,
precious metals, tax free municipal"""
ACCOUNTS = "checking account, savings account, joint account, brokerage account, retirement account, college savings \
account, money market account, trust account, ira, roth ira, rollover ira, four oh one k, pension plan"
SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()  # noqa: SIM905
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]

TRAINING = """\
move AMOUNT to the FUND
move AMOUNT from the FUND to the FUND
transfer AMOUNT from my ACCOUNT to my ACCOUNT
transfer PERCENT of the FUND into the FUND
i want to buy SHARES of the FUND
i would like to sell SHARES of the FUND
buy AMOUNT of the FUND
sell PERCENT of my FUND
please put AMOUNT into my ACCOUNT
what is the balance of my ACCOUNT
what is the balance in account ACCOUNT
how much do i have in the FUND
how many shares of the FUND do i own
what is the price of the FUND today
show me my last NUMBER transactions
how did the FUND do over the past NUMBER years
read me the top NUMBER funds
i will take option NUMBER
my confirmation number is NUMBER
cancel order number NUMBER
withdraw AMOUNT from account ACCOUNT
exchange SHARES of the FUND for the FUND
allocate PERCENT to the FUND and PERCENT to the FUND
invest AMOUNT every month in the FUND
use my ACCOUNT to pay for it
my account number is ACCOUNT
sell everything in the FUND
is the FUND up more than PERCENT this year
redeem SHARES and send the money to my ACCOUNT
yes AMOUNT
no i said SHARES
i need to talk to an agent
which fund has the best growth
how much income did i get last year
can i open a new account
how is the stock market doing
tell me about the FUND
change my contribution to PERCENT
send a statement for the last NUMBER months
deposit AMOUNT in account ACCOUNT please"""
TEST = """\
could you shift AMOUNT over to the FUND for me
take AMOUNT out of the FUND and put it in my ACCOUNT
get rid of SHARES of the FUND
let's pick up another SHARES in the FUND
i'd like PERCENT of my ACCOUNT invested in the FUND
switch PERCENT out of the FUND right away
how is my FUND holding up
give me a quote on the FUND
does my ACCOUNT have at least AMOUNT in it
this is about account ACCOUNT
look up account number ACCOUNT for me
list the NUMBER most recent trades in my ACCOUNT
go back NUMBER days and check the FUND
the order number was NUMBER
make that AMOUNT instead
compare the FUND with the FUND
split it PERCENT FUND and PERCENT FUND
wire AMOUNT to account ACCOUNT tomorrow
has the FUND lost PERCENT in NUMBER weeks
cash in SHARES from my ACCOUNT
buy the FUND with AMOUNT and the FUND with the rest
which one pays more income
i am worried about the market
what are the fees on this account
choice NUMBER please"""


def spoken(number: int, draw: random.Random) -> str:
    if number < 20:
        return SMALL[number]
    if number < 100:
        return TENS[number // 10 - 2] + (f" {SMALL[number % 10]}" if number % 10 else "")
    unit, word = (100, "hundred") if number < 1000 else (1000, "thousand")
    joint = " and " if number % unit < 100 and draw.random() < 0.4 else " "
    return f"{spoken(number // unit, draw)} {word}" + (joint + spoken(number % unit, draw) if number % unit else "")


def listed(names: str) -> list[str]:
    return [" ".join(name.split()) for name in names.split(",")]


def value(kind: str, draw: random.Random) -> str:
    """An amount may lack its `dollars`, and an account may be four digits: then only context tells it from a number."""
    size = spoken(draw.randint(1, 99) * draw.choice([1, 5, 10, 100, 1000]) + draw.choice([0, 0, 0, 25, 50]), draw)
    if kind == "FUND":
        return f"{draw.choice(listed(FUNDS))} fund"
    if kind == "AMOUNT":
        cents = f" dollars and {spoken(draw.randint(2, 99), draw)} cents"
        return size + draw.choices([" dollars", " bucks", cents, ""], [16, 1, 2, 1])[0]
    if kind == "SHARES":
        return f"{spoken(draw.randint(2, 99) * draw.choice([1, 1, 5, 10]), draw)} shares"
    if kind == "PERCENT":
        point = f" point {SMALL[draw.randint(1, 9)]}" if draw.random() < 0.15 else ""
        return f"{spoken(draw.randint(1, 100), draw)}{point} percent"
    if kind == "DIGITS":
        return " ".join(draw.choices(SMALL[:10], k=4))
    return draw.choice(listed(ACCOUNTS)) if kind == "ACCOUNT" else spoken(draw.randint(2, 30), draw)


def utterances(wordings: str, count: int, seed: int) -> Iterator[dict]:
    draw = random.Random(seed)
    for wording in draw.choices(wordings.splitlines(), k=count):
        text, entities = "", []
        for part in re.split("([A-Z]+)", wording):
            if part.isupper():
                digits = text.endswith(("account ", "number ", "number is ", "number was "))
                name = value("DIGITS" if digits else part, draw)
                entities.append({"start": len(text), "end": len(text) + len(name), "type": part})
                part = name
            text += part
        yield {"text": text, "entities": entities}


def write(folder: Path, raw: int = 4000, test: int = 2000) -> None:
    """The lists hold every fund and kind of account, and up to 200 draws of each kind of number."""
    draw = random.Random(0)
    names = {(f"{name} fund", "FUND") for name in listed(FUNDS)} | {(name, "ACCOUNT") for name in listed(ACCOUNTS)}
    names |= {(value(kind, draw), kind) for kind in ("AMOUNT", "SHARES", "PERCENT", "NUMBER") for _ in range(200)}
    names |= {(value("DIGITS", draw), kind) for kind in ("ACCOUNT", "NUMBER") for _ in range(100)}
    with (folder / "names.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("name", "type"), *sorted(names)])
    (folder / "utterances.txt").write_text("".join(f"{u['text']}\n" for u in utterances(TRAINING, raw, 1)))
    for name, records in ("test", utterances(TEST, test, 2)), ("labelled", utterances(TRAINING, 200, 3)):
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))


def errors(tagger: "webner.Tagger", gold: Path) -> list[float]:
    """Substitutions, deletions and insertions per 100 true names, and the percentage of sentences with any.

    Last comes the percentage with an error other than taking four digits for the wrong one of ACCOUNT and NUMBER.
    """
    found = evaluate(tagger, gold)
    substituted = sum(count for kind, count in found.kinds.items() if kind.startswith("wrong"))
    counts = substituted, found.kinds["missed"], found.kinds["spurious"]
    others = [e for e in found.errors if e.kind != "wrong type" or {e.gold.type, e.found.type} != {"ACCOUNT", "NUMBER"}]
    sentences = len(gold.read_text().splitlines())
    wrong = [100 * len({error.document for error in some}) / sentences for some in (found.errors, others)]
    return [*(100 * count / found.overall.gold for count in counts), *wrong]


def table(folder: Path) -> Sequence[list]:
    options = {"seeds": folder / "names.csv", "method": "lm", "cache": folder / "cache"}
    rows = [["Uniform", *errors(webner.train(folder / "funds.db", **options), folder / "test.jsonl")]]
    for rounds in range(1, lm.ROUNDS + 1):
        with mock.patch.object(lm, "ROUNDS", rounds):
            tagger = webner.train(folder / "funds.db", corpus=folder / "utterances.txt", **options)
        rows.append([f"Iteration {rounds}", *errors(tagger, folder / "test.jsonl")])
    tagger = webner.train(folder / "funds.db", labelled=folder / "labelled.jsonl", **options)
    return [*rows, ["From 200 labelled utterances", *errors(tagger, folder / "test.jsonl")]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        place = Path(sys.argv[1] if sys.argv[1:] else scratch)
        place.mkdir(parents=True, exist_ok=True)
        write(place)
        headers = "General model", "Substitution", "Deletion", "Insertion", "Sentence error", "Without digits"
        print(tabulate(table(place), headers, "github", floatfmt=".2f"))
