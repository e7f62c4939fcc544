"""The bulk job: a database that resumes, several processes, and a real Dask cluster on loopback."""

import gc
import io
import json
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest
from click.testing import CliRunner
from places import DEMO

import webner
from webner import workers
from webner.cli import main
from webner.errors import InputError, WebnerError
from webner.export import batches, results
from webner.export.bulk import tag_files


def record(number):
    return (
        json.dumps({"id": number, "n": 2**70, "text": f"Order {number}: the engineer Nora Velde lives in Oslo."}) + "\n"
    )


def query(path, sql):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def dump(path):
    return query(path, "SELECT * FROM documents"), query(path, "SELECT * FROM entities ORDER BY document_id, start")


def written(kb, archive, **options):
    tag_files(kb, archive, output := io.BytesIO(), format="jsonl", **options)
    return output.getvalue()


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 5_000)
    (tmp_path / "in").mkdir()
    for part in range(3):
        (tmp_path / "in" / f"{part}.jsonl").write_text("".join(map(record, range(300 * part, 300 * part + 300))))
    return tmp_path / "in"


def test_the_database_holds_what_the_tagger_finds(kb, tagger, archive, tmp_path):
    done = tag_files(kb, [archive, archive / "0.jsonl"], tmp_path / "r.db")
    text = json.loads(record(305))["text"]
    assert (done.documents, done.entities) == (900, len(dump(tmp_path / "r.db")[1]))
    assert query(tmp_path / "r.db", "SELECT text, fields FROM documents WHERE record_id = '305'") == [
        (text, '{"n":1180591620717411303424}')
    ]
    found = query(
        tmp_path / "r.db", "SELECT file, line, start, end, text, type, score FROM entities WHERE record_id = '305'"
    )
    assert found == [(str(archive / "1.jsonl"), 6, *entity[:5]) for entity in tagger.tag(text)] != []


def test_a_killed_run_carries_on(kb, archive, tmp_path):
    script = f"""
import os, signal
from webner.export import batches, bulk, results
batches.BATCH_CHARACTERS, write = 5_000, results.Results.write
def dying(self, rows):
    if int(rows.documents[0][3]) > 450:
        self.db.set_trace_callback(lambda sql: "INTO mentions" in sql and os.kill(os.getpid(), signal.SIGKILL))
    write(self, rows)
results.Results.write = dying
bulk.tag_files({str(kb)!r}, {str(archive)!r}, {str(tmp_path / "r.db")!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    done = tag_files(kb, archive, tmp_path / "r.db")
    assert 450 < done.resumed < 600 and done.documents == 900 - done.resumed
    tag_files(kb, archive, tmp_path / "whole.db")
    assert dump(tmp_path / "r.db") == dump(tmp_path / "whole.db")
    assert tag_files(kb, archive, tmp_path / "r.db").documents == 0


def test_changed_and_faulty_files_are_read_again(kb, archive, tmp_path):
    tag_files(kb, archive, tmp_path / "r.db")
    (archive / "1.jsonl").write_text(record(1000) + "oops\n" + record(1001))
    for documents in (2, 0):
        done = tag_files(kb, archive, tmp_path / "r.db")
        assert (done.documents, [problem.line for problem in done.problems]) == (documents, [2])
    assert query(tmp_path / "r.db", "SELECT count(DISTINCT document_id) FROM mentions") == [(602,)]


def test_a_pipe_carries_on_only_with_the_same_texts(kb, tmp_path):
    def run(numbers):
        arguments = ["tag", str(kb), "--input", "jsonl", "-o", str(tmp_path / "r.db")]
        return CliRunner().invoke(main, arguments, input="".join(map(record, numbers))).stderr

    assert "from 2 documents" in run([1, 2])
    assert "from 1 documents" in run([1, 2, 3])
    assert "other piped input" in run([4, 5, 6, 7])
    assert query(tmp_path / "r.db", "SELECT record_id FROM documents") == [("1",), ("2",), ("3",)]


def test_other_jobs_and_other_files_are_left_alone(kb, archive, tmp_path):
    tag_files(kb, archive, tmp_path / "r.db")
    shutil.copy(kb, tmp_path / "kb.db")
    (tmp_path / "text.db").write_text("my notes, which are not a database")
    for name, message in (("r.db", "other options"), ("kb.db", "not one of webner's results"), ("text.db", "Cannot")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=message):
            tag_files(kb, archive, tmp_path / name, min_score=0.5)
        assert (tmp_path / name).read_bytes() == before


def test_a_second_writer_is_stopped(kb, archive, tmp_path, monkeypatch):
    write = results.Results.write

    def overtaken(self, rows):
        write(self, rows)
        monkeypatch.setattr(results.Results, "write", write)
        tag_files(kb, archive, tmp_path / "r.db")

    monkeypatch.setattr(results.Results, "write", overtaken)
    with pytest.raises(InputError, match="Another run"):
        tag_files(kb, archive, tmp_path / "r.db")
    assert query(tmp_path / "r.db", "SELECT count(*), count(DISTINCT record_id) FROM documents") == [(900, 900)]


def test_two_jobs_write_what_one_does(kb, archive):
    assert written(kb, archive, jobs=2) == written(kb, archive)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, started as the manual starts them."""
    distributed = pytest.importorskip("distributed")
    card = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", card]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path / "dask"]
    with ExitStack() as stack:
        processes = []
        for arguments in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *arguments, *common]
            processes.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        deadline = time.monotonic() + 120
        while not card.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert card.exists()
        with distributed.Client(scheduler_file=card, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, *processes[:2]


def test_a_cluster_that_loses_a_worker_loses_nothing_and_a_lost_scheduler_is_named(kb, archive, cluster, tmp_path):
    address, scheduler, worker = cluster
    expected, copy = written(kb, archive), shutil.copy(kb, tmp_path / "copy.db")

    class Killing(io.BytesIO):
        def flush(self):
            copy.unlink(missing_ok=True)  # workers have their own
            if self.tell() > len(expected) // 3:
                worker.kill()

    tag_files(copy, archive, output := Killing(), format="jsonl", scheduler=address)
    assert worker.wait(10) == -9
    assert output.getvalue() == expected
    assert len(list((tmp_path / "dask").rglob("webner-*"))) == 1  # only the killed worker's copy is left

    class Stopping(io.BytesIO):
        def flush(self):
            scheduler.kill()

    with pytest.raises(WebnerError, match="Lost the Dask scheduler"):
        tag_files(kb, archive, Stopping(), scheduler=address)


def test_training_on_a_cluster_gives_the_same_file(trained, cluster, tmp_path):
    sources = {"seeds": DEMO / "seeds.toml", "corpus": DEMO / "articles.jsonl", "cache": tmp_path / "cache"}
    tagger = webner.train(tmp_path / "kb.db", encoder=False, scheduler=cluster[0], **sources)
    assert tagger.path.read_bytes() == trained.read_bytes()


def test_the_scheduler_keeps_no_finished_batches(kb, archive, cluster, monkeypatch):
    def held():
        return sum(type(thing).__name__ == "Batch" for thing in gc.get_objects())

    monkeypatch.setattr(workers, "_RECOUNT_SECONDS", 0)
    written(kb, archive, scheduler=cluster[0])  # in about 40 batches
    with pytest.importorskip("distributed").Client(cluster[0], set_as_default=False) as client:
        assert client.run_on_scheduler(held) < 15


def test_an_absent_scheduler_gets_a_message(kb, archive, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard, pytest.raises(InputError, match="No Dask scheduler answers"):
        unheard.bind(("127.0.0.1", 0))
        written(kb, archive, scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}")
