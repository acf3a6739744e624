"""Whole sequences for a counterexample: finitely many entries, continued so that the facts hold."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from flint import fmpq

from .._base.errors import Inconclusive, InputError, Undecided
from .._checker.algebra import Algebra
from .._checker.folds import offset
from .._expr.arithmetic import ONE, ZERO
from .._expr.logic import conjuncts, gap, is_comparison
from .._expr.recurrences import Recurrence, unrolled
from .._expr.statement import Statement
from .._expr.tree import INTEGER, Expr, fresh, make, number, substitute, subtrees, symbol
from .._expr.tree import replace as put
from .._numbers.refine import refine
from .candidates import Candidate, at_values, written_value
from .equations import solutions
from .unrolling import is_endless, own_facts

Table = Mapping[int, Expr]


@dataclass(frozen=True)
class Terms:
    """A sequence: a formula in the index, or a recurrence."""

    value: Expr | Recurrence
    shown: str


def index_for(statement: Statement) -> Expr:
    return symbol(fresh("t", statement.symbols), INTEGER)


def clipped(fact: Expr, last: int) -> Expr:
    """The fact for indices up to this one only, so that it can be evaluated."""
    if not is_endless(fact):
        return fact
    if fact.op != "forall":
        return make(fact.op, *(clipped(part, last) for part in fact.args))
    body, t = fact.args
    return make("forall", make("or", t < 0, t > last, clipped(body, last)), t)


def with_values(rule: Recurrence, values: Mapping[str, Expr]) -> Recurrence:
    inner = {name: value for name, value in values.items() if name != rule.variable.name}
    return replace(
        rule,
        sequence=substitute(rule.sequence, values),
        initial={i: substitute(value, values) for i, value in rule.initial.items()},
        step=rule.step and substitute(rule.step, inner),
    )


def parted(
    values: Mapping[str, Expr], terms: Mapping[str, Terms]
) -> tuple[dict[str, Expr], list[Recurrence]]:
    """The values that are trees, and the recurrences with those put in."""
    formulas = {n: each.value for n, each in terms.items() if isinstance(each.value, Expr)}
    trees = {**values, **{name: substitute(tree, values) for name, tree in formulas.items()}}
    rules = [each.value for each in terms.values() if isinstance(each.value, Recurrence)]
    return trees, [with_values(rule, trees) for rule in rules]


def meets(facts: Sequence[Expr], values: Mapping[str, Expr], terms: Mapping[str, Terms]) -> bool:
    """Whether no fact is seen to fail."""

    def attempt() -> bool:
        at = unrolled(rules, {})
        for fact in facts:
            with suppress(Inconclusive):  # The checker may see what digits do not.
                if not at(substitute(fact, trees)):
                    return False
        return True

    try:
        trees, rules = parted(values, terms)
        return refine(attempt, 60, 60)
    except (InputError, Undecided, RecursionError):
        return False


def candidate(values: Mapping[str, Expr], terms: Mapping[str, Terms]) -> Candidate:
    trees, rules = parted(values, terms)
    found = at_values(trees, {name: each.shown for name, each in terms.items()})
    if not rules:
        return found
    written = [
        [
            rule.sequence.name,
            *(str(rule.initial[i]) for i in range(rule.first)),
            written_value(_renamed(rule, [r.sequence.name for r in rules])),
        ]
        for rule in _in_order(rules)
    ]
    parameters = {**found.parameters, "rules": written}
    return replace(found, rule="recursion", parameters=parameters, recurrences=rules)


def _renamed(rule: Recurrence, taken: Sequence[str]) -> Expr:
    assert rule.step
    t = rule.variable
    new = symbol(fresh(t.name, [*taken, *rule.step.free]), INTEGER) if t.name in taken else t
    return make("lambda", substitute(rule.step, {t.name: new}), new)


def _in_order(rules: Sequence[Recurrence]) -> list[Recurrence]:
    """Each after those that it uses at its own index."""
    algebra, waiting, found = Algebra([]), list(rules), []

    def waits(rule: Recurrence) -> bool:
        others = {each.sequence for each in waiting if each is not rule}
        uses = [(rule.variable, rule.step), *((number(i), v) for i, v in rule.initial.items())]
        return any(
            part.op == "index" and part.args[0] in others and not algebra.holds(part.args[1] < t)
            for t, tree in uses
            for part in subtrees(tree or ZERO)
        )

    while waiting:
        found.append(min(waiting, key=waits))
        waiting = [each for each in waiting if each is not found[-1]]
    return found


def following(statement: Statement, name: str, table: Table) -> Terms:
    """By the statement's own recurrence, from whatever first terms it leaves free."""
    rule = statement.recurrences[name]
    blank = _constant(rule.sequence, 0)
    free = {i: table.get(i, blank) for i in range(rule.first) if i not in rule.initial}
    shown = _listed(name, {i: v for i, v in free.items() if i in table}, "then its recurrence")
    return Terms(replace(rule, initial={**rule.initial, **free}), shown)


def tight_rules(statement: Statement, name: str) -> list[Recurrence]:
    """The recurrences that come of taking a fact about neighbouring entries as an equation."""
    algebra, sequence, found = Algebra([]), statement.symbols[name], []
    for fact in filter(is_endless, own_facts(statement)):
        if fact.op != "forall" or name not in fact.free:
            continue
        body, t = fact.args
        for relation in filter(
            is_comparison, conjuncts(body.args[-1] if body.op == "or" else body)
        ):
            entries = [p for p in subtrees(relation, inside=False) if p.op == "index"]
            own = {offset(algebra, e.args[1]): e for e in entries if e.args[0] == sequence}
            shifts = [shift for base, shift in own if base == t]
            sums = any(p.op == "sum" and name in p.free for p in subtrees(relation))
            if shifts and (shifts[1:] or sums) and relation.op in ("=", "<=", ">="):
                x, last = symbol("`next"), max(shifts)
                for value in solutions(put(gap(relation), own[t, last], x), x)[:1]:
                    step = substitute(value, {t.name: t - last})
                    found.append(Recurrence(sequence, {}, t, step, last - min(shifts)))
    return found


def continued(
    statement: Statement, values: Mapping[str, Expr], tables: Mapping[str, Table]
) -> Iterator[Candidate]:
    """The first few ways to continue the tables in which the facts are not seen to fail."""
    last = max((i for table in tables.values() for i in table), default=0) + 6
    facts = [clipped(fact, last) for fact in own_facts(statement)]
    names = [name for name, each in statement.symbols.items() if each.type.entry]
    options = []
    for name in names:
        alone = [fact for fact in facts if fact.free & set(names) == {name}]
        ways = _ways(statement, name, tables.get(name, {}), values)
        options.append(list(islice((w for w in ways if meets(alone, values, {name: w})), 6)))
    ranks = sorted(islice(product(*(range(len(each)) for each in options)), 500), key=sum)
    for rank in ranks[:40]:
        terms = {name: each[i] for name, each, i in zip(names, options, rank, strict=True)}
        if meets(facts, values, terms):
            yield candidate(values, terms)


def _constant(sequence: Expr, value: int) -> Expr:
    assert sequence.type.entry
    shape = sequence.type.entry.shape
    if shape and value and shape[0] == shape[1]:
        return make("identity", shape[0])
    return make("zeros", *shape) if shape else number(value)


def _ways(
    statement: Statement, name: str, table: Table, values: Mapping[str, Expr]
) -> Iterator[Terms]:
    rule = statement.recurrences.get(name)
    if rule and rule.step:
        yield following(statement, name, table)
        return
    sequence, t = substitute(statement.symbols[name], values), index_for(statement)
    table = dict(sorted({**table, **(rule.initial if rule else {})}.items()))
    start, end = min(table, default=0), max(table, default=0)
    zero, one = _constant(sequence, 0), _constant(sequence, 1)
    first, last = table.get(start, one), table.get(end, one)
    scalars = [v for n, v in values.items() if v.type.is_scalar and not last.type.shape]
    tails = [last] * (len(set(table.values())) < 2) + [zero, last, one, *scalars[:3]]
    if not any(part.op == "summable" for part in subtrees(*statement.hypotheses)):
        tails += [(end + 1) / (t + 1) * last, (t + 1) / (end + 1) * last]
    tails += [number(fmpq(1, 2)) ** (t - end) * last, number(2) ** (t - end) * last]
    for tail in dict.fromkeys(tails):
        yield _tabled(name, table, t, tail)
        if start and first != tail:
            yield _tabled(name, {**dict.fromkeys(range(start), first), **table}, t, tail)
        if tail == last:
            for tight in tight_rules(statement, name):
                count = max(end + 1, tight.first)
                initial = {i: table.get(i, first) for i in range(count)}
                rest = f"then {name}[{tight.variable}] = {tight.step}"
                yield Terms(
                    replace(tight, initial=initial, first=count), _listed(name, initial, rest)
                )


def _tabled(name: str, table: Table, t: Expr, tail: Expr) -> Terms:
    own = {i: value for i, value in table.items() if value != tail}
    if tail.type.shape:  # A piecewise has numbers only.
        marks = [make("piecewise", ONE, make("=", t, i), ZERO, make("and")) for i in own]
        formula = make(
            "add", tail, *(m * (v - tail) for m, v in zip(marks, own.values(), strict=True))
        )
    else:
        pairs = [each for i, value in own.items() for each in (value, make("=", t, i))]
        formula = make("piecewise", *pairs, tail, make("and")) if own else tail
    rest = f"{'otherwise ' * bool(own)}{name}[{t}] = {tail}"
    return Terms(make("lambda", formula, t), _listed(name, table if own else {}, rest))


def _listed(name: str, table: Table, rest: str) -> str:
    parts = [f"{name}[{i}] = {value}" for i, value in table.items()]
    return f"({', '.join([*parts, rest if parts else rest.removeprefix('then ')])})"
