"""A small news site with a search endpoint that answers as SearXNG does. Its articles are model-written."""

import html
import json
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from loopback import Request

FOLDER = Path(__file__).parent
SEEDS = FOLDER / "seeds.toml"
ARTICLES = {
    urlsplit(article["url"]).path: article
    for article in map(json.loads, (FOLDER / "articles.jsonl").read_text(encoding="utf-8").splitlines())
}
_PAGE = Template((FOLDER / "page.html").read_text(encoding="utf-8"))


def render(title: str, text: str) -> str:
    paragraphs = "\n".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())
    return _PAGE.substitute(title=html.escape(title), paragraphs=paragraphs)


def answer(request: Request) -> None:
    if request.route == "/search":
        phrase = request.query.get("q", "").strip('"').partition('"')[0]
        paths = [path for path, article in ARTICLES.items() if phrase in article["text"]]
        first = request.query.get("pageno", "1") == "1"
        request.reply({"results": [{"url": request.origin + path} for path in paths if first]})
    elif article := ARTICLES.get(request.route):
        request.reply(render(article["title"], article["text"]))
    else:
        request.reply("Not found", 404)
