"""`python -m webner`."""

from webner.cli import main

main(prog_name="webner")
