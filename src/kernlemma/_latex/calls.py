r"""Named functions and operators, and how far an argument without brackets reaches.

`\cos 2\theta` takes constants and then one factor, and stops at the next function. A further
factor or a slash has two readings, and is refused.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import binders, names, undeclared
from . import symbols as tex
from .chains import FILLERS, words
from .context import is_function
from .layout import Node, spelling
from .powers import scripted
from .terms import Level, Row, Scripts, Term, ambiguous, call, over, times, within
from .tokens import Token, Unreadable

if TYPE_CHECKING:
    from .grammar import Reader

_SPELLINGS = {"ln": "log", "sgn": "sign", "Pr": "P", "Prob": "P", "var": "Var", "cov": "Cov"}
_SPELLINGS |= {"Tr": "tr", "trace": "tr", "Trace": "tr", "Diag": "diag"}
_SPELLINGS |= {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan")}
_SPELLINGS |= {f"{a}{n}": f"a{n}" for a in ("ar", "arc") for n in ("sinh", "cosh", "tanh")}
_RECIPROCALS = {"coth": "cosh/sinh", "sech": "1/cosh", "csch": "1/sinh"}
_MOMENTS = ("E", "Var", "Cov")
_LINEAR = ("E", "tr")
_OF_MATRICES = ("tr", "det", "logdet", "diag", "lambda_min", "lambda_max", "norm")
_EXTREMES = {"lam_min": "lambda_min", "lam_max": "lambda_max", "sigma_max": "norm"}
_ARGUMENT_BRACKETS = ("(", "[", r"\{")


def applied(reader: "Reader", row: Row) -> Term | None:
    """The call that starts here, if one does."""
    name, length = _function(reader, row)
    if not name:
        return None
    token = row.peek().token
    row.place += length
    scripts = row.scripts()
    if name == "lim" or (name in ("max", "min") and scripts.below):
        return binders.bounded(reader, name, scripts, row, token)
    if name == "log" and scripts == Scripts() and _function(reader, row)[0] == "det":
        name, row.place = "logdet", row.place + _function(reader, row)[1]
    if name in ("P", "indicator"):
        return _event(reader, name, scripts, row, token)
    if scripts.primes or spelling(scripts.above or ()).startswith("-"):
        raise ambiguous(token, f"an inverse or derivative of {name}", "a power", "write it out")
    arguments, after = _arguments(reader, name, row, token)
    found = _value(reader, name, arguments, scripts.below, token)
    found = scripted(reader, found, Scripts(above=scripts.above), token)
    return scripted(reader, found, after, token)


def _function(reader: "Reader", row: Row) -> tuple[str, int]:
    """The plain name of the function that starts here, and how many nodes spell it."""
    node, after, context = row.peek(), row.peek(1), reader.context
    text = node.text
    if node.kind not in ("word", "letter") or text in reader.bound:
        return "", 0
    declared = text in context.kinds and node.token.text not in tex.WORDS
    if node.kind == "word":
        name = _SPELLINGS.get(text, text)
        if declared or not (is_function(name) or name in (*_RECIPROCALS, "lim")):
            if node.token.text in tex.WORDS:
                raise Unreadable(f"{node.token.text} is not read", node.token)
            return "", 0
        return name, 1
    if node.font == "bb" and text in "EPVI" and (text != "I" or _has_event(row, 1)):
        return {"V": "Var", "I": "indicator"}.get(text, text), 1
    extreme = f"{text}_{spelling(after.parts[0])}" if after.sign == "_" else ""
    if extreme in _EXTREMES and row.peek(2).bracket and extreme not in context.kinds:
        return _EXTREMES[extreme], 2
    if text == "O" and after.bracket == "(" and (node.font == "cal" or not declared):
        return "O", 1
    word = names.adjoined(row, node, 1)
    if len(word) > len(text) and word not in context.kinds:
        name = _SPELLINGS.get(word, word)
        evident = row.peek(len(word)).bracket == "(" or (word[2:] and f"\\{word}" in tex.WORDS)
        if evident and is_function(name):
            return name, len(word)
    inside = after.parts[0] if after.bracket in _ARGUMENT_BRACKETS else []
    if text == "P" and any(each.sign in tex.RELATIONS for each in inside):
        return "P", 1
    if declared or node.font == "cal":
        return "", 0
    if text == "E" and after.kind == "letter" and after.text in context.random:
        return "E", 1
    if (
        text == "E"
        and (inside or node.font in ("bold", "upright"))
        and (node.font or after.bracket == "[" or text not in reader.quantities)
    ):
        return "E", 1
    if text in ("Gamma", "zeta") and after.bracket == "(" and text not in reader.quantities:
        return text.lower(), 1
    return "", 0


def _arguments(reader: "Reader", name: str, row: Row, token: Token) -> tuple[list[Term], Scripts]:
    """The arguments, and the scripts that follow their bracket."""
    if row.peek().bracket in _ARGUMENT_BRACKETS:
        arguments = reader.operands(row.take(), of_arrays=name in _OF_MATRICES)
        after = row.scripts()
        if row.peek().sign == "!" and name == "log" and after == Scripts():
            row.take()
            return [call("factorial", *arguments)], after
        compound = len(arguments) == 1 and arguments[0].level < Level.ATOM
        if after.above and compound and name in ("log", "E", "tr", "Var", "logdet"):
            # E(X - m)^2 is by custom the mean of a square, and log(1 + x)^n often a log of a power.
            inverts = name in _OF_MATRICES and spelling(after.above).startswith("-")
            inside = inverts or (name == "E" and row.peek(-2).bracket == "(")
            if reader.prefers_other(token, even=False) != inside:
                return [scripted(reader, arguments[0], after, token)], Scripts()
        if name in ("E", "tr") and row.peek().bracket == "(" and not row.peek().apart:
            other = times([arguments[0], Term("(...)")])
            raise ambiguous(token, f"{call(name, *arguments)}*(...)", call(name, other))
        return arguments, after
    binders.require_plain_reach(row)
    factors = [reader.factor(row)]
    while row.at_operand() and not _function(reader, row)[0]:
        constant = _is_constant(reader, name, times(factors))
        apart = row.peek().apart and name not in _LINEAR
        if row.peek().sign in tex.BIG_OPERATORS and not constant:
            break
        factors.append(reader.factor(row))
        if name in ("tr", "det", "logdet") and reader.context.rank(factors[-1]):
            continue  # Were it outside, the term would be no number.
        if not constant or apart or (name == "log" and factors[-1].level < Level.POWER):
            narrow = times([call(name, times(factors[:-1])), factors[-1]])
            raise ambiguous(token, call(name, times(factors)), narrow)
    argument = times(factors)
    if row.peek().sign == "/":
        row.take()
        if _function(reader, row)[0]:
            row.place -= 1
            return [argument], Scripts()
        divisor = reader.factor(row)
        if name not in _LINEAR or row.at_operand() or not _is_constant(reader, name, divisor):
            readings = over(call(name, argument), divisor), call(name, over(argument, divisor))
            raise ambiguous(token, *readings)
        argument = over(argument, divisor)
    return [argument], Scripts()


def _is_constant(reader: "Reader", name: str, factor: Term) -> bool:
    """Whether nobody would apply the function to this alone."""
    if name == "E" and reader.context.random:
        return not reader.context.random & {*re.findall(r"\w+", factor.text)}
    if name == "tr" and reader.context.sizes:
        return reader.context.rank(factor) == 0
    return not factor.names and not re.search(r"[a-z]\(", factor.text)


def _value(
    reader: "Reader", name: str, arguments: list[Term], below: list[Node] | None, token: Token
) -> Term:
    if name in _MOMENTS:
        random = undeclared.require_random(reader, name, ", ".join(map(str, arguments)), token)
        if below is not None and not random <= {node.text for node in within(below)}:
            raise Unreadable(f"the subscript of {name} may mean a conditional mean", token)
    elif name == "log" and below is not None:
        base = reader.formula(below)
        if base.text in ("2", "10", "e"):
            return call("log" + base.text.strip("e"), *arguments)
        return over(call("log", *arguments), call("log", base))
    elif below is not None:
        raise Unreadable(f"the subscript of {name} is not read", token)
    if name == "exp":
        undeclared.require_real(reader, arguments[0], token)
    if name in _OF_MATRICES:
        undeclared.require_array(reader, arguments[0], name, token, matrix=name != "diag")
    if name in _RECIPROCALS:
        top, bottom = _RECIPROCALS[name].split("/")
        return over(Term(top) if top == "1" else call(top, *arguments), call(bottom, *arguments))
    return call(name, *arguments)


def _event(reader: "Reader", name: str, scripts: Scripts, row: Row, token: Token) -> Term:
    if name == "indicator" and scripts.below is not None:
        event, scripts.below = scripts.below, None
    elif row.peek().bracket in _ARGUMENT_BRACKETS:
        event = row.take().parts[0]
    else:
        raise Unreadable("an event in brackets is missing", token)
    if scripts != Scripts():
        raise Unreadable("the scripts before an event are not read", token)
    relation = reader.relation(event)
    if name == "P":
        undeclared.require_random(reader, name, re.sub(r"\b(and|or|not)\b", ",", relation), token)
    found = call("P", relation) if name == "P" else Term(f"piecewise((1, {relation}), (0, true))")
    return scripted(reader, found, row.scripts(), token)


def _has_event(row: Row, ahead: int) -> bool:
    """Whether a relation stands in the subscript or the bracket so far ahead."""
    node = row.peek(ahead)
    inside = node.parts[0] if node.bracket or node.sign == "_" else []
    return any(each.sign in tex.RELATIONS for each in within(inside))


def bold_one(reader: "Reader", row: Row) -> Term:
    r"""`\mathbf{1}_n` is a vector of ones, and `\mathbf{1}\{x > 0\}` an indicator."""
    is_indicator, token, scripts = _has_event(row, 1), row.take().token, row.scripts()
    if is_indicator:
        return _event(reader, "indicator", scripts, row, token)
    used = {node.text for node in within(reader.whole)}
    sizes = {
        n for name, own in reader.context.sizes.items() if name.split("_")[0] in used for n in own
    }
    if scripts.below is None and len(sizes) != 1:
        raise Unreadable(r"a vector of ones needs its length, as in \mathbf{1}_n", token)
    size = reader.formula(scripts.below) if scripts.below else sizes.pop()
    return scripted(reader, call("ones", size), Scripts(None, scripts.above, scripts.primes), token)


def case(reader: "Reader", nodes: Sequence[Node]) -> str:
    """One row of `cases`."""
    start = next((i for i, n in enumerate(nodes) if n.sign == "&" or n.kind == "prose"), len(nodes))
    value = [node for node in nodes[:start] if node.sign != r"\quad"]
    condition: list[Node] = []
    for node in nodes[start:]:
        if node.kind == "word" and node.text in ("otherwise", "else"):
            node = Node("prose", node.text, node.token)
        if node.kind == "prose" and {*words(node)} in ({"otherwise"}, {"else"}):
            return f"({reader.formula(_unpunctuated(value))}, true)"
        if node.kind == "prose" and FILLERS - {"and"} >= {*words(node)} and not node.parts[1:]:
            condition += [each for part in node.parts for each in part]
        elif node.sign not in ("&", r"\quad"):
            condition.append(node)
    if not condition:
        raise Unreadable("a case has no condition", nodes[0].token)
    return f"({reader.formula(_unpunctuated(value))}, {reader.relation(_unpunctuated(condition))})"


def _unpunctuated(nodes: list[Node]) -> list[Node]:
    return nodes[:-1] if nodes and nodes[-1].sign in (",", ".", ";") else nodes
