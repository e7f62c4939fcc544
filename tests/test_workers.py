import logging
import os
import subprocess
import sys
import time
from itertools import count, islice

import pytest

from webner import progress
from webner.errors import InputError, WebnerError
from webner.workers import executor, ordered_map


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_are_in_order_and_lazy(jobs):
    def late(number):
        time.sleep(0.02 * (number % 2 == 0))
        return -number

    numbers = count()
    with executor(jobs) as pool:
        assert list(islice(ordered_map(pool, late, numbers), 10)) == [-number for number in range(10)]
        assert pool.submit(pow, 2, 3).result() == 8
        with pytest.raises(ValueError, match="'x'"):
            list(ordered_map(pool, int, "1x"))
    assert next(numbers) <= 10 + 3 * jobs


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from webner.workers import executor, ordered_map\n"
        "print('started')\n"
        "with executor(2) as pool:\n"
        "    print(list(ordered_map(pool, abs, [-1, -2])))\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n[1, 2]\n", "")


def test_a_dead_worker_and_bad_counts_get_a_message():
    with pytest.raises(WebnerError, match="worker process died"), executor(2) as pool:
        list(ordered_map(pool, os._exit, [1]))
    with pytest.raises(InputError, match="0 jobs"), executor(0):
        pass


@pytest.mark.parametrize("level", [logging.INFO, logging.WARNING])
def test_progress_follows_the_logger_and_suits_a_log_file(level, caplog, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_INTERVAL", 1e-9)
    caplog.set_level(level, "webner")
    assert list(progress.progress(range(3), "Counting", unit="pages")) == [0, 1, 2]
    out, err = capsys.readouterr()
    assert ("3/3" in err) == (level == logging.INFO)
    assert "\r" not in err and out == ""
