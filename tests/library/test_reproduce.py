import gzip
import json
import os
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

import kernlemma as kl
from kernlemma._cli.app import main
from kernlemma._paper import mnist, reproduce, results, table_2

DECAY = Path(__file__).parents[2] / "examples" / "decay.csv"
SMALL = {"data": DECAY, "target": "amount", "perturbations": 4}


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(reproduce, "_performed", lambda tasks, *_: ((t, t()) for t in tasks))


def series(run, estimator, measure, case=None):
    wanted = (case or run.series[0].case, estimator, measure)
    return next(s for s in run.series if (s.case, s.estimator, s.measure) == wanted)


def test_a_ratio_is_judged_by_its_interval():
    rng = np.random.default_rng(0)
    base, noise = rng.uniform(1, 100, 10), rng.uniform(0.9, 1.1, 10)
    assert results.exceeds(2 * base * noise, base, "").verdict == "supported"
    assert results.exceeds(2 * base * noise, base, "", by=3).verdict == "refuted"
    assert results.exceeds(1.01 * base * noise, base, "").verdict == "inconclusive"


def test_too_few_repeats_do_not_agree_with_everything():
    verdicts = [
        results.agrees({"cell": (np.array(draws), published)}, "").verdict
        for draws, published in (([1, 1.1], 1.2), ([1, 1.1], 6), ([1, 1.1] * 3, 6))
    ]
    assert verdicts == ["supported", "inconclusive", "refuted"]


def test_many_cells_that_are_true_draws_agree():
    draws = np.random.default_rng(0).lognormal(0, 0.05, size=(500, 6))
    cells = {str(k): (row[1:], row[0]) for k, row in enumerate(draws)}
    assert results.agrees(cells, "").verdict == "supported"


def test_about_one_true_draw_in_a_hundred_is_not_covered():
    draws = np.random.default_rng(0).lognormal(size=(4000, 6))
    assert 20 < sum(not results.covered(row[1:], row[0]) for row in draws) < 60


def test_figure_1_has_the_u_shape_in_setting_1_only(in_process):
    run = kl.reproduce("Figure 1", repeats=2, lams=[1e-9, 1e-4, 1])
    assert run.best_lam == {"setting 1": 1e-4, "setting 2": 1e-9}
    assert series(run, "standard", "Lip", "setting 1").mean[0] == pytest.approx(3.1, rel=0.15)
    assert series(run, "standard", "MSE", "setting 2").mean[0] == pytest.approx(0.017, rel=0.4)


def test_table_2_starts_from_zero_and_the_summed_loss_is_faster():
    draw = table_2._draw(0.1, (1, 50), np.random.default_rng(0))
    assert draw["mean loss", "MSE"][0] == pytest.approx(8 / 15, rel=0.15)
    assert draw["summed loss", "MSE"][0] == pytest.approx(draw["mean loss", "MSE"][1], rel=0.05)


def test_a_users_table_is_scored_on_held_out_rows_in_any_units(in_process, tmp_path):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 60))

    def run(scale, y):
        rows = np.column_stack([scale * x, np.ones(60), y])
        np.savetxt(tmp_path / "t.csv", rows, delimiter=",", header="x,one,y", comments="")
        return kl.reproduce("figure-1", **SMALL | {"data": tmp_path / "t.csv", "target": "y"})

    signal, rescaled, pure_noise = run(1, np.sin(x)), run(1e6, np.sin(x) + 50), run(1, noise)
    least = min(series(signal, "augmented", "MSE").mean)
    assert least < 0.02
    assert min(series(rescaled, "augmented", "MSE").mean) == pytest.approx(least, rel=1e-5)
    assert min(series(pure_noise, "augmented", "MSE").mean) > 0.8 * noise.var()
    assert signal.best_lam["y"] < 1e-3 < pure_noise.best_lam["y"]


def test_a_fit_lost_to_round_off_is_named_and_never_best(in_process):
    run = kl.reproduce("figure-1", **SMALL, eps=1e-7, lams=[0, 1], repeats=2)
    assert run.best_lam == {"amount": 1}
    assert "round-off has taken the augmented fit at 0" in run.notices[-1]


def test_the_command(in_process, tmp_path, capsys):
    command = ["reproduce", "figure-1", "--data", str(DECAY), "--target", "amount"]
    command += ["--perturbations", "4", "--repeats", "3"]
    assert main([*command, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["format"], len(record["series"][0]["draws"])) == (1, 3)
    assert main([*command, "--plot", str(tmp_path / "curves.svg")]) == 0
    best = record["best_lam"]["amount"]
    assert f"the best λ is {best:.2g} = {best / 0.01:.2g} ε²" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "curves.svg").read_text(encoding="utf-8")


def test_an_interrupted_plot_leaves_the_old_file(in_process, tmp_path, monkeypatch):
    def interrupted(figure, path, **options):
        Path(path).write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupted)
    (plot := tmp_path / "curves.png").write_text("old")
    command = ["reproduce", "figure-1", "--data", str(DECAY), "--target", "amount", "--lam", "1"]
    assert main([*command, "--repeats", "2", "--plot", str(plot)]) == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tabel-1", {}, "'table-1'"),
        ("figure-1", {"repeats": 1}, "repeats must be"),
        ("figure-1", {"eps": 0}, "needs eps > 0"),
        ("figure-1", {"eps": float("nan")}, "eps must be"),
        ("figure-1", {"lams": [-1]}, "lam must be"),
        ("figure-1", {"target": "y"}, "goes with 'data'"),
        ("figure-1", {"data": DECAY}, "needs a target"),
        ("table-2", {"data": DECAY}, "no option 'data'"),
        ("table-1", {"pixel_scale": 0}, "pixel_scale"),
        ("table-1", {"mnist": DECAY.parent}, "train-images-idx3-ubyte"),
    ],
)
def test_bad_options(name, options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.reproduce(name, **options)


def test_idx_files(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(3, 784), dtype=np.uint8)
    content = struct.pack(">4I", 2051, 3, 28, 28) + pixels.tobytes()
    (path := tmp_path / "train-images.idx3-ubyte").write_bytes(content)
    labels = gzip.compress(struct.pack(">2I3B", 2049, 3, 7, 2, 1))
    (tmp_path / "train-labels-idx1-ubyte.gz").write_bytes(labels)
    images, digits, _ = mnist.load(tmp_path)
    assert (images == pixels).all()
    assert list(digits) == [7, 2, 1]
    with pytest.raises(kl.InputError, match="100 are needed"):
        kl.reproduce("table-1", mnist=tmp_path)
    for broken, message in ((content[:-1], "promises"), (b"<html>" * 9, "not MNIST"), (b"", "IDX")):
        path.write_bytes(broken)
        with pytest.raises(kl.InputError, match=message):
            mnist.load(tmp_path)


def test_table_1_has_no_stand_in_for_mnist(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlxtend.data", None)
    with pytest.raises(kl.InputError, match="pip install mlxtend"):
        kl.reproduce("table-1")


@pytest.mark.slow
def test_table_1_names_the_sample(in_process):
    pytest.importorskip("mlxtend")
    run = kl.reproduce("table-1", eps=0, lams=[1e-14, 1], repeats=3)
    assert "mlxtend's sample" in run.choices[0]
    assert series(run, "standard", "MSE").published == (0.2149, None)
    assert series(run, "standard", "MSE").mean[0] == pytest.approx(0.2, rel=0.25)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_serial_result():
    distributed = pytest.importorskip("distributed")
    import psutil

    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker(text, done, total):
            busy = [
                pids[address]
                for address, tasks in client.processing().items()
                if tasks and not killed
            ]
            if busy:
                killed.append(busy[0])
                psutil.Process(busy[0]).kill()

        address = cluster.scheduler_address
        run = kl.reproduce(
            "figure-1", **SMALL, repeats=60, executor=address, progress=kill_a_busy_worker
        )
    assert killed
    assert run == kl.reproduce("figure-1", **SMALL, repeats=60, jobs=1)
