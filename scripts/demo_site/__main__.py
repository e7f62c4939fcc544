"""Train on the demo site through search, download and boilerplate removal, then tag text that it does not hold."""

import logging
import sys
import tempfile
import tomllib

from loopback import serve

import webner
from demo_site import ARTICLES, SEEDS, answer

NEW_TEXT = [
    "Helena Marsh met President Oskar Lindgren in Lisbon on Monday.",
    "Nora Velde, who was born in Tallinn, now works for Brightwater Energy.",
    "Shares in Corvex fell after the Kestrel Institute published its report, said Adam Novak.",
    "The team will travel to Budapest and then to Kenya in March.",
]

path = sys.argv[1] if sys.argv[1:] else "kb/demo.db"
logging.basicConfig(format="%(message)s")
logging.getLogger("webner").setLevel(logging.INFO)
with serve(answer) as site, tempfile.TemporaryDirectory() as cache:
    print(f"Serving {len(ARTICLES)} articles at {site} and training on them.", flush=True)
    tagger = webner.train(
        path, seeds=SEEDS, search=f"searxng:{site}", allow_private=True, delay=0, encoder=False, cache=cache
    )

seeds = {name for kind in tomllib.loads(SEEDS.read_text(encoding="utf-8")).values() for name in kind["names"]}
for text in NEW_TEXT:
    print(f"\n{text}")
    for entity in tagger.tag(text):
        print(f"  {entity.type:<4} {entity.text:<22} {'seed' if entity.text in seeds else 'not a seed'}")
print(f"\nTry your own text:  echo 'Ask Priya Raman in Oslo.' | .venv/bin/webner tag {path}")
