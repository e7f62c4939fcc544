"""The `webner` command. Each module here that has a `command` becomes the subcommand of its name.

`--help` imports them all, so they import the library inside their functions.
"""

import atexit
import gc
import importlib
import logging
import os
import pkgutil
import sys
from typing import Any

import click

from webner.errors import WebnerError

_OBJECTS_PER_COLLECTION = 100_000  # at Python's default, imports and batches spend a tenth of their time collecting
_INTERRUPTED = 130  # what a shell reports after Ctrl-C


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if self.get_command(ctx, module.name))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in {module.name for module in pkgutil.iter_modules(__path__)}:
            return None
        command = getattr(importlib.import_module(f"{__name__}.{name}"), "command", None)
        if command:
            command.name = name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except WebnerError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:  # the reader has had enough, as `head` does
            _drop_output()
            ctx.exit(0)
        except OSError as error:
            if error.errno is None:
                raise
            _drop_output()
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(
                f"{place}{error.strerror}. Check the path, its permissions and the disk."
            ) from error
        return result


def _drop_output() -> None:
    """Keep Python from failing once more, at exit, on output that cannot be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Messages(logging.Handler):
    """Print the library's log on standard error, clear of any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=sys.stderr)


@click.group("webner", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-q", "--quiet", is_flag=True, help="Show no progress, only warnings and errors.")
@click.version_option(package_name="webner")
@click.pass_context
def main(ctx: click.Context, quiet: bool) -> None:
    """Named-entity recognition from ten example names per type.

    \b
    Example:
      webner train kb/general.db --seeds seeds/general.toml
      echo "Ada Lovelace was born in London." | webner tag kb/general.db
    """
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # spares a last collection, of everything numba imported
    log, handler = logging.getLogger("webner"), _Messages()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    ctx.call_on_close(lambda: log.removeHandler(handler))
    ctx.call_on_close(lambda: log.setLevel(level))
