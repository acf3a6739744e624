"""What the declarations and facts in force say of each name, as far as reading needs it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from .._base.errors import InputError
from .._expr.reader import Definition, Scope
from .._expr.statement import Source, read
from .._expr.syntax import NAME, Node, parse, spelling
from .._expr.tree import OPERATORS, Type
from .terms import Term

_TYPED = re.compile(r"([^:~∼=]*)[:~∼](?!=)(.*)", re.DOTALL)
_NOT_CALLED = {"add", "mul", "and", "or", "not", "pi", "oo", "number", "symbol", "lambda", "root"}


class Declared(NamedTuple):
    """One declaration in the plain language."""

    text: str
    names: tuple[str, ...]
    uses: frozenset[str]
    kind: str  # "type", "definition" or "rule"
    left: Node | None = None
    right: Node | None = None


def mentioned(node: Node) -> frozenset[str]:
    """The names that are free in a formula. An operator that is called appears as in `sin(`."""
    if node.kind == "name":
        return frozenset([node.text])
    head = node.parts[0].text if node.kind == "call" else ""
    parts = node.parts[is_function(head) :]
    names = [mentioned(part) for part in parts]
    if parts[1:] and (
        node.kind == "forall" or (head in OPERATORS and OPERATORS[head].infinite[:1] == (2,))
    ):
        names[:2] = [names[0] - names[1]]
    return frozenset([f"{head}("] * is_function(head)).union(*names)


@lru_cache(4096)
def declared(text: str) -> Declared:
    if found := _TYPED.fullmatch(text):
        names = tuple(map(spelling, re.findall(rf"`[^`]+`|{NAME}", found[1])))
        type = parse(re.sub(r"(?i)positive\s+integer", "positive_integer", found[2]))
        return Declared(
            text, names, frozenset(type.names() if type.parts else ()), "type", None, type
        )
    equation = parse(text.replace(":=", "="))
    if equation.kind != "relation" or equation.text != "=":
        read(Source("0 = 0", let=(text,)))  # which says what is wrong with it
    left, right = equation.parts
    head = left.parts[0] if left.parts else left
    kind = "rule" if left.kind == "index" else "definition"
    own = mentioned(left) - {head.text}
    return Declared(text, (head.text,), mentioned(right) - own, kind, left, right)


@cache
def is_function(name: str) -> bool:
    known = any(name in (op.name, *op.synonyms) for op in OPERATORS.values())
    return known and name not in _NOT_CALLED


class Context:
    def __init__(self, let: Sequence[str] = (), assume: Sequence[str] = ()) -> None:
        """Both are in the plain language, one declaration or fact each."""
        every = [declared(text) for text in let]
        typed = {name for each in every if each.kind == "type" for name in each.names}
        recurrent = {each.names[0] for each in every if each.kind == "rule"} - typed
        texts = [each.text for each in every if each.kind != "rule"]
        known = read(Source("0 = 0", (*texts, *(f"{name}: sequence" for name in recurrent))))
        definitions = {
            each.names[0]: Definition(
                tuple(p.text for p in each.left.parts[1:]) or None, each.right
            )
            for each in every
            if each.kind == "definition" and each.left and each.right
        }
        self.implied = known.declared
        self.scope = Scope(known.symbols, definitions, undeclared={})
        self.defined = set(definitions)
        self.uses = {each.names[0]: each.uses for each in every if each.kind == "definition"}
        for _ in definitions:  # so that each holds those of the definitions behind it
            for name, uses in self.uses.items():
                self.uses[name] = uses.union(*(self.uses.get(other, ()) for other in uses))
        # How many arguments each takes, where that is known.
        self.functions: dict[str, int | None] = {
            name: len(each.parameters) for name, each in definitions.items() if each.parameters
        }
        self.kinds = dict.fromkeys(definitions, "scalar")
        self.sizes: dict[str, tuple[str, ...]] = {}
        self.random = {name for name, each in known.symbols.items() if each.type.random}
        shapes = ((each.type.entry or each.type).shape for each in known.symbols.values())
        self.lengths = [*dict.fromkeys(str(n) for shape in shapes for n in shape if n.value != 1)]
        self._types: dict[str, Type | None] = {}
        for name in [*known.symbols, *(self.defined - set(self.functions))]:
            if type := self._type(name):
                self._classify(name, type)
        self.kinds |= dict.fromkeys(self.functions, "function")
        self.random |= {name for name, uses in self.uses.items() if uses & self.random}
        self.random |= {e.names[0] for e in every if e.kind == "rule" and e.uses & self.random}
        facts = [*map(str, known.declared), *assume]
        self.positive = {m[1] for f in facts if (m := re.fullmatch(r"(\w+) *>=? *[\d.]+", f))}
        named = (name for name in self.kinds if self.has_arrays(Term(name)))
        self.array_letters = {name.partition("_")[0] for name in named} - {"I"}
        self.constrained = {name for fact in assume for name in Term(fact).names}

    def _classify(self, name: str, type: Type) -> None:
        self.kinds[name] = "scalar" if type.is_scalar else type.kind
        if type.kind == "function":
            self.functions[name] = 1 if type.shape else None
        elif type.kind == "matrix":
            is_column = type.shape[1].value == 1
            self.kinds[name] = "vector" if is_column else "matrix"
            self.sizes[name] = tuple(map(str, type.shape[: 2 - is_column]))

    def _type(self, text: str) -> Type | None:
        if text not in self._types:
            self._types[text] = None
            with suppress(InputError):  # Reading the whole statement reports it.
                self._types[text] = self.scope(parse(text, typed=False)).type
        return self._types[text]

    def rank(self, term: Term) -> int | None:
        """0 for a number, 1 for a column and 2 for any other matrix; None if it is ill-typed."""
        if not self.kinds and "[[" not in term.text:
            return 0
        if (type := self._type(term.text)) is None:
            return None
        return 0 if type.kind != "matrix" else 1 if type.shape[1].value == 1 else 2

    def has_arrays(self, term: Term) -> bool:
        """Whether a vector or a matrix goes into it."""
        names = {*term.names}.union(*(self.uses.get(name, ()) for name in term.names))
        types = (self.scope.symbols[name].type for name in names & self.scope.symbols.keys())
        return "[[" in term.text or any((type.entry or type).shape for type in types)

    def is_square(self, term: Term) -> bool:
        type = self._type(term.text)
        return type is not None and type.kind == "matrix" and type.shape[0] == type.shape[1]

    def type_of(self, name: str) -> str:
        return f"{self.kinds[name]}({', '.join(self.sizes[name])})"


@lru_cache(256)
def context_of(let: tuple[str, ...] = (), assume: tuple[str, ...] = ()) -> Context:
    return Context(let, assume)
