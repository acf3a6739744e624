"""Counterexamples with unknown functions, from a list of simple smooth ones."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import islice, product

from flint import fmpq

from ..._base.budget import within
from ..._base.errors import Inconclusive, InputError, Undecided
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._expr.arithmetic import infinite
from ..._expr.calculus import FUNCTION
from ..._expr.evaluator import Evaluator
from ..._expr.logic import FALSE, conjuncts
from ..._expr.reader import Scope
from ..._expr.statement import Statement
from ..._expr.tree import Expr, fresh, make, number, replace, substitute, subtrees, symbol
from ..._numbers.reals import Unevaluable
from ..._search.candidates import Candidate, Findings, at_values, search
from ..._search.points import Domain, Outcome, Rationals, domains, free_symbols
from ..prover import opened
from .script import Case, integrals_in
from .values import valued

# In u; or in the first argument u, the last v and the sum w. An s is a symbol of a quantified fact.
_OF_ONE = (
    "u, u^2, 1, -u, u^3, s*u, exp(s*u), -u^2, sin(u), exp(-u), exp(u), cos(u), 0, -1, s*u^2/2, "
    "exp(-s*u), 1 - u, u^4, exp(-u^2), exp(-u^2/8), "
    "1/(1 + u^2), u*(1 - u), atan(u), u^2/2, 2*u - 1, u/2, -u^3, "
    "-exp(-u), sin(pi*u), sin(s*u), sqrt(1 + u^2), 1/2, 2, u^5, -exp(u), u*exp(-u^2), exp(-2*u), "
    "u^3 - u, sin(4*u)/4, exp(-9*u^2), u + 2*sin(u), 1/sqrt(1 + u^2), log(1 + u^2), (u - 1)^2"
)
_OF_SEVERAL = "u, v, w, u*v, 1, u - v, -w, u^2*v, 0, w^2, (u - v)^2, -1, exp(u*v), sin(u)*cos(v)"
_SAMPLES = [
    fmpq(*q) for q in ((0, 1), (1, 1), (-1, 1), (3, 1), (1, 2), (-3, 1), (-1, 3), (30, 1), (-30, 1))
]
_WORK_FOR_A_TRIAL, _WORK_FOR_A_PROOF = 20_000, 60_000
_REMARK = "The unknown functions were a few polynomials, exponentials, waves and bumps."


@search
def functions(statement: Statement, findings: Findings, level: int) -> Iterator[Candidate]:
    symbols = statement.symbols.values()
    unknown = [f for f in symbols if f.type == FUNCTION]
    plain = all(x.type == FUNCTION or (x.type.is_scalar and not x.type.random) for x in symbols)
    if not unknown or not plain or statement.goal.op == "big_o":
        return
    findings.remarks.append(_REMARK)
    if any(part.op == "forall" for part in subtrees(*statement.assumed)):
        findings.doubt = "the facts leave too few simple functions for a fair test"
    choices = [list(_family(statement, f)) for f in unknown]
    most = max(2, int(3000 ** (1 / len(choices))))
    ranks = sorted(islice(product(*(range(min(len(c), most)) for c in choices)), 5000), key=sum)
    for rank in ranks[: [4, 60, 400][level]]:
        values = {f.name: family[k] for f, family, k in zip(unknown, choices, rank, strict=True)}
        with suppress(ValueError, ArithmeticError):
            trial = _Trial(statement, values, findings)
            found = within(_WORK_FOR_A_TRIAL, partial(trial.counterexample, [3, 7, 16][level]))
            # A quantified fact has only been sampled so far.
            if found and within(_WORK_FOR_A_PROOF, partial(_refutation, found, statement)):
                yield found


def _refutation(candidate: Candidate, statement: Statement) -> Proof | None:
    return opened(statement, "refuted", candidate.rule, **candidate.parameters)


def _family(statement: Statement, f: Expr) -> Iterator[Expr]:
    """Where the facts hold equations for the function, its multiples and shifts are tried too."""
    trees = (statement.goal, *statement.assumed)
    calls = [p for p in subtrees(*trees) if p.op == "apply" and f.name in p.args[0].free]
    taken, variables = set(statement.symbols), list[Expr]()
    for _ in calls[0].args[1:] if calls else "u":
        variables.append(symbol(fresh("u", taken | {x.name for x in variables})))
    about = [fact for fact in statement.assumed if f.name in fact.free]
    tied = free_symbols(*(fact for fact in about if fact.op == "forall"))
    scale, shift = (
        symbol(fresh(stem + "z" * list(statement.symbols).index(f.name), taken)) for stem in "cd"
    )
    equations = any(part.op == "=" for fact in about for part in subtrees(fact))
    unbounded = any(map(infinite, subtrees(*about)))
    letters = {"u": variables[0], "v": variables[-1], "w": make("add", *variables)}
    for text in (_OF_SEVERAL if variables[1:] else _OF_ONE).split(", "):
        body = Scope({name: symbol(name) for name in "uvws"}).read(text)
        for s in [s for s in tied if s.type.is_scalar][:2] if "s" in body.free else [f]:
            one = substitute(body, letters | {"s": s})
            for each in (one, scale * one + (0 if unbounded else shift))[
                : 1 + (equations and bool(one.free))
            ]:
                yield reduce(lambda g, x: make("lambda", g, x), reversed(variables), each)


class _Trial:
    """The statement with functions put in, whose quantified facts are tested at a few points."""

    def __init__(
        self, statement: Statement, values: Mapping[str, Expr], findings: Findings
    ) -> None:
        self.statement, self.values, self.findings = statement, values, findings

    def counterexample(self, tries: int) -> Candidate | None:
        claim = substitute(self.statement.goal, self.values)
        for integral in integrals_in(
            claim, *(substitute(f, self.values) for f in self.statement.assumed)
        ):
            if any(map(infinite, integral.args[2:])):  # This raises for most of the functions.
                Evaluator(dict.fromkeys(integral.free, fmpq(1)))(integral)
        facts, samples = [], []
        given = [fact for fact in self.statement.hypotheses if fact.op != "integrable"]
        for fact in (c for f in given for c in conjuncts(substitute(f, self.values))):
            if fact.op == "forall":
                found = self._sampled(fact)
                samples += found
                facts += [each for each in found if each.op == "=" and each.free][1:3]
            elif not (fact.op == "=" and Algebra([], [fact]).holds(fact)):
                facts.append(_in_closed_form(fact, facts))
        if not _may_hold([each for each in (*samples, *facts) if not each.free], Evaluator({})):
            return None
        numbers = [x for x in self.statement.symbols.values() if x.type.is_scalar]
        extra = [x for x in free_symbols(*self.values.values()) if x not in numbers]
        for domain in domains([*numbers, *extra], facts)[:2]:
            enough = self.findings.inside + tries
            for point in islice(domain.points(False), 4 * tries):
                if self.findings.inside >= enough:
                    break
                if candidate := self._tried(domain, point, claim, samples):
                    return candidate
        return None

    def _tried(
        self, domain: Domain, point: Rationals, claim: Expr, samples: Sequence[Expr]
    ) -> Candidate | None:
        try:
            if not _may_hold(samples, domain.evaluator(point)):
                return None
            outcome = domain.outcome(claim, point)
        except (Unevaluable, InputError):
            return None
        if outcome in (Outcome.OUTSIDE, Outcome.UNKNOWN):
            return None
        self.findings.inside += 1
        self.findings.held += outcome != Outcome.FAILS
        if outcome == Outcome.HOLDS or (
            outcome == Outcome.CLOSE and claim.op not in ("<", ">", "!=")
        ):
            return None
        known = {name: number(value) for name, value in point.items()}
        known |= {name: substitute(value, known) for name, value in domain.chart.solved.items()}
        known |= {name: substitute(value, known) for name, value in self.values.items()}
        return at_values({name: known[name] for name in self.statement.symbols})

    def _sampled(self, fact: Expr) -> list[Expr]:
        variables = []
        while fact.op == "forall":
            fact, x = fact.args
            variables.append(x)
        if Algebra([], [fact]).holds(fact):
            return []
        numbers = [x for x in self.statement.symbols.values() if x.name in fact.free]
        ends = [x for x in numbers if x not in variables and x.type.kind == "real"][:3]
        points = [*map(number, _SAMPLES[: 9 if len(variables) == 1 else 5]), *ends]
        found = []
        for chosen in islice(product(points, repeat=len(variables)), 64):
            with suppress(InputError):
                found.append(
                    substitute(fact, {x.name: p for x, p in zip(variables, chosen, strict=True)})
                )
        return found


def _may_hold(facts: Sequence[Expr], at: Evaluator) -> bool:
    for fact in facts:
        with suppress(Undecided, InputError):
            if not at(fact):
                return False
    return True


def _in_closed_form(fact: Expr, facts: Sequence[Expr]) -> Expr:
    """An equation is of use only once its integrals are formulas."""
    for integral in integrals_in(fact) if fact.op == "=" else ():
        with suppress(Case, Inconclusive):
            known = tuple(each for each in facts if each.free <= integral.free)
            goal = Goal({x.name: x for x in free_symbols(integral)}, known, FALSE)
            if value := valued(goal, integral):
                fact = replace(fact, integral, value.tree)
    return fact
