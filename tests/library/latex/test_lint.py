"""Slips in a paper that has no marks."""

import pytest

from kernlemma._lint.papers import lint


def test_a_slip_is_found_with_its_line_and_witness(paper, command):
    text = r"""
        Since $(u - 1)(u + 1) = u^2 - 1$ and $r = u/2$,
        \begin{align*}
          \frac{1}{u - 1} - \frac{1}{u + 1} &= \frac{u + 1 - (u - 1)}{u^2 - 1} \\
            &= \frac{2u}{u^2 - 1}.
        \end{align*}
    """
    finished = command("lint", paper(text), "--json")
    (finding,) = finished.json["findings"]
    assert (finished.code, finding["line"], list(finding["witness"])) == (1, 4, ["u"])
    assert finding["reading"] == "(u + 1 - (u - 1))/(u^2 - 1) = 2*u/(u^2 - 1)"
    assert (finished.json["read"], finished.json["skipped"]) == (3, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"Hence $(s + t)^2 = s^2 + t^2$.", "false unless s = 0 or t = 0"),
        (r"Hence $s^2 s^3 = s^6$.", "false unless s = 0 or s = 1"),
        (r"Hence $2st \ge s^2 + t^2$.", "false unless the text rules out s = "),
        (r"Hence $\frac12 + \frac13 = \frac25$.", "false unless"),
    ],
)
def test_finding(paper, text, message):
    (finding,) = lint([paper(text)]).findings
    assert finding.message.startswith(message)


@pytest.mark.parametrize(
    "text",
    [
        r"We solve $t(t + 1) = 2t + 6$ for $t$.",
        r"Since $s + t = 1$, we have $s(1 - t) + t = s^2 + t$.",
        r"Hence $t^2 \le t$.",
        r"Hence $\frac{2}{3} = 0.667$.",
        r"Hence $D^2/\eta = \eta D$.",
        r"Hence $(ea)b = ab$ and $e < 1$.",
        r"The update is $t = t + 1$.",
        r"Then $V D V^T + c I = V (D + c I) V^T$.",
        r"Then $f(s + t) = f(t + s) + \unknown$ and $\left( s = $.",
    ],
)
def test_what_a_likely_hypothesis_explains_is_no_finding(paper, text):
    assert lint([paper(text)]).findings == []


def test_a_missing_part_is_named(paper, command):
    finished = command("lint", paper(r"\input{gone} $2x = x + x$"))
    assert finished.code == 0
    assert "not read: gone" in finished.out
