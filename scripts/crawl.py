"""From seeds to a tagger, on the live web. Copy this file and change the seeds.

    python scripts/crawl.py kb/rivers.db --contact you@example.org

Stop it whenever you like: the same command carries on where it left off.
"""

import argparse
import logging
import sys

import webner
from webner.errors import WebnerError

SEEDS = {
    "RIVER": {
        "description": "a river",
        "names": ["Danube", "Nile", "Mekong", "Rhine", "Volga", "Ganges", "Zambezi", "Orinoco", "Thames", "Yangtze"],
    },
    "CITY": {
        "description": "a city or town",
        "names": ["Vienna", "Cairo", "Lisbon", "Nairobi", "Osaka", "Chicago", "Oslo", "Mumbai", "Lima", "Sydney"],
    },
}
TEXT = "The Vistula flows through Warsaw and reaches the sea near Gdansk."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", metavar="KB", help="where to write the knowledge base")
    parser.add_argument("--contact", help="your e-mail address or URL; Wikipedia then allows more requests")
    parser.add_argument("--search", action="append", default=[], help="a provider; by default Wikipedia and DuckDuckGo")
    parser.add_argument("--no-encoder", dest="encoder", action="store_false", help="download no pretrained model")
    options = parser.parse_args()

    logging.basicConfig(format="%(message)s")
    logging.getLogger("webner").setLevel(logging.INFO)
    try:
        tagger = webner.train(seeds=SEEDS, max_minutes=15, **vars(options))
    except WebnerError as error:
        sys.exit(str(error))
    for entity in tagger.tag(TEXT):
        print(entity.type, entity.text, f"{entity.score:.2f}", sep="\t")


if __name__ == "__main__":
    main()
