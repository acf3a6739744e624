"""`kernlemma verify paper.tex`, and all that serves claims."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from kernlemma import InputError
from kernlemma._latex.paper import displays

SLIP = r"""
    \newcommand{\sq}[1]{\left(#1\right)^2}
    % kl: let p, q: positive
    % kl: check
    \begin{align}
      \sq{p + q} &= p^2 + 2pq \notag \\
                 &\quad + q^2 \label{eq:square} \\
                 &\le p^2 + q^2. \label{eq:last}
    \end{align}
    \[ 1 = 2 \]
    % kl: check
    $$ \frac{p}{p + q} < 1 $$
"""


def test_a_failure_reads_like_a_compilers(paper, here):
    finished = here("verify", paper(SLIP))
    assert finished.code == 1
    lines = finished.out[finished.out.index("paper.tex:7: step 2 is false") :].splitlines()
    assert lines[1].split(None, 1) == ["source", r"&\le p^2 + q^2. \label{eq:last}"]
    assert lines[2].endswith("p^2 + 2*p*q + q^2 <= p^2 + q^2")
    assert lines[3].split()[:3] == ["witness", "p", "="]
    assert "2 claims: 1 proved, 1 refuted." in finished.out


def test_each_display_is_a_claim_whose_certificate_is_replayed(paper, here):
    out = here("verify", paper(SLIP), "--json").out
    found = [
        (c["id"], c["verdict"], c.get("step"), c.get("line")) for c in json.loads(out)["claims"]
    ]
    assert found == [("eq:square", "refuted", 2, 7), ("paper.tex:11", "proved", None, None)]
    assert here("recheck", paper(out, "run.json"), "--json").json["checked"] == 2
    assert here("recheck", "run.json").code == 0
    assert here("recheck", paper(out.replace("< 1", "< 1/2"), "run.json")).code == 1
    assert here("show", "paper.tex", "paper.tex:11").code == 0


def test_workers_give_the_same(paper, command):
    claims = command("verify", paper(SLIP), "--jobs", 2, "--json").json["claims"]
    assert [claim["verdict"] for claim in claims] == ["refuted", "proved"]


def test_the_page_typesets_each_step_and_keeps_the_source_as_text(paper, here):
    here("verify", paper(SLIP.replace("{eq:last}", "{x} % <script>")), "--html", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert (page.count('class="step proved"'), page.count('class="step refuted"')) == (2, 1)
    assert page.count("<math") == 3
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_a_baseline_follows_a_display_that_has_moved(paper, here):
    sound = SLIP.replace(r"&\le", r"&\ge")
    paper(here("verify", paper(sound), "--json").out, "old.json")
    assert here("verify", paper("\n\n\n" + sound), "--baseline", "old.json").code == 0
    unmarked = paper("".join(sound.rsplit("% kl: check", 1)))
    finished = here("verify", unmarked, "--baseline", "old.json")
    assert (finished.code, "paper.tex:11: missing" in finished.out) == (1, True)


def test_pytest_runs_a_paper_only_when_it_is_named(paper):
    def run(*arguments):
        options = "-p", "no:hypothesispytest", "-p", "no:cacheprovider"
        command = [sys.executable, "-m", "pytest", *options, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    out = run(paper(SLIP))
    assert "1 failed, 1 passed" in out
    assert "paper.tex:7: step 2 is false" in out
    assert "no tests ran" in run()


def test_an_unreadable_display_is_bad_input_and_costs_no_other(paper, here):
    finished = here("verify", paper("% kl: check\n\\[ \\rate x = x \\]\n" + SLIP), "--json")
    assert finished.code == 2
    assert [c["verdict"] for c in finished.json["claims"]] == ["inconclusive", "refuted", "proved"]
    assert "paper.tex:2" in finished.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        (r"\[ \|u + v\| \le \|u\| + \|v\| \]", "u: vector(n); v: vector(n)"),
        (r"For $w \in \mathbb{R}^d$, \[ \|w\| \ge 0 \]", "w: vector(d)"),
        (r"\[ \sum_{t=1}^T \|g_t\|^2 \ge 0 \]", "g: sequence(vector(d))"),
        (r"Let $F = z^2$. \[ \Pr(Y > s) \le F(s, 1) \]", "Y: random"),
        ("% kl: let X: matrix(n, d)\n\\[ \\|Xw - y\\| \\ge 0 \\]", "w: vector(d); y: vector(n)"),
        (r"\[ \sum_{i=1}^n \mathbb{E}[Z_i] = 0 \]", "Z: iid"),
        (r"Let $c > 0$. \[ \sqrt{c^2} = c \]", "c: positive"),
    ],
)
def test_the_missing_mark_is_printed(paper, here, text, mark):
    assert f"% kl: let {mark}" in here("verify", paper(f"% kl: check\n{text}")).out


def test_matrices_do_not_pass_as_numbers(paper, here):
    text = "For $A, B \\in \\mathbb{R}^{2 \\times 2}$,\n% kl: check\n\\[ AB = BA \\]"
    finished = here("verify", paper(text))
    assert finished.code == 2
    assert "% kl: let A: matrix(2, 2); B: matrix(2, 2)" in finished.out
    assert here("verify", paper("% kl: let A, B: real\n" + text)).code == 0


def test_the_identity_is_never_a_number_beside_matrices(paper, here):
    text = r"""
        % kl: let K: psd(n); c: positive
        % kl: check
        \[ \operatorname{tr}(K + c I_n) \ge \operatorname{tr}(c I_n) = cn \]
        % kl: check
        \[ K + c I_n \succeq c I \succ 0 \]
        % kl: check
        \[ \operatorname{tr}(c I) = cn \]
    """
    claims = here("verify", paper(text), "--json").json["claims"]
    assert [claim["verdict"] for claim in claims] == ["proved", "proved", "inconclusive"]


def test_a_mark_ends_with_its_environment_or_a_new_declaration(paper, here):
    check = "% kl: check\n\\[ |x| = x \\]\n"
    inside = f"\\begin{{proof}}\n% kl: assume x \\ge 0\n{check}\\end{{proof}}\n"
    anew = f"% kl: let x: real\n% kl: assume x > 1\n{check}% kl: let x: real\n{check}"
    claims = here("verify", paper(inside + check + anew), "--json").json["claims"]
    assert [claim["verdict"] for claim in claims] == ["proved", "refuted", "proved", "refuted"]
    assert "x >= 0 ceased to hold at paper.tex:5" in " ".join(claims[1]["evidence"])
    assert "x > 1 ceased to hold at paper.tex:12" in " ".join(claims[-1]["evidence"])


def test_macros_are_followed_across_files(paper):
    paper(r"\DeclarePairedDelimiter\abs{\lvert}{\rvert} \def\half{\frac12}", "macros.tex")
    paper("\n\n% kl: check\n\\[ \\abs*{\\half x} \\ge \\low \\]", "parts/one.tex")
    main = r"""
        \input{macros} \newcommand{\low}{0} % \renewcommand{\low}{1}
        \iffalse \renewcommand{\low}{2} \fi {\renewcommand{\low}{3}}
        \begin{verbatim} \renewcommand{\low}{4} \end{verbatim}
        \newcommand{\hide}[1]{} \hide{\gdef\low{5}}
        \input parts/one
    """
    (display,) = displays(paper(main))
    assert (display.id, display.reading) == (f"{Path('parts/one.tex')}:3", "abs(1/2*x) >= 0")


DOUBLING = "".join(f"% kl: let a{k + 1} = a{k}*a{k} + a{k}\n" for k in range(30))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (r"\[ x = x \]", "has no marks: write `% kl: check`"),
        ("% kl: chekc\n\\[ x = x \\]", "paper.tex:1: .* write `% kl: check`"),
        ("% kl let x: positive" + SLIP, "paper.tex:1: .* write `% kl: let`"),
        ("% kl: let x: postive" + SLIP, "paper.tex:1: unknown type"),
        (SLIP + "% kl: check", "no display follows"),
        ("\\[ x\n% kl: check\n= x \\]", "paper.tex:2: .* before the formula"),
        (r"\input{paper}", "inputs itself"),
        (r"\input{../other}", "not inside the folder"),
        (r"\input{nowhere}", "no such file"),
        (r"\def\again{$x$ \again} \again", "calls itself"),
        (DOUBLING, "too large"),
    ],
)
def test_bad_input(paper, text, said):
    with pytest.raises(InputError, match=said):
        displays(paper(text))


def test_an_older_encoding_is_read_and_a_binary_file_is_not(paper):
    Path(paper("")).write_bytes("Fejér\n% kl: check\n\\[ y = y \\]".encode("latin-1"))
    assert displays("paper.tex")[0].reading == "y = y"
    Path("paper.tex").write_bytes(SLIP.encode("utf-16"))
    with pytest.raises(InputError, match="not UTF-8"):
        displays("paper.tex")


def test_a_link_out_of_the_folder_is_not_followed(paper):
    Path(paper("", "inner/part.tex")).unlink()
    Path("inner/part.tex").symlink_to(Path(paper(SLIP)).resolve())
    with pytest.raises(InputError, match="not inside the folder"):
        displays(paper(r"\input{part}", "inner/main.tex"))


@pytest.mark.parametrize("macro", [r"\def\a#1{\a#1}", r"\def\a#1{\a{#1#1}}"])
def test_a_macro_that_loops_costs_only_its_display(paper, macro):
    found = displays(paper(f"{macro}\n% kl: check\n\\[ \\a x = 1 \\]\n% kl: check\n\\[ y = y \\]"))
    assert "limit" in found[0].relations[0].problem
    assert found[1].reading == "y = y"
