"""From syntax to typed trees: names are looked up, and definitions are put in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._base.budget import spend
from .._base.errors import InputError, unknown
from .arithmetic import infinite
from .conditions import defined
from .logic import FALSE, TRUE, implies, truths
from .orders import order
from .shapes import OPEN, is_matrix, matrix
from .syntax import Node, decimal, parse
from .tree import (
    DECLARATIONS,
    INTEGER,
    OPERATORS,
    REAL,
    Declaration,
    Expr,
    Operator,
    Type,
    described,
    make,
    number,
    substitute,
    subtrees,
    symbol,
)

_MOST_NODES = 2_000_000  # once definitions are put in
_SHORT_FOR = {"N": "normal", "Gaussian": "normal", "gaussian": "normal", "U": "uniform"}


@dataclass(frozen=True)
class Definition:
    parameters: tuple[str, ...] | None  # None if it is not called
    body: Node


@dataclass(frozen=True)
class Scope:
    """Call it on a node for the tree. A definition sees the variables bound where it is used."""

    symbols: Mapping[str, Expr]
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    parameters: Mapping[str, Expr] = field(default_factory=dict)
    undeclared: Mapping[str, Type] | None = None  # if given, a new name is real unless it is here
    expanding: tuple[str, ...] = ()
    # The names in the law or the recurrence of a symbol. No binder can reach them there.
    behind: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def read(self, text: str) -> Expr:
        """Text that a program wrote, such as a step of a proof."""
        if not isinstance(text, str):
            raise InputError(f"{text!r} is not a formula")
        node = parse(text, typed=False)
        return well_formed(self.formula(node) if text in ("true", "false") else self(node))

    def formula(self, node: Node) -> Expr:
        constants = {"true": TRUE, "false": FALSE}
        found = constants.get(node.text.lower()) if node.kind == "name" else None
        found = found or self(node)
        truths(found)
        return found

    def __call__(self, node: Node) -> Expr:
        spend(1)
        found = self._built(node)
        if found.size > _MOST_NODES:
            raise InputError(f"with its definitions put in, a formula has over {_MOST_NODES} parts")
        return found

    def _built(self, node: Node) -> Expr:
        kind, parts = node.kind, node.parts
        match kind:
            case "number":
                return number(decimal(node.text))
            case "name":
                return self._named(node.text)
            case "sum":
                return make("add", *map(self, parts))
            case "product":
                return make("mul", *map(self, parts))
            case "negative":
                return -self(parts[0])
            case "divisor":
                return self._inverse(self(parts[0]))
            case "^":
                base = self(parts[0])
                if parts[1] == Node("name", "T") and (is_matrix(base) or _has_matrices(base, self)):
                    return make("transpose", base)
                return base ** self(parts[1])
            case "'":
                base = self(parts[0])
                is_function = base.type.kind == "function"
                return make("derived", base, 1) if is_function else make("transpose", base)
            case "!":
                return make("factorial", self(parts[0]))
            case "bars":
                inner = parts[0].parts[0] if parts[0].kind == "bars" else None
                if inner and is_matrix(self(inner)):
                    return make("norm", self(inner))
                return make("abs", self(parts[0]))
            case "relation":
                return self._relation(node)
            case "and" | "or" | "not":
                return make(kind, *map(self.formula, parts))
            case "->":
                return implies([self.formula(parts[0])], self.formula(parts[1]))
            case "forall":
                return self._forall(*parts)
            case "call":
                return self._call(parts[0], parts[1:])
            case "index":
                return self._index(parts[0], parts[1:])
            case "list" if parts:
                rows = [row.parts if row.kind == "list" else (row,) for row in parts]
                if len(set(map(len, rows))) > 1:
                    raise InputError("the rows of a matrix differ in length")
                return make("entries", len(rows[0]), *(self(e) for row in rows for e in row))
        raise InputError("syntax error: a list in brackets stands where one value is needed")

    def _named(self, name: str) -> Expr:
        if found := self.parameters.get(name) or self.symbols.get(name):
            return found
        if name in self.definitions:
            return self._expanded(name, None)
        if name in ("pi", "oo"):
            return make(name)
        if name == "I" and self.has_matrices:
            return make("identity", OPEN)
        if self.undeclared is None:
            raise InputError(f"{name} is not declared")
        return symbol(name, self.undeclared.get(name, REAL))

    @property
    def has_matrices(self) -> bool:
        return any((s.type.entry or s.type).shape for s in self.symbols.values())

    def _inverse(self, divisor: Expr) -> Expr:
        if divisor.value == 0:
            raise InputError("the formula divides by zero")
        if is_matrix(divisor):
            raise InputError(f"cannot divide by the matrix {divisor}: multiply by inv({divisor})")
        return divisor**-1

    def _relation(self, node: Node) -> Expr:
        left, right = node.parts
        if "O" not in self.definitions and (found := order(self, node)):
            return found
        sides = self(left), self(right)
        for limit, end in (sides, sides[::-1]) if node.text == "=" else ():
            if limit.op == "limit" and infinite(end):
                return make("tends_to_oo", infinite(end) * limit.args[0], *limit.args[1:])
        return make(node.text, *sides)

    def _expanded(self, name: str, args: Sequence[Expr] | None) -> Expr:
        definition = self.definitions[name]
        wanted = definition.parameters
        if name in self.expanding:
            raise InputError(f"{name} is defined by itself; a recurrence reads {name}[t+1] = ...")
        if (wanted is None) != (args is None) or len(wanted or ()) != len(args or ()):
            form = name + f"({', '.join(wanted or ())})" * (wanted is not None)
            raise InputError(f"{name} is defined as {form}, and must be used so")
        # Stand-ins, which no binder in the body can capture.
        depth = len(self.expanding)
        pairs = list(zip(wanted or (), args or (), strict=True))
        local = {each: symbol(f"{each}`{depth}", arg.type) for each, arg in pairs}
        inner = replace(self, parameters=local, expanding=(*self.expanding, name))
        return substitute(inner(definition.body), {local[each].name: arg for each, arg in pairs})

    def _index(self, head: Node, indices: Sequence[Node]) -> Expr:
        if head.text in self.definitions and self.definitions[head.text].parameters:
            return self._expanded(head.text, list(map(self, indices)))
        base = self(head)
        if base.op == "symbol" and base.type.is_scalar:
            if base.name in OPERATORS and OPERATORS[base.name].averages:  # as in E[X]
                return self._call(head, indices)
            raise InputError(f'{base} is indexed but is no sequence: add --let "{base}: sequence"')
        return make("index" if base.type.kind == "sequence" else "entry", base, *map(self, indices))

    def _call(self, head: Node, args: Sequence[Node]) -> Expr:
        name = head.text
        if name in self.definitions and self.definitions[name].parameters is not None:
            return self._expanded(name, list(map(self, args)))
        known = self.parameters.get(name) or self.symbols.get(name)
        if head.kind != "name" or (known and known.type.kind == "function"):
            return make("apply", self(head), *map(self, args))
        operator = _operator(name, known)
        # SymPy's Sum(a, (k, lo, hi)).
        if operator.binds and len(args) == 2 and args[1].kind == "tuple":
            args = [args[0], *args[1].parts]
        least, most = operator.arity
        if not least <= len(args) <= most:
            raise InputError(f"{name} takes {_counted(least, most)}")
        if operator.read:
            return operator.read(self, args)
        if operator.binds:
            return make(
                operator.name, *self.bound(args[0], args[1], operator.binds), *map(self, args[2:])
            )
        return make(operator.name, *map(self, args))

    def bound(self, body: Node, name: Node, type: Type) -> tuple[Expr, Expr]:
        """A binder's body and variable."""
        if name.kind != "name" or name.text in ("pi", "oo"):
            raise InputError(
                "the second argument of a binder is its variable, as in sum(a, k, 1, n)"
            )
        variable = symbol(name.text, type)
        parameters = {key: value for key, value in self.parameters.items() if key != name.text}
        inner = replace(self, symbols={**self.symbols, name.text: variable}, parameters=parameters)
        found = inner(body)
        for each in sorted(found.free):
            if name.text in self.behind.get(each, ()):
                raise InputError(
                    f"{each} is declared in terms of {name.text}, which therefore cannot be varied "
                    f"in a formula with {each}: write {each} out, or rename the variable"
                )
        return found, variable

    def tending(self, body: Node, name: Node, point: Node) -> tuple[Expr, Expr, Expr]:
        """A limit's body, variable and point. That of a sequence is written in floor(n)."""
        inner, x = self.bound(body, name, REAL)
        declared = self.undeclared is not None and self.symbols.get(x.name) == symbol(
            x.name, INTEGER
        )
        if infinite(end := self(point)) and (declared or x.name in wanted_whole(inner)):
            inner = substitute(self.bound(body, name, INTEGER)[0], {x.name: make("floor", x)})
        return inner, x, end

    def _forall(self, body: Node, name: Node, type: Node | None = None) -> Expr:
        if type:  # Then it means just what it says, as the printer needs.
            declared, facts = self.declaration(type)
            inner, variable = self.bound(body, name, declared)
            return make("forall", implies(facts(variable), inner), variable)
        # It is a vector if it is the argument of a function of one.
        calls = (node.parts for node in body.walk() if node.kind == "call")
        heads = [p[1 if p[0].text == "grad" else 0].text for p in calls if name in p[1:]]
        shapes = [self.symbols[head].type.shape for head in heads if head in self.symbols]
        inner, variable = self.bound(body, name, next((matrix(*s) for s in shapes if s), REAL))
        guards = []
        if name.text in wanted_whole(inner):
            inner, variable = self.bound(body, name, INTEGER)
            guards = [variable >= 0]
        # It speaks of the values of its variable at which it is defined.
        asserted: list[Expr] = []
        for condition in defined(inner):
            unknowns = any(part.op in ("index", "apply") for part in subtrees(condition))
            own = name.text in condition.free and not unknowns
            (guards if own else asserted).append(condition)
        return make("forall", implies(guards, make("and", *asserted, inner)), variable)

    def declaration(self, node: Node) -> Declaration:
        head, *args = node.parts if node.kind == "call" else (node,)
        name = _SHORT_FOR.get(head.text, head.text.lower())
        if head.text in _SHORT_FOR and not args:  # N alone may be the natural numbers.
            raise InputError(f"{head.text} is no type: try integer, or normal(0, 1)")
        if head.kind != "name" or name not in DECLARATIONS:
            raise unknown("type", head.text or "…", DECLARATIONS)
        nested = name in ("sequence", "random", "iid", "independent")
        values = [self.declaration(arg) if nested else self(arg) for arg in args]
        try:
            return DECLARATIONS[name](*values)
        except TypeError:
            code = DECLARATIONS[name].__code__
            form = ", ".join(code.co_varnames[: code.co_argcount])
            raise InputError(
                f"the type {name} is written {name}{f'({form})' * bool(form)}"
            ) from None


def _has_matrices(base: Expr, scope: Scope) -> bool:
    """Whether `^T` on this number is the transpose of a product such as x^T*y."""
    return base.op == "matmul" and "T" not in scope.symbols


def _operator(name: str, known: Expr | None) -> Operator:
    table = {word: op for op in OPERATORS.values() for word in (op.name, *op.synonyms)}
    for hidden in ("number", "symbol", "add", "mul", "and", "or", "not", "forall", "big_o"):
        del table[hidden]
    lower = {word.lower(): op for word, op in table.items() if len(word) > 1}
    if found := table.get(name) or lower.get(name.lower()):
        return found
    if name == "O":
        raise InputError("O(...) stands as a term on the right: LEFT = RIGHT + O(BOUND)")
    if name in ("o", "Theta", "Omega") and not known:
        raise InputError(
            f"{name}(...) is not known: write a limit, or an order with O(...) each way"
        )
    if known:
        use = f"write {name}[...]" if known.type.kind == "sequence" else "a product needs a '*'"
        raise InputError(f"{name} is {described(known.type)}, not a function: {use}")
    if len(name) == 1:
        raise InputError(
            f"unknown function {name!r}: a product needs a '*', "
            f'and a function --let "{name}: function"'
        )
    raise unknown("function", name, filter(str.isidentifier, table))


def _counted(least: int, most: int) -> str:
    words = ["no", "one", "two", "three", "four"]
    span = "" if least == most else " or more" if most > 4 else f" to {words[most]}"
    return f"{words[least]}{span} argument{'s' * (most != 1)}"


def _whole_places(*trees: Expr) -> Iterator[Expr]:
    for part in subtrees(*trees):
        yield from (part.args[i] for i in part.operator.whole if i < len(part.args))
        yield from (part.type.entry or part.type).shape if part.op == "symbol" else ()


def wanted_whole(*trees: Expr) -> set[str]:
    """The free names that stand in a size, an index or the bound of a sum."""

    def names(part: Expr) -> set[str]:
        inner = map(names, part.args) if part.op in ("add", "mul", "pow", "min", "max") else ()
        return {part.name}.union(*inner) - {""}

    return {
        name for tree in trees for place in _whole_places(tree) for name in names(place) & tree.free
    }


def well_formed(expr: Expr) -> Expr:
    """The tree, if its indices are whole, its sizes known and `oo` stands only as a bound."""
    for place in _whole_places(expr):
        if place.type.kind != "integer" and not infinite(place):
            remedy = f'--let "{place}: integer"' if place.op == "symbol" else f"floor({place})"
            raise InputError(
                f"{place} stands for a whole number, but need not be one: write {remedy}"
            )
    if OPEN.name in expr.free:
        raise InputError("nothing shows the size of I here: write eye(n)")
    for part in subtrees(expr):
        for i, arg in enumerate(part.args):
            if infinite(arg) and i not in part.operator.infinite and not infinite(part):
                raise InputError(f"{part} has no real value: oo stands only as a bound or a limit")
    return expr
