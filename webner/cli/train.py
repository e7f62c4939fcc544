"""`webner train`."""

from typing import Any

import click

import webner


@click.command()
@click.argument("kb", type=click.Path())
@click.option("--seeds", metavar="FILE", help="About ten names per type: TOML, CSV or a folder of TYPE.txt files.")
@click.option(
    "--search",
    multiple=True,
    metavar="PROVIDER",
    help="wikipedia[:LANG], duckduckgo, searxng:URL, mediawiki:API_URL or brave. May be repeated.",
)
@click.option("--corpus", multiple=True, metavar="PATH", help="A file or folder to learn from. May be repeated.")
@click.option(
    "--method",
    type=click.Choice(["bootstrap", "paper", "lm", "hmm"]),
    default="bootstrap",
    show_default=True,
    help="How to learn.",
)
@click.option("--labelled", metavar="FILE", help="Labelled text to learn from: CoNLL, or JSON Lines with spans.")
@click.option("--rules", metavar="FILE", help="Patterns, trigger words and name lists to store and tag with.")
@click.option("--encoder", metavar="DIR", help="A folder with a BERT or DistilBERT model, instead of the download.")
@click.option("--no-encoder", is_flag=True, help="Train with no pretrained model: quicker, and less accurate.")
@click.option("--text-field", metavar="NAME", help="The field of a JSON Lines corpus that holds the text.")
@click.option("--contact", metavar="TEXT", help="Your e-mail address or URL, for the sites that are crawled.")
@click.option("--allow-private", is_flag=True, help="Follow results and redirects to private addresses.")
@click.option("--cache", metavar="DIR", help="Where searches, pages, indexes and the encoder are kept.")
@click.option("--refresh", is_flag=True, help="Search and download again what the cache holds.")
@click.option("--offline", is_flag=True, help="Use only the searches and pages that the cache holds.")
@click.option("--max-pages", type=int, metavar="N", help="The most pages to take from the web.")
@click.option("--max-minutes", type=float, metavar="X", help="The longest time to spend on the web.")
@click.option("--delay", type=float, metavar="SECONDS", help="The wait between requests to one host.")
@click.option("--language", metavar="CODE", help="Keep only pages in this language, such as en.")
@click.option("--jobs", type=int, default=1, metavar="N", help="Worker processes.")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler whose workers share the job.")
def command(kb: str, encoder: str | None, no_encoder: bool, **options: Any) -> None:
    """Build the knowledge base KB from seed names.

    With neither --search nor --corpus, the live web is searched, unless --labelled or --method lm is given.

    \b
    Example:
      webner train kb/general.db --seeds seeds/general.toml --corpus pages/
    """
    if encoder and no_encoder:
        raise click.UsageError("Give --encoder or --no-encoder, not both.")
    given = {name: value for name, value in options.items() if value is not None}
    if webner.train(kb, encoder=encoder or not no_encoder, **given).settings["summary"]["bad_records"]:
        raise click.ClickException(f"{kb} was built without the bad records named above. Mend them and train again.")
