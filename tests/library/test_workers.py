import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kernlemma._base import workers
from kernlemma._base.errors import Inconclusive, InputError
from kernlemma._base.workers import Pool


@pytest.fixture(params=["local", "threads"])
def pool(request):
    guest = request.param == "threads"
    with ThreadPoolExecutor(1) as threads, Pool(1, 1, threads if guest else None) as pool:
        yield pool


def test_a_task_that_raises_dies_or_hangs_spoils_no_other(pool):
    found = dict(pool.each(int, ["1", "one", "3"]))
    assert (found["1"], type(found["one"]), found["3"]) == (1, ValueError, 3)
    with pytest.raises(Inconclusive, match="died"):
        pool.call(os._exit, 1)
    with pytest.raises(Inconclusive, match="time limit of 1 s"):
        pool.call(time.sleep, 600)
    assert pool.call(os.getpid) != os.getpid()


def test_on_another_executor_each_pool_starts_afresh_in_the_callers_folder(tmp_path, monkeypatch):
    with ThreadPoolExecutor(1) as threads:
        old = Pool(executor=threads).call(os.getpid)
        monkeypatch.chdir(tmp_path)
        pool = Pool(executor=threads)
        monkeypatch.undo()
        assert Path(pool.call(os.getcwd)) == tmp_path.resolve()
        assert old != pool.call(os.getpid) == pool.call(os.getpid)


def test_leaving_a_pool_drops_the_tasks_that_wait(tmp_path):
    paths = [tmp_path / str(k) for k in range(200)]
    with ThreadPoolExecutor(1) as threads, Pool(executor=threads) as pool:
        next(pool.each(lambda path: path.touch() or time.sleep(0.1), paths))
    assert paths[0].exists()
    assert not paths[-1].exists()


def test_each_task_starts_in_the_callers_folder(pool, tmp_path):
    pool.call(os.chdir, tmp_path)
    assert pool.call(os.getcwd) == os.getcwd()


def test_tasks_are_taken_only_as_workers_come_free():
    items = iter(range(1000))
    with Pool(1) as pool:
        next(pool.each(abs, items))
    assert next(items) < 10


def run(source):
    prelude = "import os, time\nfrom kernlemma._base.workers import call_with_deadline as call\n"
    # Its pipes close only once every worker has ended too.
    command = [sys.executable, "-c", prelude + source]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.skipif(os.name != "posix", reason="forks")
def test_a_forked_daemon_has_a_worker_of_its_own():
    finished = run("""
import multiprocessing
def worker(): return call(os.getpid, seconds=60)
first = worker()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(worker) != first == worker())
""")
    assert (finished.stdout, finished.stderr) == ("True\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the call to C must return first")
def test_a_worker_ends_with_its_parent_even_inside_a_call_to_c():
    finished = run("call(lambda: os.kill(os.getppid(), 9) or sum(range(10**11)), seconds=600)")
    assert finished.returncode == -9


def test_a_scheduler_that_does_not_answer_is_bad_input(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask cluster"):
            Pool(executor=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
