"""Show how far a long step has come."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sized
from typing import TYPE_CHECKING, NoReturn, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

Item = TypeVar("Item")
_TERMINAL_DELAY, _LOG_INTERVAL = 1.0, 15.0  # seconds; a quicker step shows nothing


class _Lines:
    """Standard error as a log file wants it: a line per update, and no carriage returns."""

    def write(self, text: str) -> None:
        if text := text.strip():
            print(text, file=sys.stderr, flush=True)


def meter(description: str, total: int | None = None, unit: str = "items", done: int = 0) -> "tqdm[NoReturn]":
    """A bar on standard error, to move with `update(count)`. It is silent unless the "webner" logger is at INFO."""
    from tqdm import tqdm

    shown = logging.getLogger("webner").isEnabledFor(logging.INFO)
    style: dict = {"delay": _TERMINAL_DELAY, "dynamic_ncols": True}
    if not (shown and sys.stderr.isatty()):
        style = {"delay": _LOG_INTERVAL, "mininterval": _LOG_INTERVAL, "maxinterval": 60, "ncols": 0, "file": _Lines()}
    return tqdm(desc=description, total=total, initial=done, unit=f" {unit}", disable=not shown, leave=False, **style)


def progress(
    iterable: Iterable[Item], description: str, total: int | None = None, unit: str = "items"
) -> Iterator[Item]:
    """Yield the items, counting them on a `meter`."""
    if total is None and isinstance(iterable, Sized):
        total = len(iterable)
    with meter(description, total, unit) as bar:
        for item in iterable:
            yield item
            bar.update()
