"""What a run took and left, for the summary that ends training."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Report:
    pages: int = 0  # handed to the learner
    dropped: Counter[str] = field(default_factory=Counter)  # pages and records, by reason
    repeated_lines: int = 0  # removed from pages that were kept
    skipped_files: list[str] = field(default_factory=list)  # "file: reason", for files with no text to lose
    bad_records: list[str] = field(default_factory=list)  # "file, line N: reason", the first few of each file
    notes: list[str] = field(default_factory=list)  # providers that failed, budgets that ran out

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
