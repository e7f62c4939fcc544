"""A full disk or a kill leaves the previous knowledge base whole, and no litter that grows."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import webner
from webner.kb import files, rows

DIE = "os.kill(os.getpid(), signal.SIGKILL)"


def child(code):
    prelude = "import os, resource, signal, webner\nfrom webner.kb import corrections, files, rows\n"
    return subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True)


def with_room_for(size, code):
    """No file may grow past `size`, which is how a full disk looks to the writer."""
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    return child(f"{limit}\ntry: {code}\nexcept webner.WebnerError as error: print(error)").stdout


def neighbours(kb):
    return [path for path in kb.parent.iterdir() if path != kb]


def test_a_full_disk_while_training(base, kb, training):
    base.correct("Oslo", "ORG")
    before = kb.read_bytes()
    assert "the old file is unchanged" in with_room_for(600_000, f"webner.train({str(kb)!r}, **{training})")
    assert kb.read_bytes() == before and neighbours(kb) == []


@pytest.mark.parametrize("room", [0, 40_000])  # for no journal; for the journal, but not to write the file itself
def test_a_full_disk_while_correcting(base, kb, room):
    before = kb.read_bytes()
    assert "disk has room" in with_room_for(room, f"webner.KnowledgeBase({str(kb)!r}).correct('Oslo', 'ORG')")
    assert base.corrections() == []
    assert kb.read_bytes() == before and neighbours(kb) == []


def test_kills_while_training_leave_one_draft_which_the_next_run_removes(kb, training):
    before = kb.read_bytes()
    for _ in range(2):
        done = child(f"rows.put_arrays = lambda *_: {DIE}\nwebner.train({str(kb)!r}, **{training}, method='paper')")
        assert done.returncode == -signal.SIGKILL, done.stderr
        assert kb.read_bytes() == before and len(neighbours(kb)) == 1
    webner.train(kb, **training, method="paper")
    assert neighbours(kb) == []


def test_a_live_runs_draft_is_left_alone(base, kb):
    with files.building(kb) as db:
        rows.insert(db, "types", [(0, "ORG", "")])
        assert child(f"from pathlib import Path; files.check_replaceable(Path({str(kb)!r}))").returncode == 0
        files.check_replaceable(kb)
        base.correct("Oslo", "ORG")  # nor is a correction made meanwhile lost
    assert base.types == ["ORG"] and len(base.corrections()) == 1


def killed_correcting(kb):
    """Kill a writer once it has changed the file itself, which a small page cache makes it do early."""
    before = kb.read_bytes()
    done = child(f"""
with files.opened({str(kb)!r}, write=True) as db:
    db.execute("PRAGMA cache_size = 1")
    for size in range(1, 190):
        corrections.add(db, "A" * size, None)
    {DIE}""")
    assert done.returncode == -signal.SIGKILL and kb.read_bytes() != before and neighbours(kb)
    return before


def test_a_kill_while_correcting(kb, tagger):
    before = killed_correcting(kb)
    assert webner.load(kb).tag("She lives in Oslo.") == tagger.tag("She lives in Oslo.")
    assert kb.read_bytes() == before and neighbours(kb) == []


def test_a_deleted_files_journal_does_not_damage_its_successor(kb, training):
    killed_correcting(kb)
    kb.unlink()
    webner.train(kb, **training, method="paper")
    with closing(sqlite3.connect(kb)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_training_over_a_file_that_another_program_holds_in_wal_mode(base, kb, training):
    with closing(sqlite3.connect(kb)) as other:
        other.executescript("PRAGMA journal_mode = WAL; SELECT * FROM types")
        base.correct("Oslo", "ORG")
        webner.train(kb, **training, method="paper")
        assert (base.info().method, len(base.corrections())) == ("paper", 1)
