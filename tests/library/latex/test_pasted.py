"""LaTeX in the public checks."""

import subprocess
import sys

import pytest

import kernlemma as kl


def test_an_answer_gives_the_plain_reading(command):
    finished = command("check", r"\sqrt{x^2} = x", "--assume", r"x \le \tfrac12", "--json")
    assert (finished.code, finished.json["reading"]) == (1, "sqrt(x^2) = x")
    assert finished.json["certificate"]["assume"] == ["x <= 1/2"]


@pytest.mark.parametrize("right", ["p*q", "pq", "$pq$", r"p \cdot q"])
def test_each_side_of_an_identity_is_read_as_what_it_is(right):
    found = kl.identity(r"$\frac{2pq}{2}$", right)
    assert (found.verdict, found.reading) == ("proved", "2*p*q/2 = p*q")


def test_the_steps_of_a_derivation_are_read_and_typeset():
    found = kl.derivation(r"\left(p + q\right)^2", "= p^2 + 2pq + q^2", r"\le p^2 + q^2")
    assert (found.step, found.reading) == (2, "(p + q)^2 = p^2 + 2*p*q + q^2 <= p^2 + q^2")
    assert found.steps[1].latex == r"p^{2} + 2 p q + q^{2} \le p^{2} + q^{2}"
    assert kl.derivation(r"\begin{align} |x| &\ge x \\ &\ge x + 1 \end{align}").step == 2


def test_a_closed_form_is_typeset():
    assert "<mfrac>" in kl.identity("x/2 + x/3", "5*x/6")._repr_html_()


def test_a_rate():
    found = kl.rate(r"\frac{\ln n}{n}", r"\mathcal{O}(1/n)", limit=r"n \to \infty")
    assert (found.verdict, found.reading) == ("refuted", "log(n)/n = O(1/n)")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (r"1 - 1/e \ge \frac12", r"write \\mathrm"),
        (r"x^2 \le x \quad \text{(if small)}", "false as it stands"),
        (r"\sum_{k=1}^2 k + 1 = 5", r"or as sum\(k \+ 1"),
    ],
)
def test_what_may_be_misread_is_not_refuted(typed, said):
    with pytest.raises(kl.InputError, match=said):
        kl.check(typed)


def test_a_name_that_may_be_a_term_of_a_sequence():
    with pytest.raises(kl.InputError, match=r"declare a\[0\] = a_0"):
        kl.check("$a_1 = 2a_0$", let="a_0: real; a[t+1] = 2*a[t]")


def test_a_hedge_costs_no_proof():
    assert kl.check(r"x^2 \ge 0 \quad \text{(if small)}").verdict == "proved"


def test_plain_text_loads_no_translator():
    code = r"import sys, kernlemma as kl; print(kl.check('`\\a`^2 >= 0').verdict, *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.startswith("proved")
    assert "_latex." not in printed
