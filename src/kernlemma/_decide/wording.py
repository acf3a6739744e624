"""Results in words: what was assumed, what the verdict rests on, and the witness."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from flint import arb, fmpq

from .._base.budget import within
from .._base.errors import Inconclusive, InputError, Undecided
from .._base.result import Basis, Result
from .._checker.algebra import Algebra
from .._checker.goal import Json
from .._expr.conditions import defined
from .._expr.evaluator import Evaluator
from .._expr.logic import SIGNS, conjuncts, gap, is_comparison, negation
from .._expr.recurrences import Recurrence, unrolled
from .._expr.statement import Statement, pieces
from .._expr.tree import INTEGER, Expr, make, substitute, subtrees, symbol
from .._numbers.reals import Real, ball
from .._numbers.refine import MOST_DIGITS, refine
from .._search.candidates import IN_THE_TABLE, Candidate, Findings

_SHOWN_DIGITS, _ENOUGH_POINTS = 15, 20
_RESERVED = ("case", "reason", "step", "difference")  # a witness has other uses for these names
_ALGEBRAIC = {"number", "symbol", "add", "mul", "pow", "sqrt", "abs", "min", "max", "and", *SIGNS}
_ALGEBRAIC |= {"piecewise"}
# How a proof is described, by the rules in it. Rules that are not here go unsaid.
PHRASES = {
    "ring": "normal forms",
    "sign": "a sum of terms of known sign",
    "evaluate": "exact and ball arithmetic",
    "boxes": "interval arithmetic on boxes",
    "monotone": "the sign of a derivative",
    "means": "the algebra of means",
    "average": "the mean of a pointwise inequality",
    "moment theorem": "the table of theorems",
    "union bound": "the union bound",
    "maximal inequality": "the maximal inequality",
    "cases": "cases",
    "induction": "induction",
    "use": "instances of the facts",
    "cad": "cylindrical decomposition",
    "series": "series",
}
# Each puts values that it has proved for parts of a tree, so that a witness can show numbers.
CLOSED_FORMS: list[Callable[[Expr], Expr]] = []
Certificate = Mapping[str, Json]


def proved(
    statement: Statement, findings: Findings, certificate: Certificate, trusts: tuple[str, ...]
) -> Result:
    conditions = conditions_of(statement)
    names = ", ".join(statement.symbols)
    scope = f" for all {names} that meet the conditions" if conditions else f" for all real {names}"
    means = list(dict.fromkeys(_means(certificate["proof"]))) or ["logic"]
    listed = " and ".join(filter(None, [", ".join(means[:-1]), means[-1]]))
    evidence = [f"It holds{scope * bool(names)}, by {listed}."]
    if statement.assumed and not findings.inside:
        evidence.append("No values that meet the conditions were found, so there may be none.")
    goal = statement.goal
    return Result(
        verdict="proved",
        basis="exact" if goal.op == "=" else _basis(goal, certificate["proof"]),
        evidence=tuple(evidence),
        conditions=conditions,
        closed_form=str(goal.args[1]) if goal.op == "=" else None,
        certificate=certificate,
        trusts=trusts,
    )


def _steps(proof: Json) -> Iterator[Mapping[str, Json]]:
    if isinstance(proof, Mapping):
        yield proof
        then = proof.get("then")
        for step in then if isinstance(then, list) else ():
            yield from _steps(step)


def _means(proof: Json) -> Iterator[str]:
    rules = [str(step["rule"]) for step in _steps(proof)]
    said = [rule for rule in rules if rule in PHRASES and rule != "ring"]
    yield from (PHRASES[rule] for rule in said or rules if rule in PHRASES)
    yield from ["the table of theorems"] * ("theorem" in rules)


def _basis(goal: Expr, proof: Json) -> Basis:
    algebraic = all(
        part.op in _ALGEBRAIC and (part.op != "pow" or part.args[1].value is not None)
        for part in subtrees(goal)
    )
    scalar = all(part.type.is_scalar or part.type.kind == "truth" for part in subtrees(goal))
    boxes = any(step["rule"] == "boxes" for step in _steps(proof))
    random = any(part.type.random for part in subtrees(goal)) and not boxes
    return "exact" if algebraic or random or not (scalar or boxes) else "enclosure"


def unproved(statement: Statement, findings: Findings) -> Result:
    """Supported, if the search was a fair test; otherwise inconclusive."""
    if findings.doubt:
        return undecided(statement, findings.doubt)
    if any(map(_is_beyond_the_digits, subtrees(statement.goal, inside=False))):
        return undecided(statement, f"a term may hide beyond the {MOST_DIGITS} digits compared")
    if findings.held < (1 if findings.exhausted else _ENOUGH_POINTS):
        lack = (
            "too few points could be tested"
            if findings.inside
            else "no point of the domain was found"
        )
        return undecided(statement, findings.skipped or lack)
    evidence = [
        f"It holds at each of the {findings.held} points tried, but no proof was found."
        if statement.symbols
        else "Arb finds no difference between the sides, but no proof was found.",
        *dict.fromkeys(findings.remarks),
        *[f"Some points were skipped: {findings.skipped}."] * bool(findings.skipped),
    ]
    goal = statement.goal
    return Result(
        verdict="supported",
        basis="enclosure",
        evidence=tuple(evidence),
        conditions=conditions_of(statement),
        closed_form=str(goal.args[1]) if goal.op == "=" else None,
    )


def _is_beyond_the_digits(part: Expr) -> bool:
    if part.type.is_scalar and not part.free and part.args:
        with suppress(Inconclusive, InputError):
            value = within(5000, lambda: refine(lambda: Evaluator({})(part), 30))
            size, most = abs(ball(value or fmpq(0))), arb(10) ** (MOST_DIGITS // 2)
            return bool(size > most or 0 < size < 1 / most)
    return False


def undecided(statement: Statement, reason: str) -> Result:
    return Result(
        verdict="inconclusive",
        evidence=(f"Neither a proof nor a counterexample was found: {reason}.",),
        conditions=conditions_of(statement),
    )


def divergence(condition: Expr) -> str:
    kinds = {"summable": "sum", "integrable": "integral", "has_limit": "limit"}
    for part in subtrees(condition):
        if part.op == "has_mean":
            return f"E({part.args[0]}) may diverge, since the facts were not shown to make it exist"
        if part.op in kinds:
            what = kinds[part.op] + str(part).removeprefix(part.op)
            return f"{what} may diverge, since the facts were not shown to make it converge"
    return f"it needs {condition}, which was not shown to follow from the facts"


def emptiness(statement: Statement) -> str:
    if not statement.symbols and not statement.assumed:
        return f"a side of {statement.goal} has no real value"
    conditions = " and ".join(map(str, statement.hypotheses))
    return f"the domain is empty: no real point has {conditions}"


def conditions_of(statement: Statement) -> tuple[str, ...]:
    """The declarations, the facts, and whatever else the formulas need in order to be defined."""
    whole = [f"{name} is an integer" for name, s in statement.symbols.items() if s.type == INTEGER]
    numbers = {
        name for name, s in statement.symbols.items() if s.type.is_scalar and not s.type.random
    }
    declared = [
        fact for fact in statement.declared if is_comparison(fact) and set() < fact.free <= numbers
    ]
    others = [
        text
        for text in pieces(statement.source.let)
        if any(name in statement.symbols and name not in numbers for name in _declared(text))
    ]
    kept = [*statement.declared, *statement.assumed]
    needed: list[Expr] = []
    for condition in defined(*statement.assumed, statement.goal):
        if condition.free and not _is_evident(condition, kept + needed):
            needed.append(condition)
    return tuple(
        dict.fromkeys([*whole, *others, *map(_condition, [*declared, *statement.assumed, *needed])])
    )


def _condition(fact: Expr) -> str:
    if fact.op == "or" and fact.args and fact.args[-1].op == "differentiable":
        return f"{make('diff', *fact.args[-1].args)} exists"
    return str(fact)


def _declared(text: str) -> list[str]:
    head = text.replace("~", ":").replace("[", ":").partition(":")[0]
    return [name.strip(" `") for name in head.split(",")]


def _is_evident(condition: Expr, facts: list[Expr]) -> bool:
    if condition.op == "forall":
        body, k = condition.args
        body = substitute(body, {k.name: symbol(f"`{body.size}", k.type)})
        *guards, last = body.args if body.op == "or" else [body]
        return _is_evident(last, [*facts, *map(negation, guards)])
    with suppress(ValueError, ArithmeticError):
        return bool(within(5000, lambda: Algebra(facts, [condition]).holds(condition)))
    return False


def refuted(
    statement: Statement, candidate: Candidate, certificate: Certificate, trusts: tuple[str, ...]
) -> Result:
    own = {name: value for name, value in candidate.shown.items() if name in statement.symbols}
    place = {name: own[name] for name in statement.symbols if name in own}
    found = {name: value for name, value in candidate.shown.items() if name not in own}
    if candidate.values is not None:
        found = (
            _sides(candidate.goal or statement.goal, candidate.values, candidate.recurrences)
            | found
        )
    joint = ", ".join(name for name, value in place.items() if value == IN_THE_TABLE)
    each = (f"{name} = {value}" for name, value in place.items() if value != IN_THE_TABLE)
    where = ", ".join([*[f"({joint}) {IN_THE_TABLE}"] * bool(joint), *each])
    sentence = f"It fails{' at ' * bool(where)}{where}"
    if "left side" in found:
        sentence += (
            f": the left side is {found['left side']} and the right side is {found['right side']}"
        )
        sentence += f", a difference of {found['difference']}" if "difference" in found else ""
    sentence += f": {found['reason']}" if "reason" in found else ""
    named = {f"the symbol {name}" if name in _RESERVED else name: v for name, v in place.items()}
    return Result(
        verdict="refuted",
        basis="exact"
        if found.get("difference") == "0"
        else _basis(candidate.goal or statement.goal, certificate["proof"]),
        evidence=(f"{sentence}.", *_other_readings(statement)),
        conditions=conditions_of(statement),
        witness=named | found or {"statement": str(statement.goal)},
        tables=tuple(candidate.tables),
        certificate=certificate,
        trusts=trusts,
    )


def _sides(
    goal: Expr, values: Mapping[str, Expr], rules: Sequence[Recurrence] = ()
) -> dict[str, str]:
    """Those of the first relation that fails."""
    for relation in conjuncts(goal):
        closed = substitute(relation, values)
        for evaluated in CLOSED_FORMS:
            closed = evaluated(closed)
        if closed.op not in SIGNS or (goal.op == "and" and shown(closed, rules) == "True"):
            continue
        trees = {"left side": closed.args[0], "right side": closed.args[1]}
        texts = {name: shown(tree, rules) or str(tree) for name, tree in trees.items()}
        if is_comparison(closed) and (difference := shown(gap(closed), rules)):
            texts["difference"] = difference
        return ({"case": str(relation)} if goal.op == "and" else {}) | texts
    return {}


def shown(tree: Expr, rules: Sequence[Recurrence] = ()) -> str | None:
    """A short rational exactly, and otherwise a decimal whose digits are all right."""

    def text(value: object) -> str:
        if isinstance(value, list | tuple):
            rows = [
                row[0] if isinstance(row, list | tuple) and len(row) == 1 else row for row in value
            ]
            return f"[{', '.join(map(text, rows))}]"
        if not isinstance(value, fmpq | Real) or (
            isinstance(value, fmpq) and value.height_bits() < 100
        ):
            return str(value)
        if ball(value).rel_accuracy_bits() <= 4 * _SHOWN_DIGITS:
            raise Undecided("too few digits are known")
        return str(ball(value).str(_SHOWN_DIGITS, radius=False))

    def numerically(form: Expr, digits: int) -> str | None:
        with suppress(Inconclusive, InputError):
            return within(400_000, lambda: refine(lambda: text(unrolled(rules, {})(form)), digits))
        return None

    def simplified() -> Expr:
        algebra = Algebra(defined(tree), [tree])
        return algebra.tree(algebra(tree))

    found = numerically(tree, 120)
    if found is None and tree.type.is_scalar:
        with suppress(ValueError, ArithmeticError):  # Large terms may cancel in the normal form.
            found = numerically(within(20_000, simplified) or tree, 120)
    return found or numerically(tree, MOST_DIGITS)


def _other_readings(statement: Statement) -> Iterator[str]:
    """Where a name was taken for a variable, but may have been meant otherwise."""
    declared = {name for text in pieces(statement.source.let) for name in _declared(text)}
    plain = statement.goal.free - declared
    if "e" in plain and not any("e" in fact.free for fact in statement.assumed):
        yield "Here e is a variable: write exp(1) for Euler's number."
    if "I" in plain:
        yield 'Here I is a number. It is the identity once a matrix is declared: --let "A: psd(n)".'
    for fact in statement.source.assume:
        if found := re.search(r"(?<![\w^*/+-])([\d.]+ *<=? *)(\w+) *, *(\w+)( *<=? *[\d.]+)", fact):
            both = ", ".join(found[1] + name + found[4] for name in found.group(2, 3))
            yield f"Here {found[0]} bounds each from one side: write {both} for both."
    for name in sorted(plain):
        if len(name) > 1 and len(set(name)) == len(name) and set(name) <= statement.symbols.keys():
            yield f"Here {name} is one variable: write {'*'.join(name)} for the product."
