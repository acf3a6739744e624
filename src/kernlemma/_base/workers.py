"""Work in other processes, which can be stopped when they do not return.

Never threads: mpmath and FLINT keep their precision in process-wide state.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from importlib import import_module
from queue import SimpleQueue
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count

from .errors import Inconclusive

Item = TypeVar("Item")
Value = TypeVar("Value")


class Worker:
    """One process, started on first use, and again after it is killed."""

    def __init__(self) -> None:
        self._process: ProcessPoolExecutor | None = None
        self._turn = threading.Lock()

    def call(self, function: Callable[..., Value], *args: Any, seconds: float | None) -> Value:
        """Return `function(*args)`, or raise `Inconclusive` if it hangs or its process dies."""
        with self._turn:
            process = self._process = self._process or ProcessPoolExecutor(1, initializer=_start)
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


def _preload(module: str | None) -> None:
    if module and module.startswith("kernlemma."):
        import_module(module)


_shared = Worker()


def call_with_deadline(function: Callable[..., Value], *args: Any, seconds: float) -> Value:
    """Run one call in a reused process. Unevaluated SymPy trees do not survive the trip."""
    return _shared.call(function, *args, seconds=seconds)


class Pool:
    """Workers with a deadline for each task. A task that hangs or dies costs no other its result."""

    def __init__(self, jobs: int | None = None, seconds: float | None = None) -> None:
        self._seconds = seconds
        self._workers = [Worker() for _ in range(jobs or cpu_count())]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._dispatch = ThreadPoolExecutor(len(self._workers))

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self._dispatch.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        worker = self._idle.get()
        try:
            return worker.call(function, *args, seconds=self._seconds)
        finally:
            self._idle.put(worker)

    def each(
        self, function: Callable[[Item], Value], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Value | BaseException]]:
        """Yield each item with its value or its exception, in the order in which they finish."""
        futures = {self._dispatch.submit(self.call, function, item): item for item in items}
        for future in as_completed(futures):
            yield futures[future], future.exception() or future.result()
