"""The document's own macros: their definitions, and their expansion within limits."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass

from .._base.errors import InputError
from .symbols import ARGUMENTS
from .tokens import Stream, Token, spelled, tokenize

MAX_DEPTH = 50
MAX_FORMULA = 20_000  # tokens that the macros of one formula may yield
MAX_DOCUMENT = 200_000  # and those of all formulas, beyond what their length explains
_PER_USE = 100  # what each macro in the source may yield without counting towards that

_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DOCUMENT_COMMANDS = {rf"\{verb}DocumentCommand" for verb in ("New", "Renew", "Declare", "Provide")}
_DEFS = {r"\def", r"\gdef", r"\edef", r"\xdef"}
_ENVIRONMENTS = {r"\newenvironment", r"\renewenvironment"}
_DELIMITERS = {r"\DeclarePairedDelimiter", r"\DeclarePairedDelimiterX"}
DEFINERS = _COMMANDS | _DOCUMENT_COMMANDS | _DEFS | _ENVIRONMENTS | _DELIMITERS
DEFINERS |= {r"\DeclareMathOperator", r"\let"}


@dataclass(frozen=True)
class Macro:
    body: Sequence[Token] = ()
    ends: Sequence[str] = ()  # for each parameter, the token that ends it, if any
    default: Sequence[Token] | None = None  # of the first parameter, if that is optional
    opening: str = ""  # the token that must follow the name
    sized: bool = False  # whether a star or a [size] may follow the name
    fault: str = ""  # why it cannot be followed


class Macros:
    """The definitions in force. One that is made in a group ends with it."""

    def __init__(self) -> None:
        self.known: ChainMap[str, Macro] = ChainMap()
        self._in_formula = self._in_document = 0

    def define(self, definer: Token, stream: Stream, doubtful: bool = False) -> None:
        """Read a definition. It is `doubtful` in a branch that TeX may not take."""
        stream.skip("*")
        name, command = spelled(stream.argument()), definer.text
        if command in _ENVIRONMENTS:
            self.known[rf"\begin{{{name}}}"] = _command(stream)
            self.known[rf"\end{{{name}}}"] = Macro(stream.argument())
            return
        macro = self._read(command, stream)
        old = self.known.get(name)
        if not name.startswith("\\") or (old and "provide" in command.lower()):
            return
        if doubtful and old and spelled(old.body) != spelled(macro.body):
            macro = Macro(fault=f"depends on a condition that only TeX can test ({definer.place})")
        for scope in self.known.maps if command in (r"\gdef", r"\xdef") else [self.known]:
            scope[name] = macro

    def _read(self, command: str, stream: Stream) -> Macro:
        if command in _COMMANDS:
            return _command(stream)
        if command in _DOCUMENT_COMMANDS:
            kinds, body = spelled(stream.argument()).replace(" ", ""), stream.argument()
            if kinds.strip("m"):
                return Macro(fault="has arguments of a kind that is not followed")
            return Macro(body, [""] * len(kinds))
        if command in _DEFS:
            macro = _def(stream)
            if command in (r"\edef", r"\xdef"):
                return Macro(self.expanded(macro.body), macro.ends, opening=macro.opening)
            return macro
        if command in _DELIMITERS:
            count = _count(stream) if command.endswith("X") else 1
            left, right = stream.argument(), stream.argument()
            inside = stream.argument() if command.endswith("X") else tokenize("#1")
            body = [Token(r"\left"), *left, *inside, Token(r"\right"), *right]
            return Macro(body, [""] * count, sized=True)
        if command == r"\let":
            stream.skip("=")
            meaning = [token._replace(final=True) for token in stream.argument()]
            return self.known.get(spelled(meaning)) or Macro(meaning)
        return Macro([*tokenize(r"\operatorname{"), *stream.argument(), Token("}")])

    def start_formula(self) -> None:
        self._in_formula = 0

    def expanded(self, tokens: Sequence[Token], defining: bool = False) -> list[Token]:
        stream, found = Stream(tokens), []
        self.start_formula()
        while stream:
            if (token := stream.take()).text in DEFINERS and defining:
                self.define(token, stream)
            elif not self.expand(token, stream):
                found.append(token)
        return found

    def expand(self, token: Token, stream: Stream, name: str = "") -> bool:
        """If the token is a macro, put what it yields back into the stream."""
        macro = None if token.final else self.known.get(name or token.text)
        if macro is None:
            if token.text in ARGUMENTS:
                self._brace_arguments(ARGUMENTS[token.text], stream)
            return False
        fault, yielded = macro.fault, []
        if macro.opening and not stream.skip(macro.opening):
            fault = f"must be followed by {macro.opening}"
        elif token.depth >= MAX_DEPTH:
            fault = f"calls itself, or macros nested deeper than the limit of {MAX_DEPTH}"
        elif not fault:
            room = MAX_FORMULA - self._in_formula
            yielded = _substituted(macro, token, _arguments(macro, stream), room)
            self._spend(len(yielded) + 1, token)
            if self._in_formula > MAX_FORMULA:
                fault = f"loops, or yields more than the limit of {MAX_FORMULA} tokens"
        if fault:
            while stream and stream.waiting[-1].depth and fault != macro.fault:
                stream.take()
            yielded = [token._replace(final=True, fault=f"the macro {token.text} {fault}")]
        stream.put_back(yielded)
        return True

    def _spend(self, count: int, token: Token) -> None:
        free = _PER_USE * (token.depth == 0 and self._in_formula < MAX_FORMULA // 10)
        self._in_formula += count
        self._in_document = max(0, self._in_document + count - free)
        if self._in_document > MAX_DOCUMENT:
            raise InputError(
                f"{token.place}: the macros loop, or yield more than the limit of "
                f"{MAX_DOCUMENT} tokens; the last was {token.text}"
            )

    def _brace_arguments(self, count: int, stream: Stream) -> None:
        r"""In `\frac\a\b` each macro is one argument, however many tokens it yields."""
        seen: list[Token] = []
        if stream.peek() == "[":
            seen += [stream.take(), *stream.until("]"), Token("]")]
        for remaining in reversed(range(count)):
            macro = self.known.get(stream.peek())
            if (macro and not macro.ends) or (remaining and stream.peek() == "{"):
                brace = stream.waiting[-1]._replace(text="{")
                seen += [brace, *stream.argument(), brace._replace(text="}")]
            elif remaining and stream:
                seen.append(stream.take())
        stream.put_back(seen)


def _count(stream: Stream) -> int:
    count = spelled(stream.option() or ())
    return int(count) if count in tuple("0123456789") else 0


def _command(stream: Stream) -> Macro:
    count, default = _count(stream), stream.option()
    return Macro(stream.argument(), [""] * count, default if count else None)


def _def(stream: Stream) -> Macro:
    pattern = [token.text for token in stream.until("{") if token.text[0] != "%"]
    body = stream.until("}")
    parts: list[list[str]] = [[]]
    for before, text in zip(["", *pattern], pattern, strict=False):
        if text == "#":
            parts.append([])
        elif before != "#":
            parts[-1].append(text)
    if any(part[1:] for part in parts):
        return Macro(fault="has a pattern of arguments that is not followed")
    opening, *ends = ("".join(part) for part in parts)
    return Macro(body, ends, opening=opening)


def _arguments(macro: Macro, stream: Stream) -> list[Sequence[Token]]:
    if macro.sized:
        stream.skip("*")
        stream.option()
    found: list[Sequence[Token]] = []
    if macro.default is not None:
        given = stream.option()
        found.append(macro.default if given is None else given)
    return found + [stream.until(e) if e else stream.argument() for e in macro.ends[len(found) :]]


def _substituted(
    macro: Macro, use: Token, arguments: Sequence[Sequence[Token]], room: int
) -> list[Token]:
    """The body with its arguments, cut short once it is longer than `room`."""

    def placed(token: Token) -> Token:
        return Token(
            token.text, use.line, use.file, token.spaced, use.depth + 1, token.final, token.fault
        )

    found: list[Token] = []
    body = iter(macro.body)
    for token in body:
        if token.text == "#" and (token := next(body, token)).text in "123456789"[: len(arguments)]:
            argument = arguments[int(token.text) - 1]
            found += map(placed, argument) if argument is macro.default else argument
        elif token.text[0] != "%":
            found.append(placed(token))
        if len(found) > room:
            break
    return found
