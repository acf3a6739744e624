"""One SymPy tree as text, with the declarations and conditions that its symbols bring."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from .._base.errors import Inconclusive, InputError
from .._expr.printer import name_text
from .._expr.statement import Source
from .._expr.syntax import NAME, spelling
from .._expr.tree import OPERATORS, fresh
from .._rkhs.formulas import expression

_MOST_ROWS = 8  # of a matrix of symbols that is written out
_SIGNS = {
    "zero": "=",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_CONSTANTS = {
    sp.pi: "pi",
    sp.E: "exp(1)",
    sp.oo: "oo",
    -sp.oo: "(-oo)",
    sp.EulerGamma: "euler_gamma()",
    sp.Catalan: "catalan()",
    sp.GoldenRatio: "((1 + sqrt(5))/2)",
    sp.true: "(0 = 0)",
    sp.false: "(0 = 1)",
}
# By the name of a SymPy class and its number of arguments.
_FORMULAS = {
    ("log", 2): "(log({0})/log({1}))",
    ("conjugate", 1): "({0})",
    ("re", 1): "({0})",
    ("im", 1): "(0*({0}))",
    ("UnevaluatedExpr", 1): "({0})",
    ("coth", 1): "(cosh({0})/sinh({0}))",
    ("sech", 1): "(1/cosh({0}))",
    ("csch", 1): "(1/sinh({0}))",
    ("acot", 1): "piecewise((pi/2, {0} = 0), (atan(1/({0})), true))",
    ("sinc", 1): "piecewise((1, {0} = 0), (sin({0})/({0}), true))",
    ("frac", 1): "({0} - floor({0}))",
    ("beta", 2): "(gamma({0})*gamma({1})/gamma({0} + ({1})))",
    ("harmonic", 1): "(digamma({0} + 1) + euler_gamma())",
    ("RisingFactorial", 2): "(binomial({0} + ({1}) - 1, {1})*factorial({1}))",
    ("FallingFactorial", 2): "(binomial({0}, {1})*factorial({1}))",
    ("trigamma", 1): "polygamma(1, {0})",
    ("KroneckerDelta", 2): "piecewise((1, {0} = {1}), (0, true))",
    ("Heaviside", 2): "piecewise((0, {0} < 0), ({1}, {0} = 0), (1, true))",
    ("Not", 1): "(not ({0}))",
    ("Transpose", 1): "({0})^T",
    ("Adjoint", 1): "({0})^T",
    ("Trace", 1): "tr({0})",
    ("Determinant", 1): "det({0})",
    ("Identity", 1): "eye({0})",
    ("ZeroMatrix", 2): "zeros({0}, {1})",
    ("HadamardProduct", 2): "hadamard({0}, {1})",
    ("MatrixElement", 3): "({0})[{1} + 1, {2} + 1]",
    ("Expectation", 1): "E({0})",
    ("Variance", 1): "Var({0})",
    ("Covariance", 2): "Cov({0}, {1})",
    ("Probability", 1): "P({0})",
}
_LAWS = {
    "NormalDistribution": "normal({0}, ({1})^2)",
    "UniformDistribution": "uniform({0}, {1})",
    "ExponentialDistribution": "exponential({0})",
    "PoissonDistribution": "poisson({0})",
    "LaplaceDistribution": "laplace({0}, {1})",
    "ChiSquaredDistribution": "chi2({0})",
    "GammaDistribution": "gamma({0}, 1/({1}))",
    "BetaDistribution": "beta({0}, {1})",
}
Bound = Mapping[Any, str]  # the names of the variables that binders have bound


def is_abstract(tree: sp.Basic) -> bool:
    """Whether its entries have no formulas, or such as would take SymPy too long."""
    sizes = [sp.sympify(size) for part in tree.atoms(sp.MatrixSymbol) for size in part.shape]
    if any(v.is_Matrix for part in tree.atoms(sp.Derivative) for v in part.variables):
        return True
    inverts = any(not part.exp.is_positive for part in tree.atoms(sp.MatPow))
    most = 2 if inverts else 4 if tree.has(sp.Determinant) else _MOST_ROWS
    return not all(size.is_Integer and size <= most for size in sizes)


class Writer:
    """Writes trees, and gathers the declarations and the conditions that they bring."""

    def __init__(self, sides: Sequence[Any]) -> None:
        trees = [side for side in sides if isinstance(side, sp.Basic)]
        symbols = {part for tree in trees for part in tree.atoms(sp.Symbol)}
        self.taken = {part.name for part in symbols if not part.is_Dummy}
        entries = {part for tree in trees for part in tree.atoms(sp.Indexed, MatrixElement)}
        self.moving = {e.args[0] for e in entries if not all(i.is_Integer for i in e.args[1:])}
        self.moving |= {
            m for tree in trees if is_abstract(tree) for m in tree.atoms(sp.MatrixSymbol)
        }
        self.types: dict[str, str] = {}
        self.conditions: list[str] = []
        self._dummies: dict[sp.Dummy, str] = {}
        self._ranges: dict[Any, tuple[Any, Any]] = {}  # of the counters of enclosing sums
        self._texts: dict[Any, str] = {}

    def relation(self, parts: tuple[Any, ...]) -> str:
        return " ".join(part if isinstance(part, str) else self.text(part, {}) for part in parts)

    def source(self, context: Source, facts: Iterable[tuple[Any, ...]]) -> Source:
        given = list(map(self.relation, facts))
        declared = [
            f"{name}{' ~' if type[0] == '~' else ':'} {type.lstrip('~')}"
            for name, type in self.types.items()
        ]
        assume = dict.fromkeys([*self.conditions, *given])
        return replace(context, let=(*declared, *context.let), assume=tuple(assume))

    def text(self, tree: Any, bound: Bound) -> str:
        if bound:
            return self._text(tree, bound)
        if tree not in self._texts:
            self._texts[tree] = self._text(tree, bound)
        return self._texts[tree]

    def _operand(self, tree: Any, bound: Bound) -> str:
        written = self.text(tree, bound)
        compound = tree.is_Add or tree.is_Mul or tree.is_Pow or tree.is_Matrix
        return (
            f"({written})"
            if compound or (tree.is_Rational and not (tree.is_Integer and tree >= 0))
            else written
        )

    def _text(self, tree: Any, bound: Bound) -> str:
        kind, args = type(tree).__name__, tree.args
        if tree.is_Rational:
            return str(tree)
        if tree.is_Float:
            return str(expression(tree))
        if not args and tree in _CONSTANTS:
            return _CONSTANTS[tree]
        if tree is sp.I:
            raise InputError("values are real: compare the real and imaginary parts separately")
        if tree in (sp.zoo, sp.nan):
            raise InputError(f"{tree} has no real value")
        if isinstance(tree, AppliedUndef):
            return self._call(self._name(kind), [self.text(arg, bound) for arg in args], tree)
        if method := getattr(self, f"_of_{kind.lower()}", None):
            return str(method(tree, bound))
        if isinstance(tree, sp.Symbol):
            return self._of_symbol(tree, bound)
        if isinstance(tree, sp.MatrixBase):
            rows = (", ".join(self.text(entry, bound) for entry in row) for row in tree.tolist())
            return f"[{', '.join(f'[{row}]' for row in rows)}]"
        if isinstance(tree, sp.Add):
            terms = sorted(args, key=lambda term: term.is_Number)
            first, *rest = (self._term(term, bound) for term in terms)
            return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest)
        if isinstance(tree, sp.Mul):
            return self._term(tree, bound)
        if isinstance(tree, sp.Pow | sp.MatPow):
            if tree.exp is sp.S.Half:
                return f"sqrt({self.text(tree.base, bound)})"
            return f"{self._operand(tree.base, bound)}^{self._operand(tree.exp, bound)}"
        texts = [self.text(arg, bound) for arg in args]
        if isinstance(tree, Relational | sp.And | sp.Or):
            sign = tree.rel_op.replace("==", "=") if isinstance(tree, Relational) else kind.lower()
            return f"({f' {sign} '.join(texts)})"
        if (kind, len(args)) in _FORMULAS:
            return _FORMULAS[kind, len(args)].format(*texts)
        for operator in OPERATORS.values():
            named = kind.lower() in (operator.name, *operator.synonyms) and not operator.binds
            if named and operator.arity[0] <= len(args) <= operator.arity[1]:
                return f"{operator.name}({', '.join(texts)})"
        raise Inconclusive(f"SymPy's {kind} is not part of the statement language")

    def _term(self, tree: Any, bound: Bound) -> str:
        if not isinstance(tree, sp.Mul):
            return f"({self.text(tree, bound)})" if tree.is_Add else self.text(tree, bound)
        first, *rest = tree.args
        written = str(first) if first.is_Rational else "1"
        for factor in rest if first.is_Rational else tree.args:
            if factor.is_Pow and factor.exp == -1:
                written += f"/{self._operand(factor.base, bound)}"
            else:
                written += "*" + (self.text if factor.is_Pow else self._operand)(factor, bound)
        return re.sub(r"^(-?)1\*", r"\1", written)

    def _name(self, name: str) -> str:
        """Text has one spelling of each name, such as lam for SymPy's lambda, unless both occur."""
        spelt = spelling(name) if re.fullmatch(NAME, name) else name.replace("`", "'")
        rivals = [
            other for other in self.taken if re.fullmatch(NAME, other) and spelling(other) == spelt
        ]
        spelt = name if len(rivals) > 1 else spelt
        reserved = spelt in ("pi", "oo", "and", "or", "not", "forall", "in", "true", "false")
        return name_text(fresh(f"{spelt}_", self.taken) if reserved else spelt)

    def _declared(self, name: str, type: str) -> str:
        if self.types.get(name) != "integer":
            self.types[name] = type
        return name

    def _of_symbol(self, tree: Any, bound: Bound) -> str:
        if tree in bound:
            return bound[tree]
        if tree.is_Dummy:
            return self._variable(
                self._dummies.setdefault(
                    tree, self._name(f"{tree.name}__{len(self._dummies) + 1}")
                ),
                tree,
            )
        return self._variable(self._name(tree.name), tree)

    def _variable(self, name: str, tree: Any) -> str:
        if tree.is_commutative is False or tree.is_real is False:
            raise InputError(f"{name} is declared not to be a real number")
        if tree.is_complex and not tree.is_real:
            raise InputError(f"{name} is declared complex, but values are real")
        for fact in ("prime", "composite", "irrational", "transcendental", "noninteger"):
            if getattr(tree, f"is_{fact}"):
                raise InputError(f"{name} is declared {fact}, which cannot be assumed")
        if (tree.is_rational or tree.is_algebraic) and not tree.is_integer:
            raise InputError(f"{name} is declared rational or algebraic, which cannot be assumed")
        if tree.is_integer or name in ("e", "Pi", "T", "I"):
            self._declared(name, "integer" if tree.is_integer else "real")
        signs = [sign for fact, sign in _SIGNS.items() if getattr(tree, f"is_{fact}")]
        self.conditions += [f"{name} {sign} 0" for sign in signs[:1]]
        if tree.is_even or tree.is_odd:
            self.conditions.append(f"mod({name}, 2) = {int(bool(tree.is_odd))}")
        return name

    def _call(self, name: str, args: Sequence[str], tree: Any) -> str:
        """Of an unknown function, whose declared sign is a fact at every point."""
        if tree.is_integer or tree.is_rational or (tree.is_complex and not tree.is_real):
            raise Inconclusive(f"{name} is no smooth real function, as the statement language has")
        names: list[str] = []
        for _ in args:
            names.append(fresh("u", {*self.taken, *names, name}))
        for sign in [sign for fact, sign in _SIGNS.items() if getattr(tree, f"is_{fact}")][:1]:
            listed = ", ".join(names)
            self.conditions.append(f"forall {listed}: {name}({listed}) {sign} 0")
        return f"{self._declared(name, 'function')}({', '.join(args)})"

    def _of_indexed(self, tree: Any, bound: Bound) -> str:
        if tree.base not in self.moving:
            return self._variable(name_text(str(tree)), tree)
        indices = [self._whole(index, bound, "floor") for index in tree.indices]
        name = self._name(str(tree.base))
        if tree.indices[1:]:
            return self._call(name, indices, tree)
        kinds = [
            k
            for k in ("positive", "negative", "nonnegative", "nonzero", "integer")
            if getattr(tree, f"is_{k}")
        ]
        type = f"sequence({kinds[0]})" if kinds else "sequence"
        return f"{self._declared(name, type)}[{indices[0]}]"

    def _of_matrixelement(self, tree: Any, bound: Bound) -> str:
        if tree.parent not in self.moving and isinstance(tree.parent, sp.MatrixSymbol):
            return name_text(str(tree))
        places = [f"{self.text(index, bound)} + 1" for index in tree.args[1:]]
        indices = ", ".join(places[: 1 + (tree.parent.shape[1] != 1)])
        return f"({self.text(tree.parent, bound)})[{indices}]"

    def _of_matrixsymbol(self, tree: Any, bound: Bound) -> str:
        rows, columns = (self.text(sp.sympify(size), bound) for size in tree.shape)
        return self._declared(self._name(tree.name), f"matrix({rows}, {columns})")

    def _of_randomsymbol(self, tree: Any, bound: Bound) -> str:
        law = getattr(tree.pspace, "distribution", None)
        if law is None or type(law).__name__ not in _LAWS:
            raise Inconclusive(f"the law of {tree} is not part of the statement language")
        written = _LAWS[type(law).__name__].format(*(self.text(arg, {}) for arg in law.args))
        return self._declared(self._name(tree.name), f"~{written}")

    def _of_piecewise(self, tree: Any, bound: Bound) -> str:
        pairs = (
            f"({self.text(value, bound)}, {'true' if c is sp.true else self.text(c, bound)})"
            for value, c in tree.args
        )
        return f"piecewise({', '.join(pairs)})"

    def _binding(self, variable: Any, body: Any, bound: Bound) -> tuple[str, Bound]:
        if not isinstance(variable, sp.Symbol):
            raise Inconclusive(f"{variable} is no symbol, and cannot be a binder's variable")
        others = {self._name(s.name) for s in body.free_symbols - {variable} if hasattr(s, "name")}
        name = self._name(variable.name)
        if variable.is_Dummy or name in others or name in bound.values():
            name = fresh("t", {*self.taken, *bound.values()})
        return name, {**bound, variable: name}

    def _of_limit(self, tree: Any, bound: Bound) -> str:
        body, variable, point, direction = tree.args
        name, inner = self._binding(variable, body, bound)
        side = "" if point.is_infinite else {"+": ", right", "-": ", left"}.get(str(direction), "")
        return f"limit({self.text(body, inner)}, {name}, {self.text(point, bound)}{side})"

    def _of_derivative(self, tree: Any, bound: Bound) -> str:
        written = self.text(tree.expr, bound)
        for variable, order in tree.variable_count:
            if isinstance(variable, sp.MatrixSymbol) and order == 1:
                written = f"grad({written}, {self.text(variable, bound)})"
                continue
            if not isinstance(variable, sp.Symbol):
                raise Inconclusive(
                    f"a derivative in {variable} is not part of the statement language"
                )
            times = "" if order == 1 else f", {self.text(order, bound)}"
            written = f"diff({written}, {self.text(variable, bound)}{times})"
        return written

    _of_arrayderivative = _of_derivative

    def _of_subs(self, tree: Any, bound: Bound) -> str:
        names, inner = [], bound
        for variable in tree.variables:
            names.append(fresh("t", {*self.taken, *inner.values()}))
            inner = {**inner, variable: names[-1]}
        written = self.text(tree.expr, inner)
        for name, point in zip(names, tree.point, strict=True):
            written = f"subs({written}, {name}, {self.text(point, bound)})"
        return written

    def _of_integral(self, tree: Any, bound: Bound, depth: int = -1) -> str:
        """Sums and products too. The last limits are the outermost."""
        variable, *ends = tree.limits[depth]
        if len(ends) != 2:
            raise InputError(f"{tree} has no single value: give both of its limits")
        name, inner = self._binding(variable, sp.Tuple(tree.function, *tree.limits[:depth]), bound)
        outer, self._ranges = self._ranges, {**self._ranges, variable: tuple(ends)}
        last = -depth == len(tree.limits)
        body = (
            self.text(tree.function, inner) if last else self._of_integral(tree, inner, depth - 1)
        )
        self._ranges = outer
        if isinstance(tree, sp.Integral):
            return f"integral({body}, {name}, {', '.join(self.text(end, bound) for end in ends)})"
        binder, undo = ("sum", "-") if isinstance(tree, sp.Sum) else ("prod", "/")
        low, high = self._whole(ends[0], bound, "ceil"), self._whole(ends[1], bound, "floor")
        written, length = f"{binder}({body}, {name}, {low}, {high})", ends[1] - ends[0] + 1
        if length.is_infinite or self._is_nonnegative(length):
            return written
        if length.free_symbols and not length.free_symbols & bound.keys():
            self.conditions.append(f"{self.text(length, bound)} >= 0")
            return written
        # SymPy turns the sign of a sum whose bounds are reversed.
        return f"({written} {undo} {binder}({body}, {name}, {high} + 1, {low} - 1))"

    _of_sum = _of_product = _of_integral

    def _is_nonnegative(self, length: Any) -> bool:
        for counter, (low, high) in reversed(self._ranges.items()):
            slope = length.diff(counter)
            if slope.is_Rational and slope:
                length = length.subs(counter, low if slope > 0 else high)
        return bool(length.is_nonnegative)

    def _whole(self, end: Any, bound: Bound, rounded: str) -> str:
        """A bound's own symbols are whole. If it may still be no whole number, that is assumed."""
        written = self.text(end, bound)
        counted = (
            end.free_symbols
            - bound.keys()
            - {s for f in end.atoms(sp.Function) for s in f.free_symbols}
        )
        for part in counted:
            self._declared(self.text(part, bound), "integer")
        whole = end.xreplace(
            {s: sp.Dummy(integer=True) for s in counted | (end.free_symbols & bound.keys())}
        )
        if end.is_infinite or (
            whole.is_integer
            and not any(r.q > 1 for r in end.replace(sp.floor, lambda _: 1).atoms(sp.Rational))
            and all(p.exp.is_Integer for p in end.atoms(sp.Pow))
        ):
            return written
        if not (whole.is_integer or end.free_symbols & bound.keys()):
            self.conditions.append(f"floor({written}) = {written}")
        return f"{rounded}({written})"
