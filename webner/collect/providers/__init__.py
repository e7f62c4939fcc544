"""The built-in search providers, and the names that select them."""

import logging
import re

from webner.collect.client import Client, FetchError, host_of
from webner.collect.page import Provider
from webner.collect.providers.engines import Brave, DuckDuckGo, SearXNG
from webner.collect.providers.mediawiki import MediaWiki
from webner.collect.sources import Sources
from webner.errors import InputError

log = logging.getLogger(__name__)

DEFAULT = ("wikipedia", "duckduckgo")
_CHOICES = "wikipedia[:LANG], duckduckgo, mediawiki:API_URL, searxng:URL or brave"


def make_providers(sources: Sources, client: Client) -> list[Provider]:
    providers = [_make(choice, sources, client) for choice in sources.search or DEFAULT]
    if not sources.offline and any(isinstance(provider, MediaWiki) and provider.rationed for provider in providers):
        log.info(
            "Wikimedia allows 10 requests a minute without a contact, and 200 with one. "
            "Pass --contact with your e-mail address or URL to search it for more names."
        )
    return list({provider.name: provider for provider in providers}.values())


def _make(choice: str | Provider, sources: Sources, client: Client) -> Provider:
    if isinstance(choice, Provider):
        return choice
    if not isinstance(choice, str):
        raise InputError(f"{choice!r} is not a search provider. Give it a `name` and a `search(query)` method.")
    kind, _, argument = choice.strip().partition(":")
    match kind.lower(), argument:
        case "wikipedia", language if re.fullmatch("[a-zA-Z-]{0,12}", language):
            language = language.lower() or sources.language or "en"
            return MediaWiki(f"https://{language}.wikipedia.org/w/api.php", client, sources.contact)
        case "mediawiki", url:
            return MediaWiki(_checked(url, "mediawiki:https://wiki.example/w/api.php"), client, sources.contact)
        case "searxng", url:
            return SearXNG(_checked(url, "searxng:http://localhost:8888"), client, sources.language)
        case "duckduckgo", "":
            return DuckDuckGo(client, sources.language)
        case "brave", "":
            return Brave(client, sources.offline)
    raise InputError(f'Unknown search provider "{choice}". Use {_CHOICES}.')


def _checked(url: str, example: str) -> str:
    try:
        host_of(url)
    except FetchError as error:
        raise InputError(f'"{url}" is not a web address. Write the provider like this: {example}') from error
    return url
