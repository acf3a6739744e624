r"""A tree as LaTeX. Under the same declarations, reading that gives the same tree back.

The exception is a quantifier, which is printed but not read.
An operator is printed by its name, as in `\operatorname{erf}(x)`, unless it has a notation here.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from .._base.errors import InputError
from .._expr.arithmetic import infinite
from .._expr.calculus import FUNCTION
from .._expr.logic import TRUE, branches
from .._expr.reader import Scope
from .._expr.statement import pieces
from .._expr.syntax import parse
from .._expr.tree import Expr, make, number, symbol
from . import symbols as tex
from .context import context_of
from .terms import Level, Term

_LETTERS = {name: command for command, name in tex.LETTERS.items()}
_ACCENTS = {"hat", "bar", "tilde", "check", "dot", "ddot"}
_FONTS = {"bold": r"\mathbf", "cal": r"\mathcal", "bb": r"\mathbb", "frak": r"\mathfrak"}
_SIGNS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_LOEWNER = {plain: command for command, plain in tex.LOEWNER.items()}
_HEADS = {f"a{name}": rf"\arc{name}" for name in ("sin", "cos", "tan")}
_HEADS |= {"log2": r"\log_2", "log10": r"\log_{10}", "logdet": r"\log\det", "gamma": r"\Gamma"}
_HEADS |= {"lambda_min": r"\lambda_{\min}", "lambda_max": r"\lambda_{\max}", "P": r"\Pr"}
_FENCES = {"abs": "vert", "floor": "floor", "ceil": "ceil"}
_BIG = {"sum": r"\sum", "prod": r"\prod", "maximum": r"\max", "minimum": r"\min"}


def latex(expr: Expr) -> str:
    r"""
    >>> from kernlemma._expr.statement import Source, read
    >>> print(latex(read(Source("sqrt(lam)/2 <= exp(x_hat)")).goal))
    \frac{\sqrt{\lambda}}{2} \le \exp(\hat{x})
    """
    return _term(expr).text


def typeset(text: str, let: Sequence[str] = ()) -> str | None:
    """Plain text, with the names of its definitions left standing where their types allow."""
    with suppress(InputError):
        scope = context_of(tuple(pieces(let))).scope
        with suppress(InputError):
            named = {
                name: symbol(name, FUNCTION if each.parameters else scope(parse(name)).type)
                for name, each in scope.definitions.items()
            }
            return latex(Scope({**scope.symbols, **named}, undeclared={})(parse(text)))
        return latex(scope(parse(text)))
    return None


def name_latex(name: str) -> str:
    r"""`x_hat_t` as `\hat{x}_{t}`."""
    stem, *parts = name.split("_")
    written, above = _word(stem), ""
    while parts and parts[0] in (*_ACCENTS, *_FONTS, "star", "prime"):
        mark = parts.pop(0)
        if mark in ("star", "prime"):
            above += "*" if mark == "star" else r"\prime"
        else:
            written = _FONTS.get(mark, f"\\{mark}") + f"{{{written}}}"
    signs = {"plus": "+", "minus": "-"}
    below = re.sub(r",([-+]),", r"\1", ",".join(signs.get(p) or _word(p) for p in parts))
    return written + f"_{{{below}}}" * bool(parts) + f"^{{{above}}}" * bool(above)


def _word(word: str) -> str:
    word = re.sub(r"[^A-Za-z0-9]", "?", word)
    return _LETTERS.get(word) or (word if word.isdigit() or not word[1:] else rf"\mathrm{{{word}}}")


def _fenced(inside: str, left: str = "(", right: str = ")") -> str:
    if re.search(r"\\(frac|sum|prod|int|binom|begin|left)\b|\^.*\^.*\^", inside):
        left, right = rf"\left{left}", rf"\right{right}"
    return f"{left}{' ' * left[-1].isalpha()}{inside}{right}"


def _at(expr: Expr, level: Level) -> str:
    found = _term(expr)
    return found.text if found.level >= level else _fenced(found.text)


def _listed(args: Sequence[Expr]) -> str:
    return ", ".join(map(latex, args))


def _term(expr: Expr) -> Term:
    op, args = expr.op, expr.args
    if expr.value is not None and expr.value.q == 1 and expr.value >= 0:
        return Term(str(expr.value))
    if op == "symbol":
        written = name_latex(expr.name)
        return Term(written, Level.POWER if "^" in written else Level.ATOM)
    if op in ("mul", "number") or _is_divisor(expr):
        return _product(args if op == "mul" else (expr,))
    if op in _SIGNS:
        sign = _LOEWNER.get(op) if args[0].type.kind == "matrix" else None
        return Term(f"{latex(args[0])} {sign or _SIGNS[op]} {latex(args[1])}", Level.SUM)
    if op in _FENCES:
        return Term(_fenced(latex(args[0]), rf"\l{_FENCES[op]}", rf"\r{_FENCES[op]}"))
    if op in _BIG:
        return _big(op, *args)
    if op in _NOTATIONS:
        return _NOTATIONS[op](*args)
    word = rf"\{op}" if rf"\{op}" in tex.WORDS else r"\operatorname{" + op.replace("_", r"\_") + "}"
    head = _HEADS.get(op, word)
    # A power after the bracket of log(1 + x) or E(X - m) might be read as inside it.
    return Term(head + _fenced(_listed(args)), Level.POWER) if args else Term(head)


def _is_divisor(expr: Expr) -> bool:
    return expr.op == "pow" and expr.args[1].value == -1


def _sum(*terms: Expr) -> Term:
    texts = []
    for place, term in enumerate(terms):
        found = _term(term)
        # No sum may seem to reach over what follows.
        reaches = terms[place + 1 :] and _last_factor(term).op in _BIG
        sign, text = re.findall(r"(?s)(-?)(.*)", found.text)[0]
        texts.append(f"{sign or '+'} {_fenced(text) if reaches else text}")
    return Term(re.sub(r"^\+ |(?<=^-) ", "", " ".join(texts)), Level.SUM)


def _last_factor(expr: Expr) -> Expr:
    return expr.args[-1] if expr.op == "mul" else expr


def _product(factors: Sequence[Expr]) -> Term:
    """The factors keep their order; each divisor goes under those before it."""
    first = factors[0].value
    constant, rest = (number(1).value, factors) if first is None else (first, factors[1:])
    assert constant is not None
    run = [number(abs(constant.p))] * (abs(constant.p) != 1)
    below, texts = number(constant.q), []
    for factor in rest:
        if not _is_divisor(factor):
            run.append(factor)
            continue
        texts.append(_fraction(run, make("mul", below, factor.args[0])))
        run, below = [], number(1)
    if below.value != 1:
        short = sum(factor.size for factor in run) < 6 and all(f.type.is_scalar for f in run)
        count = len(run) if short else abs(constant.p) != 1
        texts, run = [_fraction(run[:count], below)], run[count:]
    written = " ".join([*texts, *[_side_by_side(run)] * bool(run or not texts)])
    open_ended = constant < 0 or bool(run and run[-1].operator.binds)
    return Term("-" * (constant < 0) + written, Level.QUOTIENT if open_ended else Level.PRODUCT)


def _fraction(top: Sequence[Expr], bottom: Expr) -> str:
    return rf"\frac{{{latex(top[0]) if len(top) == 1 else _side_by_side(top)}}}{{{latex(bottom)}}}"


def _side_by_side(factors: Sequence[Expr]) -> str:
    texts = []
    for place, factor in enumerate(factors):
        last = place == len(factors) - 1
        bare = factor.op == "matmul" and factor.type.kind == "matrix"
        level = Level.QUOTIENT if last and factor.operator.binds else Level.POWER
        texts.append(_at(factor, Level.PRODUCT if bare else level))
    return _joined(texts) or "1"


def _joined(texts: Sequence[str]) -> str:
    """A dot stands before a digit, and before a bracket that could be an argument."""
    written = ""
    for text in texts:
        bracket = text.startswith(("(", r"\left(")) and not re.search(r"(^|\s)\d+$", written)
        dot = text[0].isdigit() or (bracket and not written.endswith(r"^\top"))
        written += (r" \cdot " if dot else " ") * bool(written) + text
    return written


def _matrix_product(left: Expr, right: Expr) -> Term:
    # A dot between two columns would be their inner product, but a product has no two columns.
    texts = _at(left, Level.PRODUCT), _at(right, Level.POWER)
    return Term(_joined(texts), Level.PRODUCT)


def _raised(base: Expr, script: str) -> Term:
    return Term(f"{_at(base, Level.ATOM)}^{script}", Level.POWER)


def _power(base: Expr, exponent: Expr) -> Term:
    script = latex(exponent)
    return _raised(base, f"{{({script})}}" if script == "T" else f"{{{script}}}")


def _subscripted(base: Expr, *indices: Expr) -> Term:
    written = _at(base, Level.ATOM)
    written = _fenced(written) if "_" in written and not base.name else written
    below = ", ".join(re.sub(r"^(\w) (\w)$", r"\1 \\cdot \2", latex(each)) for each in indices)
    if "_" in written and base.name:
        return Term(f"{written}[{below}]", Level.POWER)
    return Term(f"{written}_{{{below}}}")


def _norm(value: Expr, below: str = "") -> Term:
    return Term(_fenced(latex(value), r"\lVert", r"\rVert") + f"_{{{below}}}" * bool(below))


def _operand(body: Expr) -> str:
    """What follows a sum's sign, or the like, in brackets where its reach would be in doubt."""
    found = _term(body)
    plain = found.level >= Level.PRODUCT and r"\cdot" not in found.text
    return found.text if plain or body.op in _BIG else _fenced(found.text)


def _big(op: str, body: Expr, k: Expr, low: Expr, high: Expr) -> Term:
    scripts = f"_{{{latex(k)} = {latex(low)}}}^{{{latex(high)}}}"
    operand = _operand(body) if op == "sum" else _at(body, Level.POWER)
    return Term(f"{_BIG[op]}{scripts} {operand}", Level.QUOTIENT)


def _integral(body: Expr, x: Expr, low: Expr, high: Expr) -> Term:
    sign = rf"\int_{{{latex(low)}}}^{{{latex(high)}}}"
    return Term(rf"{sign} {_at(body, Level.PRODUCT)} \,\mathrm{{d}}{latex(x)}", Level.QUOTIENT)


def _limit(body: Expr, x: Expr, point: Expr, side: Expr) -> Term:
    mark = {-1: "^-", 1: "^+"}.get(int(side.value or 0), "")
    target = _at(point, Level.ATOM) + mark if mark and not infinite(point) else latex(point)
    return Term(rf"\lim_{{{latex(x)} \to {target}}} {_operand(body)}", Level.QUOTIENT)


def _at_point(derivative: str, body: Expr, x: Expr, point: Expr) -> Term:
    written = f"{derivative} {_fenced(latex(body))}"
    if point != x:
        written = rf"\left. {written} \right|_{{{latex(x)} = {latex(point)}}}"
    return Term(written, Level.QUOTIENT)


def _derivative(body: Expr, x: Expr, order: Expr, point: Expr) -> Term:
    power = f"^{{{latex(order)}}}" * (order.value != 1)
    return _at_point(rf"\frac{{\partial{power}}}{{\partial {latex(x)}{power}}}", body, x, point)


def _applied(function: Expr, *args: Expr) -> Term:
    primed = function.op == "derived" and len(args) == 1
    head = latex(function.args[0]) + "'" * len(function.args[1:]) if primed else latex(function)
    return Term(head + _fenced(_listed(args)))


def _cases(*args: Expr) -> Term:
    rows = (
        latex(value) + (r" & \text{otherwise}" if when == TRUE else f" & {latex(when)}")
        for value, when in branches(*args)
    )
    return Term(r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}", Level.POWER)


def _literal(columns: Expr, *entries: Expr) -> Term:
    width = int(columns.value or 1)
    rows = (" & ".join(map(latex, entries[i : i + width])) for i in range(0, len(entries), width))
    return Term(r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}")


def _connected(sign: str, empty: str) -> Callable[..., Term]:
    def notation(*parts: Expr) -> Term:
        texts = (_fenced(latex(p)) if p.op in ("and", "or") else latex(p) for p in parts)
        return Term(f" {sign} ".join(texts) or rf"\text{{{empty}}}", Level.SUM)

    return notation


def _order(left: Expr, right: Expr, bound: Expr) -> Term:
    known = f"{latex(right)} + " * (right.value != 0)
    return Term(rf"{latex(left)} = {known}\mathcal{{O}}{_fenced(latex(bound))}", Level.SUM)


_NOTATIONS: dict[str, Callable[..., Term]] = {
    "add": _sum,
    "matmul": _matrix_product,
    "pow": _power,
    "matpow": _power,
    "transpose": lambda a: _raised(a, r"\top"),
    "inv": lambda a: _raised(a, "{-1}"),
    "pinv": lambda a: _raised(a, r"\dagger"),
    "sqrtm": lambda a: _raised(a, "{1/2}"),
    "sqrt": lambda x: Term(rf"\sqrt{{{latex(x)}}}", Level.POWER),
    "factorial": lambda n: Term(f"{_at(n, Level.ATOM)}!", Level.POWER),
    "binomial": lambda n, k: Term(rf"\binom{{{latex(n)}}}{{{latex(k)}}}"),
    "pi": lambda: Term(r"\pi"),
    "oo": lambda: Term(r"\infty"),
    "identity": lambda n: Term(f"I_{{{latex(n)}}}"),
    "zeros": lambda *_: Term("0"),
    "index": _subscripted,
    "entry": _subscripted,
    "entries": _literal,
    "norm": lambda a, *order: _norm(a, _listed(order)),
    "fro": lambda a: _norm(a, "F"),
    "dot": lambda *args: Term(_fenced(_listed(args), r"\langle", r"\rangle")),
    "hadamard": lambda a, b: Term(_fenced(rf"{_at(a, Level.POWER)} \odot {_at(b, Level.POWER)}")),
    "E": lambda x: Term(r"\mathbb{E}" + _fenced(latex(x), "[", "]"), Level.POWER),
    "integral": _integral,
    "limit": _limit,
    "diff": _derivative,
    "grad": lambda body, x, point: _at_point(rf"\nabla_{{{latex(x)}}}", body, x, point),
    "gradient": lambda f, x: Term(rf"\nabla {latex(f)}{_fenced(latex(x))}"),
    "apply": _applied,
    "piecewise": _cases,
    "and": _connected(r"\land", "true"),
    "or": _connected(r"\lor", "false"),
    "not": lambda claim: Term(r"\neg " + _fenced(latex(claim)), Level.SUM),
    "forall": lambda claim, x: Term(rf"\forall {latex(x)}: {latex(claim)}", Level.SUM),
    "big_o": _order,
}
