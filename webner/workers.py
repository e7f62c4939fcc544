"""Run work in this process, in several, or on a Dask cluster, through one `concurrent.futures` interface."""

import gc
import math
import os
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from webner.errors import InputError, WebnerError

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_JOBS = 256
_TASKS_PER_WORKER = 3  # in flight, so that none waits while the caller takes a result
_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 5


class Pool(Executor):
    """An executor that knows how many tasks it can run at once. Without `submit`, it runs each as it is given."""

    def __init__(self, submit: Callable[..., Future] | None = None, width: int = 1, client: Any = None) -> None:
        self._submit, self._width, self._client = submit, width, client
        self._counted = -math.inf

    @property
    def width(self) -> int:
        if self._client and time.monotonic() > self._counted + _RECOUNT_SECONDS:  # a cluster's workers come and go
            try:
                threads = self._client.run_on_scheduler(_tend)
            except (OSError, RuntimeError) as error:
                raise CancelledError from error
            self._width, self._counted = max(threads, 1), time.monotonic()
        return self._width

    def result(self, future: Future[Result]) -> Result:
        """Wait for a task. Dask may never settle one that was submitted just as its scheduler went."""
        while self._client and not wait([future], timeout=1).done:
            if self._client.status in ("closing", "closed"):
                raise CancelledError
        return future.result()

    @contextmanager
    def sharing(self, path: Path) -> Iterator[Callable[[], Path]]:
        """Let tasks read a file. In a worker, the function given returns its path there; a cluster gets copies."""
        if self._client is None:
            yield partial(Path, path.resolve())
            return
        name = f"webner-{uuid.uuid4().hex}"
        self._client.register_plugin(_copier(name, path.read_bytes()), name=name)
        try:
            yield partial(_copy_path, name)
        finally:
            with suppress(Exception):  # the scheduler may be gone
                self._client.unregister_worker_plugin(name)

    @property
    def inline(self) -> bool:
        return self._submit is None

    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        if self._submit:
            return self._submit(function, *args, **kwargs)
        future: Future[Result] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def executor(jobs: int = 1, scheduler: str | None = None) -> Iterator[Pool]:
    """Workers for the length of a `with` block: a Dask scheduler's if one is named, else `jobs` processes."""
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"Cannot run {jobs} jobs. Choose a number from 1 to {MAX_JOBS}.")
    if scheduler or jobs > 1:
        with _cluster(scheduler) if scheduler else _processes(jobs) as pool:
            yield pool
    else:
        yield Pool()


def ordered_map(pool: Executor, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield each item's result in order, reading only a few items per worker ahead."""
    if isinstance(pool, Pool) and pool.inline:
        yield from map(function, items)
        return
    result: Callable[[Future[Result]], Result] = pool.result if isinstance(pool, Pool) else Future.result
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        width = pool.width if isinstance(pool, Pool) else os.cpu_count() or 1
        while pending and (len(pending) >= _TASKS_PER_WORKER * width or pending[0].done()):
            yield result(pending.popleft())
    while pending:
        yield result(pending.popleft())


@contextmanager
def _processes(jobs: int) -> Iterator[Pool]:
    import loky  # unlike multiprocessing, it does not run the user's script again in each worker

    pool = loky.ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(), gc.get_threshold()))
    try:
        yield Pool(pool.submit, jobs)
    except BrokenExecutor as error:
        raise WebnerError("A worker process died, perhaps for lack of memory. Run again with fewer --jobs.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int, gc_threshold: tuple[int, int, int]) -> None:
    """Collect garbage as rarely as the parent does, leave Ctrl-C to it, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Pool]:
    try:
        import dask
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install webner's dask extra: pip install '.[dask]'") from error
    try:
        with dask.config.set({"distributed.admin.low-level-log-length": 0}):  # see `_tend`
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler` and give its tcp://HOST:PORT."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The scheduler has no workers. Start some: dask worker {address}") from error
        try:
            yield Pool(client.get_executor(pure=False).submit, client=client)
        except distributed.KilledWorker as error:
            raise WebnerError("One task killed several Dask workers. Give them more memory and run again.") from error
        except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError) as error:
            raise WebnerError(f"Lost the Dask scheduler at {address}. Start it again, and run again.") from error


def _tend(dask_scheduler: Any) -> int:
    """Count the cluster's threads, and free finished tasks.

    For debugging, a scheduler keeps its last thousand messages to each worker. Ours hold pages: a gigabyte per worker.
    """
    for stream in dask_scheduler.stream_comms.values():
        stream.recent_message_log.clear()
    return dask_scheduler.total_nthreads


def _copier(name: str, data: bytes) -> Any:
    """A plugin that keeps a file on each Dask worker, including those that join or restart later."""
    import distributed

    class Copier(distributed.WorkerPlugin):
        def setup(self, worker: Any) -> None:
            Path(worker.local_directory, name).write_bytes(data)

        def teardown(self, worker: Any) -> None:
            Path(worker.local_directory, name).unlink(missing_ok=True)

    return Copier()


def _copy_path(name: str) -> Path:
    import distributed

    return Path(distributed.get_worker().local_directory, name)
