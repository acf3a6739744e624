import json
import math
import os
import re
import shutil
import subprocess
from html import unescape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlemma as kl
from kernlemma._base.settings import Settings
from kernlemma._ledger.claim import Entry, Outcome
from kernlemma._ledger.discovery import select
from kernlemma._ledger.runner import Run
from kernlemma._reports import charts, html, latex, mathematics, terminal
from kernlemma._reports.figures import save_plots
from kernlemma._reports.ledger import ledger
from kernlemma._reports.outline import Outline
from kernlemma._reports.overview import Overview

AWKWARD = ["<script>alert(1)</script>", "50% of x_1", r'"><img src=x> \input{x} $&#^~ --seed']
PLOT = kl.Plot(AWKWARD[0], AWKWARD[1], "$y", (kl.Curve(AWKWARD[2], (0, 1, 2), (0, 1, 4)),))


def outcome(id, verdict="refuted", **fields):
    """The id stands wherever a user's text can."""
    result = kl.Result(
        verdict=verdict,
        basis="exact",
        witness={id: id} if verdict == "refuted" else None,
        evidence=[id],
        steps=[kl.Step(id, r"\frac{1}{2}")],
        tables=[kl.Table(id, [id], [[id]])],
        plots=[PLOT],
    )
    known = {"statement": id, "commentary": (id,), "expected": verdict, "file": "mine.py"}
    return Outcome(Entry(id=id, **known | fields), result)


RUN = Run(
    (
        outcome("lemma", severity="misprint", latex=r"\|x\| \le 1,\quad \text{<b>} ε % remark"),
        outcome("lemma/corrected", "proved", statement="‖f̂₀ − ȳ‖ ≤ 10⁻⁶ aᵢⱼᵀ for A ⪰ 0 (é, 漢, ж)"),
        outcome("theorem", "supported", rests_on=("lemma", "corollary", "elsewhere")),
        outcome("corollary", severity="false", rests_on=("theorem",), latex=r"\input{absent}"),
        outcome("system", latex=r"\begin{align} a &\coloneqq b \\ c &= d \end{align}"),
        outcome("[remark]", "inconclusive"),
        *(outcome(text, error=text, fix=text, survives=text, where=text) for text in AWKWARD),
    ),
    Settings(seed=3),
)


FAMILY = Run(
    (
        outcome("first", "proved", where="§1"),
        outcome("guess", aside="conjecture"),
        outcome("hole", severity="gap", error="A case is missing."),
        outcome("result", severity="false", cause="step"),
        outcome("step", severity="gap", cause="slip"),
        outcome("slip", severity="misprint", error="A sign.", fix="Flip it.", survives="Barely."),
        outcome("mended", "supported", cause="slip"),
    ),
    Settings(),
)


def test_an_error_touches_all_that_rests_on_it():
    overview = Overview(RUN)
    assert overview.touches("lemma") == ("theorem", "corollary")
    assert overview.correction("lemma").entry.id == "lemma/corrected"
    assert overview.related("lemma/case") == ("lemma/corrected",)


def test_a_correction_that_does_not_hold_is_not_offered():
    run = Run((outcome("a"), outcome("a/corrected", "inconclusive")), Settings())
    assert Overview(run).correction("a") is None


def test_errors_fold_under_their_root_which_is_as_grave_as_the_worst():
    outline = Outline.of(FAMILY.outcomes)
    roots = [(root.severity, [each.id for each in root.members]) for root in outline.roots]
    assert roots == [("false", ["slip", "result", "step"]), ("gap", ["hole"])]
    assert [each.id for each in outline.apart + outline.rest] == ["guess", "first", "mended"]


def test_no_error_is_lost_to_a_cause_that_is_absent_or_circular():
    causes = {"a": "b", "b": "a", "c": "a", "d": "absent", "e": "e"}
    roots = Outline.of(outcome(id, cause=cause) for id, cause in causes.items()).roots
    assert sorted(each.id for root in roots for each in root.members) == list(causes)


@pytest.mark.parametrize(
    "written",
    [html.page, latex.document, lambda run: terminal.as_text(terminal.verdicts(run.outcomes), 200)],
)
def test_every_report_opens_with_the_root_errors(written):
    text = written(FAMILY)
    order = ["2 root errors", "A sign.", "Flip it.", "Barely.", "A case is", "guess", "mended"]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize("detailed", [None, RUN.outcomes[:1]])
def test_every_link_stays_in_the_page(detailed):
    page = html.page(RUN, detailed)
    targets = {f"#{id}" for id in re.findall(r' id="(.*?)"', page)}
    assert set(re.findall(r' href="(.*?)"', page)) <= targets | {"data:,"}
    assert "kernlemma show mine.py lemma --seed 3" in page
    assert page.index("root errors") < page.index("<article")


def test_the_command_writes_both_documents(write, here):
    file = write("kl.claim('λ-lemma')(lambda: got('refuted'))")
    assert here("verify", file, "--html", "r.html", "--latex", "e.tex", "--json").json["claims"]
    assert "λ-lemma" in Path("r.html").read_text(encoding="utf-8")
    assert r"\lambda" in Path("e.tex").read_text(encoding="ascii")


@pytest.fixture
def local_address():
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/a.png"
        server.shutdown()


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")
def test_in_a_browser_text_stays_text_and_no_request_leaves_the_page(tmp_path, local_address):
    def open_in_browser(name, page):
        (tmp_path / name).write_text(page, encoding="utf-8")
        log = tmp_path / f"{name}.json"
        options = [
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
            *("--disable-background-networking", "--disable-component-update", "--dump-dom"),
            *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
            f"--user-data-dir={tmp_path / 'profile'}",
            f"--log-net-log={log}",
            "--enable-logging=stderr",
            *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        ]
        command = ["chromium", *options, (tmp_path / name).as_uri()]
        shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        events = [event.get("params", {}) for event in json.loads(log.read_text())["events"]]
        # The browser's own requests have no initiator; those of a file have the origin null.
        return shown, [event["url"] for event in events if event.get("initiator") == "null"]

    shown, requests = open_in_browser("report.html", html.page(RUN))
    assert requests == []
    assert "Content Security Policy" not in shown.stderr  # nor was any attempt blocked
    assert not re.search("<script|<img|<b>[^<]*</mtext>", re.sub(r'="[^"]*"', "", shown.stdout))
    assert all(f"<p>{text}</p>" in unescape(shown.stdout) for text in AWKWARD)
    assert "<mfrac>" in shown.stdout
    assert shown.stdout.count("<svg") == len(RUN.outcomes)
    # A request would have been seen, as this one is.
    _, requests = open_in_browser("control.html", f'<img src="{local_address}">')
    assert local_address in requests


def compiled(source, engine, folder):
    if not shutil.which(engine):
        pytest.skip(f"there is no {engine} on PATH")
    (folder / "errata.tex").write_text(source, encoding="ascii")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "errata.tex"]
    finished = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    assert finished.returncode == 0, finished.stdout.decode(errors="replace")[-800:]
    return folder / "errata.pdf"


@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_the_errata_compile_and_text_stays_text(engine, tmp_path):
    pdf = compiled(latex.document(RUN), engine, tmp_path)
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on PATH")
    printed = subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8")
    for text in [*AWKWARD, r"\input{absent}", "[U+6F22]"]:
        assert text in printed


def test_errata_compile_whatever_the_characters(tmp_path):
    codes = [
        *range(0x500),
        *range(0x1D00, 0x2C00),
        *range(0xFB00, 0xFB07),
        *range(0x1D400, 0x1D800),
    ]
    run = Run((outcome("all", commentary=tuple(f"a{chr(code)}b" for code in codes)),), Settings())
    assert compiled(latex.document(run), "pdflatex", tmp_path).exists()


def test_scripts_and_accents_are_typeset():
    assert latex.text("10⁻¹²xᵢⱼ") == r"10\textsuperscript{\ensuremath{{-}}12}x\textsubscript{ij}"
    assert r"\hat" in latex.text("f̂")
    assert latex.text("ȳ") == latex.text("y\u0304")


def test_a_formula_breaks_only_at_its_outermost_spaces():
    inner = r"\left(a\quad b\right){c\quad d}\{"
    assert mathematics.pieces(rf"{inner},\qquad e") == [f"{inner},", " e"]


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=5))
def test_any_curve_is_drawn_inside_its_frame(points):
    curve = kl.Curve("c", [x for x, _ in points], [y for _, y in points])
    chart = charts.chart(kl.Plot("", "", "", (curve,)))
    for x, y in re.findall(r"([\d.]+) ([\d.]+)", chart.marks[0].path):
        assert charts.LEFT <= float(x) <= charts.RIGHT
        assert charts.TOP <= float(y) <= charts.BOTTOM
    for axis in (chart.x, chart.y):
        assert len({label for _, label in axis.ticks()}) == len(axis.ticks()) >= 2


def test_points_lie_at_their_ticks_and_a_line_breaks_at_a_missing_value():
    curve = kl.Curve("c", (0, 1, 2, 4), (10, 20, math.nan, 50))
    chart = charts.chart(kl.Plot("", "", "", (curve,)))
    x, y = ({label: f"{at:g}" for at, label in axis.ticks()} for axis in (chart.x, chart.y))
    assert chart.marks[0].path == f"M{x['0']} {y['10']} {x['1']} {y['20']}M{x['4']} {y['50']}h0"
    assert float(y["50"]) < float(y["10"])


def test_plots_are_saved_as_a_figure(tmp_path):
    save_plots([PLOT], tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    with pytest.raises(kl.InputError, match=r"ends in \.png"):
        save_plots([PLOT], tmp_path / "a.txt")
    assert os.listdir(tmp_path) == ["a.svg"]


def test_the_claims_that_ship_are_typeset_and_linked():
    entries = select([], on_request=True).entries
    ids = {entry.id for entry in entries}
    formulas = {e.id: mathematics.pieces(e.latex or "") for e in entries}
    assert [id for id, pieces in formulas.items() if not all(map(mathematics.mathml, pieces))] == []
    assert [(e.id, other) for e in entries for other in e.rests_on if other not in ids] == []


def test_the_ledger_is_current():
    page = Path(__file__).parents[3] / "docs" / "ledger.md"
    hint = "run: python -m kernlemma._reports.ledger docs/ledger.md"
    assert page.read_text(encoding="utf-8") == ledger(), hint
