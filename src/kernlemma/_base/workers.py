"""Work in other processes, which can be stopped when they do not return.

Never threads: mpmath and FLINT keep their precision in process-wide state.
"""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import Any, TypeVar
from uuid import uuid4

from loky import ProcessPoolExecutor, cpu_count

from .errors import Inconclusive, InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

CONNECT_SECONDS = 10
# A process has one core, and so a sum is rounded alike however many jobs there are.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
# Passed on to loky's tracker, which would warn as it tidies up after a stopped worker.
sys.warnoptions.append("ignore:resource_tracker:UserWarning")


class Worker:
    """One process, started on first use, and again after it is killed."""

    def __init__(self) -> None:
        self._process: ProcessPoolExecutor | None = None
        self._turn = threading.Lock()

    def call(self, function: Callable[..., Value], *args: Any, seconds: float | None) -> Value:
        """Return `function(*args)`, or raise `Inconclusive` if it hangs or its process dies."""
        with self._turn:
            process = self._process = self._process or ProcessPoolExecutor(
                1, initializer=_start, env=_ONE_THREAD
            )
            try:
                # Start-up and imports are not held against the deadline.
                process.submit(_preload, getattr(function, "__module__", None)).result()
                future = process.submit(function, *args)
                future.exception(timeout=seconds)
            except TimeoutError:
                self.stop()
                raise Inconclusive(f"no answer within the time limit of {seconds:g} s") from None
            except BaseException:
                self.stop()
                raise
            if isinstance(future.exception(), BrokenExecutor):
                self.stop()
                raise Inconclusive("the worker process died")
            return future.result()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.shutdown(kill_workers=True)


def _start() -> None:
    # Standard output belongs to the report, so what a task prints goes to standard error.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _preload(module: str | None) -> None:
    if module and module.startswith("kernlemma."):
        import_module(module)


_shared = Worker()


def call_with_deadline(function: Callable[..., Value], *args: Any, seconds: float) -> Value:
    """Run one call in a reused process. Unevaluated SymPy trees do not survive the trip."""
    return _shared.call(function, *args, seconds=seconds)


class Pool:
    """Workers with a deadline for each task. A task that hangs or dies spoils no other's result.

    They are `jobs` local processes, or else those of `executor`: any `concurrent.futures`
    executor, or the address of a Dask scheduler.
    """

    def __init__(
        self,
        jobs: int | None = None,
        seconds: float | None = None,
        executor: Executor | str | None = None,
    ) -> None:
        self._seconds = seconds
        self._futures: list[Future[Any]] = []
        self._closing = ExitStack()
        self._run: Callable[..., Any] = partial(_as_guest, uuid4().hex, os.getcwd())
        if isinstance(executor, str):
            executor = self._closing.enter_context(_dask(executor))
        elif executor is None:
            workers = [Worker() for _ in range(jobs or cpu_count())]
            idle: SimpleQueue[Worker] = SimpleQueue()
            for worker in workers:
                idle.put(worker)
                self._closing.callback(worker.stop)
            executor, self._run = ThreadPoolExecutor(len(workers)), partial(_on_idle, idle)
            self._closing.callback(executor.shutdown, wait=False)
        self._executor = executor

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._futures:
            future.cancel()
        self._closing.close()

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        return self._submit(function, *args).result()

    def each(
        self, function: Callable[[Item], Value], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Value | BaseException]]:
        """Yield each item with its value or its exception, in the order in which they finish."""
        futures = {self._submit(function, item): item for item in items}
        for future in as_completed(futures):
            yield futures[future], future.exception() or future.result()

    def _submit(self, function: Callable[..., Value], *args: Any) -> Future[Value]:
        # One closed call, since Dask would take the arguments apart.
        future = self._executor.submit(partial(self._run, self._seconds, function, *args))
        self._futures.append(future)
        return future


def _on_idle(
    idle: SimpleQueue[Worker], seconds: float | None, function: Callable[..., Value], *args: Any
) -> Value:
    worker = idle.get()
    try:
        return worker.call(function, *args, seconds=seconds)
    finally:
        idle.put(worker)


_guests = threading.local()


def _as_guest(
    pool: str, folder: str, seconds: float | None, function: Callable[..., Value], *args: Any
) -> Value:
    """Run on another's executor, whose threads can neither be stopped nor keep a precision."""
    multiprocessing.current_process().daemon = False  # or a Dask worker may start no process
    worker = vars(_guests).setdefault("worker", Worker())
    if getattr(_guests, "pool", pool) != pool:
        worker.stop()  # It has imported files that may have changed since.
    _guests.pool = pool
    with suppress(OSError):  # Relative paths hold wherever the file system is shared.
        worker.call(os.chdir, folder, seconds=None)
    return worker.call(function, *args, seconds=seconds)


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "dask[distributed]"') from None
    with ExitStack() as closing:
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            closing.callback(client.close)
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask cluster with a worker at {address!r}: {error}") from None
        yield client.get_executor(pure=False)
