"""Work in other processes, which can be stopped when they do not return.

Never threads: mpmath and FLINT keep their precision in process-wide state. Nor `multiprocessing`
and what builds on it: a daemonic process may start no child that way, a forked one inherits a
broken pool, and each waits for its children as it exits. A worker is a plain subprocess.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import IO, Any, TypeVar, cast
from uuid import uuid4

import cloudpickle

from .budget import collect_seldom
from .errors import Inconclusive, InputError
from .files import outlive_readers

Item = TypeVar("Item")
Value = TypeVar("Value")

CONNECT_SECONDS = 10
_QUEUED = 1024  # the most tasks that wait on another's executor, whose size we do not know
# A process has one core, and so a sum is rounded alike however many jobs there are.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_PROGRAM = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import _serve; _serve()"
_POSIX = os.name == "posix"


class _Process:
    """A Python that answers calls, in a process group of its own."""

    def __init__(self) -> None:
        # Nothing is written to the lifeline: it closes when we end, however that comes about.
        theirs, self._lifeline = os.pipe()
        path = [os.path.abspath(entry) for entry in sys.path]
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, str(theirs), *path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | _ONE_THREAD,
                pass_fds=[theirs] if _POSIX else [],
                start_new_session=True,
            )
        finally:
            os.close(theirs)
        self._requests, self._answers = cast(Any, (self._child.stdin, self._child.stdout))

    def ask(self, request: tuple[str | None, bytes, bytes], seconds: float | None) -> bytes:
        late = threading.Event()

        def give_up() -> None:
            late.set()
            self.kill()

        timer = threading.Timer(seconds or 0, give_up)
        timer.daemon = True
        try:
            _send(self._requests, request)
            pickle.load(self._answers)  # Start-up and imports are not held against the deadline.
            if seconds is not None:
                timer.start()
            answer = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            answer = None
        finally:
            timer.cancel()
        if timer.ident:
            timer.join()
        if late.is_set():
            raise Inconclusive(f"no answer within the time limit of {seconds:g} s")
        if answer is None:
            raise Inconclusive("the worker process died")
        return answer

    def kill(self) -> None:
        if self._child.returncode is None:
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL) if _POSIX else self._child.kill()

    def end(self) -> None:
        self.kill()
        self._child.wait()
        self._requests.raw.close()
        self._answers.raw.close()
        os.close(self._lifeline)

    def disown(self) -> None:
        """Make `end` close this copy of the pipes, and leave the process to the one that has it."""
        self._child.returncode = 0


class Worker:
    """One process, started on first use, and again after it is killed."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._end: Callable[[], object] = lambda: None
        self._turn = threading.Lock()
        self._closed = False
        _workers.add(self)

    def call(
        self,
        function: Callable[..., Value],
        *args: Any,
        seconds: float | None,
        folder: str | None = None,
    ) -> Value:
        """Return `function(*args)`, or raise `Inconclusive` if it hangs or its process dies."""
        request = folder, cloudpickle.dumps(function), cloudpickle.dumps(args)
        with self._turn:
            try:
                if self._process is None and not self._closed:
                    self._process = _Process()
                    self._end = weakref.finalize(self, self._process.end)
                if self._process is None or self._closed:
                    raise Inconclusive("the worker was stopped")
                answer = self._process.ask(request, seconds)
            except BaseException:
                self._stop()
                raise
        value, error = pickle.loads(answer)
        if error is not None:
            raise error
        return value

    def close(self) -> None:
        """End the process for good, even while another thread waits for its answer."""
        self._closed = True
        if process := self._process:
            process.kill()
        with self._turn:
            self._stop()

    def _stop(self) -> None:
        self._process = None
        self._end()

    def _after_fork(self) -> None:
        self._turn = threading.Lock()
        if self._process:
            self._process.disown()
        self._stop()


_workers: weakref.WeakSet[Worker] = weakref.WeakSet()
_shared = Worker()


def _after_fork() -> None:
    for worker in _workers:
        worker._after_fork()


if _POSIX:
    os.register_at_fork(after_in_child=_after_fork)


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """The worker's side: answer each request with a value or an exception."""
    if _POSIX:
        _end_with_parent(int(sys.argv[1]))
    del sys.argv[1:]
    collect_seldom()
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Standard output belongs to the report, so what a task prints goes to standard error.
    os.dup2(2, 1)
    printed = sys.stdout = sys.stderr = outlive_readers(sys.stderr)
    with suppress(EOFError, BrokenPipeError):
        while True:
            folder, named, args = pickle.load(requests)
            with suppress(Exception):  # It is raised again below.
                pickle.loads(named)
            _send(answers, "begun")
            answer = _answer(folder, named, args)
            with suppress(ValueError):
                printed.flush()
            _send(answers, answer)


def _answer(folder: str | None, named: bytes, args: bytes) -> bytes:
    try:
        with suppress(OSError):  # Relative paths hold wherever the file system is shared.
            os.chdir(folder or os.curdir)
        return cloudpickle.dumps((pickle.loads(named)(*pickle.loads(args)), None))
    except BaseException as error:
        if not isinstance(error, InputError | Inconclusive):
            error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        try:
            pickle.loads(answer := cloudpickle.dumps((None, error)))
        except Exception:
            return pickle.dumps((None, RuntimeError(f"{type(error).__name__}: {error}")))
        return answer


def _end_with_parent(lifeline: int) -> None:
    """A parent that is killed cannot stop its workers."""
    import fcntl

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    # A long call to C keeps that thread from running. On Linux, SIGIO then ends the group.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def call_with_deadline(function: Callable[..., Value], *args: Any, seconds: float) -> Value:
    """Run one call in a reused process. Unevaluated SymPy trees do not survive the trip."""
    return _shared.call(function, *args, seconds=seconds)


class Pool:
    """Workers with a deadline for each task. A task that hangs or dies spoils no other's result.

    They are `jobs` local processes, or else those of `executor`: any `concurrent.futures`
    executor, or the address of a Dask scheduler. Each task starts in the caller's folder.
    """

    def __init__(
        self,
        jobs: int | None = None,
        seconds: float | None = None,
        executor: Executor | str | None = None,
    ) -> None:
        self._options = {"seconds": seconds, "folder": os.getcwd()}
        self._futures: set[Future[Any]] = set()
        self._closing = ExitStack()
        self._run: Callable[..., Any] = partial(_as_guest, uuid4().hex)
        self._queued = _QUEUED
        if isinstance(executor, str):
            executor = self._closing.enter_context(_dask(executor))
        elif executor is None:
            jobs = jobs or _cores()
            idle: SimpleQueue[Worker] = SimpleQueue()
            executor = self._closing.enter_context(ThreadPoolExecutor(jobs))
            for _ in range(jobs):
                idle.put(worker := Worker())
                self._closing.callback(worker.close)
            self._run, self._queued = partial(_on_idle, idle), 4 * jobs
        self._executor = executor

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        for future in list(self._futures):
            future.cancel()
        self._closing.close()

    def call(self, function: Callable[..., Value], *args: Any) -> Value:
        return self._submit(function, *args).result()

    def each(
        self, function: Callable[[Item], Value], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Value | BaseException]]:
        """Yield each item with its value or its exception, in the order in which they finish."""
        waiting, running = iter(items), dict[Future[Value], Item]()
        finished: SimpleQueue[Future[Value]] = SimpleQueue()
        while True:
            for item in islice(waiting, self._queued - len(running)):
                running[future := self._submit(function, item)] = item
                future.add_done_callback(finished.put)
            if not running:
                return
            future = finished.get()
            yield running.pop(future), future.exception() or future.result()

    def _submit(self, function: Callable[..., Value], *args: Any) -> Future[Value]:
        # One closed call, since Dask would take the arguments apart.
        future = self._executor.submit(partial(self._run, function, *args, **self._options))
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        return future


def _cores() -> int:
    from loky import cpu_count  # It knows a container's share.

    return cpu_count()


def _on_idle(idle: SimpleQueue[Worker], *call: Any, **options: Any) -> Any:
    worker = idle.get()
    try:
        return worker.call(*call, **options)
    finally:
        idle.put(worker)


_guests = threading.local()


def _as_guest(pool: str, *call: Any, **options: Any) -> Any:
    """Run on another's executor, whose threads can neither be stopped nor keep a precision."""
    if getattr(_guests, "pool", None) != pool:
        # The last pool's worker has imported files that may have changed since. It ends here.
        _guests.pool, _guests.worker = pool, Worker()
    return _guests.worker.call(*call, **options)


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
