"""What the checker imports, and that a verdict rests on the statement alone."""

import json
import random
import re
import subprocess
import sys

import pytest

import kernlemma as kl

REPLAY = """
import json, sys
import kernlemma._procedures
from kernlemma._checker.replay import replay
for certificate in json.load(sys.stdin):
    replay(certificate)
print(json.dumps(sorted(sys.modules)))
"""


def test_the_checker_imports_no_tactic_and_no_other_mathematics():
    statements = {
        "log(1 + x) <= x": "",
        "sqrt(x^2) = x": "",
        "sum(k, k, 1, n) = n*(n + 1)/2": "n: positive; n: integer",
        "integral(x, x, 0, a) = a^2/2": "",
        "limit(sin(x)/x, x, 0) = 1": "",
        "tr(A*B) = tr(B*A)": "A, B: matrix(n, n)",
        "Var(X) = p*(1 - p)": "X ~ bernoulli(p)",
    }
    certificates = [kl.check(text, let=let).certificate for text, let in statements.items()]
    run = subprocess.run(
        [sys.executable, "-c", REPLAY],
        input=json.dumps(certificates),
        capture_output=True,
        text=True,
        check=True,
    )
    modules = json.loads(run.stdout)
    assert {"sympy", "mpmath", "numpy", "scipy", "clarabel"}.isdisjoint(modules)
    rooms = {name.split(".")[1] for name in modules if name.startswith("kernlemma.")}
    assert rooms == {"_base", "_numbers", "_expr", "_checker", "_procedures"}


@pytest.mark.parametrize(
    ("left", "right", "facts"),
    [
        (["a*b", "b*c", "c*a"], ["a^2", "b^2", "c^2"], []),
        (["a*b", "b*c", "c*a"], ["a^2", "b^2", "c^2/2"], ["a > 0", "b > 0", "c > 0"]),
        (["sqrt(a*b)", "sqrt(b*c)"], ["a/2", "b", "c/2"], ["a >= 0", "b >= 0", "c >= 0"]),
        (["a*b", "b"], ["exp(a)", "b*log(b)"], ["b > 0", "b < c", "c < 1"]),
        (["log(1 + a)", "log(1 + b)"], ["a", "b", "c^2"], ["a > 0", "b > a"]),
    ],
)
def test_names_and_orders_change_no_verdict(left, right, facts):
    draw, outcomes = random.Random(0), set()
    for names in ("abc", "zyx", "qaw"):
        small, large = (" + ".join(draw.sample(side, len(side))) for side in (left, right))
        texts = [draw.choice([f"{small} <= {large}", f"{large} >= {small}"])]
        texts += draw.sample(facts, len(facts))
        new = dict(zip("abc", names, strict=True))
        statement, *assume = (re.sub(r"\b[abc]\b", lambda m, n=new: n[m[0]], t) for t in texts)
        result = kl.check(statement, assume=assume)
        outcomes.add((result.verdict, result.trusts))
    assert len(outcomes) == 1
    assert result.verdict in ("proved", "refuted")
