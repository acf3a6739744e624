"""What it takes to prove a statement, and to refute one by values for its symbols."""

from collections.abc import Mapping, Sequence

from .._expr.calculus import FUNCTION
from .._expr.conditions import continuous, defined, required, smooth
from .._expr.logic import negation
from .._expr.reader import Scope, well_formed
from .._expr.statement import Statement
from .._expr.syntax import Node, parse
from .._expr.tree import INTEGER, REAL, Expr, Type, make, substitute, symbol
from .goal import Goal, hypothetical, need, opening
from .logic import fits


@opening("proved", "statement")
def in_general(statement: Statement) -> list[Goal]:
    """Whatever must converge does, and the goal holds."""
    need(statement.goal.op != "big_o", "an order has rules of its own")
    return [hypothetical(statement, make("and", *required(statement.goal), statement.goal))]


def failure(statement: Statement) -> Expr:
    """What holds at a counterexample."""
    need(statement.goal.op != "big_o", "an order has rules of its own")
    return make("and", *statement.hypotheses, *required(statement.goal), negation(statement.goal))


@opening("refuted", "witness")
def witness(
    statement: Statement, values: Mapping[str, str], zero: Sequence[str] = ()
) -> list[Goal]:
    """The statement fails at these values. A sequence or a function is written `t -> formula`.

    `zero` has one symbol, a formula in it, and two numbers between which the formula changes sign.
    The values may use that symbol, which then stands for a zero of the formula.
    """
    goal, goals, known = Goal({}, (), failure(statement)), [], {}
    if zero:
        name, text, *ends = zero
        x = known[name] = symbol(name)
        low, high = map(goal.number, ends)
        f = Goal(known, (), goal.claim).number(text)
        need(statement.symbols[name] == x and not required(f), f"{name} is no real symbol")
        between = Goal(
            dict(known), (x >= low, x <= high), make("and", *defined(f), *continuous(f, x))
        )
        crossing = substitute(f, {name: low}) * substitute(f, {name: high}) < 0
        goals = [goal.asking(make("and", low < high, crossing)), between]
        goal = between.knowing(make("=", f, 0), *defined(f)).asking(goal.claim)
    known = valued(statement, values, known)
    need(known.keys() == statement.symbols.keys(), "a symbol has no value")
    regular = [
        c for name, s in statement.symbols.items() for c in regular_function(known[name], s.type)
    ]
    return [*goals, goal.asking(make("and", *regular, substitute(goal.claim, known)))]


def valued(
    statement: Statement, values: Mapping[str, str], given: Mapping[str, Expr]
) -> dict[str, Expr]:
    """The given trees, and one of the right type for each of the values. Sizes are read first."""
    known = dict(given)
    for name in sorted(values, key=lambda name: len(statement.symbols[name].free)):
        need(name not in known, f"{name} has two values")
        type = substitute(statement.symbols[name], known).type
        known[name] = well_formed(typed_value(Scope(dict(given)), parse(values[name], False), type))
    return known


def typed_value(scope: Scope, node: Node, type: Type) -> Expr:
    if type.entry or type == FUNCTION:
        need(node.kind == "->" and node.parts[0].kind == "name", "write t -> formula")
        variable = symbol(node.parts[0].text, INTEGER if type.entry else REAL)
        need(variable.name not in scope.symbols, f"{variable} is in use")
        inner = type.entry or (FUNCTION if node.parts[1].kind == "->" else REAL)
        body = typed_value(Scope({**scope.symbols, variable.name: variable}), node.parts[1], inner)
        return make("lambda", body, variable)
    value = scope(node)
    shape = [size.value for size in type.shape]
    plain = REAL if type.kind == "matrix" and shape == [1, 1] else type._replace(symmetric=False)
    need(not type.random and fits(value, plain), f"{value} is not of its symbol's type")
    return value


def regular_function(value: Expr, type: Type) -> list[Expr]:
    """An unknown function is smooth everywhere."""
    variables = []
    while type == FUNCTION and value.op == "lambda":
        variables.append(value.args[1])
        value = value.args[0]
    found = [c for x in variables for c in (*defined(value), *required(value), *smooth(value, x))]
    for x in reversed(variables):
        found = [make("forall", condition, x) for condition in found]
    return found
