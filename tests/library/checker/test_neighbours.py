"""A proof that also serves a statement one slip away proves something true.

Each sound step of the rules' tests, and each stored proof, meets every such neighbour. Where the
checker accepts it, the search must find no counterexample.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest

from kernlemma._base.errors import Inconclusive
from kernlemma._checker.replay import source_of
from kernlemma._decide.verdict import Inquiry, working
from kernlemma._expr.statement import read

from .._proofs import is_accepted
from ..matrices import test_rules as matrices
from ..probability import test_rules as probability
from . import test_rules as scalars

STORED = Path(__file__).parents[2] / "promises" / "certificates.json"
PROOFS = [
    *(scalars.certificate(true, scalars.RING) for true, _ in scalars.EVIDENT),
    *(scalars.certificate(true, proof) for proof, true, *_ in scalars.STEPS if true),
    *(matrices.certificate(true, matrices.RING) for true, _ in matrices.EVIDENT),
    *(matrices.certificate(true, proof) for proof, true, _ in matrices.STEPS if true),
    *(probability.certificate(true, probability.MEANS) for true, _ in probability.EVIDENT),
    *(
        pytest.param(claim["certificate"], marks=pytest.mark.slow)
        for claim in json.loads(STORED.read_bytes())["claims"]
        if claim["verdict"] == "proved" and "limit" not in claim["certificate"]
    ),
]
SLIPS = {
    "<": ("<=", ">"),
    "<=": ("<", ">=", "="),
    ">": (">=", "<"),
    ">=": (">", "<=", "="),
    "=": ("<=", ">=", "!="),
    "!=": ("=", ">"),
    "+": ("-",),
    "-": ("+",),
    "^T": ("",),
    "and": ("or",),
    "integer": ("real",),
    "natural": ("integer",),
    "positive": ("real",),
    "pd": ("psd",),
    "psd": ("symmetric",),
    "projection": ("psd",),
    "orthogonal": ("pd",),
    "iid": ("independent",),
}
TOKEN = re.compile(r"->|\w+|[<>!]?=|\^T|\S")


def slips(text):
    for token in TOKEN.finditer(text):
        word = token.group()
        others = (f"({int(word) - 1})", str(int(word) + 1)) if word.isdigit() else SLIPS.get(word)
        for other in others or ():
            yield text[: token.start()] + other + text[token.end() :]


def neighbours(certificate):
    yield from (certificate | {"statement": text} for text in slips(certificate["statement"]))
    for key in "let", "assume":
        lines = list(certificate.get(key, []))
        for place, line in enumerate(lines):
            for text in *slips(line), "":
                yield certificate | {key: [*lines[:place], text, *lines[place + 1 :]]}


def fails(certificate):
    inquiry = Inquiry(read(source_of(certificate), typed=False))
    with suppress(Inconclusive), working(600):
        return inquiry.refutes(1)
    return False


def unsound(proof):
    return [source_of(each) for each in filter(is_accepted, neighbours(proof)) if fails(each)]


@pytest.mark.parametrize("proof", PROOFS, ids=lambda proof: proof["statement"])
def test_no_false_neighbour_is_accepted(proof):
    assert is_accepted(proof)
    assert unsound(proof) == []


def test_a_checker_that_accepts_everything_is_found_out(monkeypatch):
    monkeypatch.setitem(globals(), "is_accepted", lambda certificate: True)
    found = unsound(scalars.certificate("x^2 >= 0", scalars.RING))
    assert {"x^2 > 0", "x^3 >= 0"} <= {source.statement for source in found}
