"""The tagger that users hold: the decoder, with the rules and other evidence that a knowledge base calls for."""

from pathlib import Path

from webner.api import PathLike
from webner.tag import tagger


class Tagger(tagger.Tagger):
    """What `webner.load` returns, and with the same options. It is safe to share between threads and processes."""

    def __init__(
        self,
        path: PathLike,
        *,
        accurate: bool = False,
        min_score: float = 0.0,
        numeric: bool = False,
        variants: bool = False,
        rules: PathLike | None = None,
    ) -> None:
        super().__init__(Path(path), min_score=min_score)
        if accurate:
            from webner.accurate import consultant

            self.rescore = consultant(self.path, len(self.model.types))
        if numeric or variants or rules or self.settings.get("rules"):
            from webner.rules.rulebook import Rulebook

            self.extension = Rulebook(self, Path(rules) if rules else None, numeric=numeric, variants=variants)
