r"""A walk through a document and its `\input` files, which finds formulas and `% kl:` marks.

TeX is never run. The walk follows definitions, groups and environments, skips what `\iffalse`
hides, and expands a macro in prose only if that may open or close a formula or a file.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from .._base.errors import InputError
from .._base.files import read_text
from .macros import DEFINERS, MAX_FORMULA, Macro, Macros
from .symbols import DISPLAYS, PACKAGES, WITH_COLUMNS
from .tokens import Stream, Token, spelled, tokenize

MAX_INPUT_DEPTH = 20
MAX_FILES = 1000
MAX_CHARACTERS = 5_000_000
MAX_GROUPS = 255  # as in TeX

VERBS = ("let", "assume", "limit", "uniform", "check")
_MARK = re.compile(r"%+\s*(?P<tag>kl|lk|k1|kI|kll|kernlemma)\b\s*(?P<colon>[:;.]?)\s*", re.I)
_INPUTS = {r"\input", r"\include", r"\subfile", r"\import", r"\subimport"}
_CLOSING = {"$": "$", r"\(": r"\)", r"\[": r"\]"}
_STRUCTURE = {r"\begin", r"\end", r"\[", r"\]", "$", *_INPUTS, *DEFINERS}
_DISTRIBUTED = {"glyphtounicode", "xy", "xypic", "epsf", "pdfcolor", "amssym"}  # come with TeX
_TESTS = {rf"\if{kind}" for kind in ("", "x", "num", "dim", "odd", "case", "cat", "defined")}
_TESTS |= {r"\ifmmode", r"\ifcsname", r"\ifpdf", r"\ifxetex", r"\ifluatex"}
_END_OF_FILE = "\\ end of file"


@dataclass(frozen=True)
class Formula:
    """What stands between the delimiters, with its macros expanded."""

    tokens: Sequence[Token]
    start: Token
    environment: str  # "" for an inline formula
    sentence: int  # which it stands in, from the start of the document
    before: Sequence[Token]  # the prose back to the last formula
    after: Sequence[Token]  # and on to the next, once the walk has come that far

    @property
    def label(self) -> str | None:
        stream = Stream(self.tokens)
        while stream:
            if stream.take().text == r"\label":
                return spelled(stream.argument()) or None
        return None


@dataclass(frozen=True)
class Mark:
    verb: str  # one of VERBS; or "begin" and "end", around an environment
    text: str
    token: Token


class Document:
    """Iterating gives the formulas and marks in order; `macros` are those in force just then."""

    def __init__(self, path: str, strict: bool = True) -> None:
        """Unless `strict`, marks are not read, and a missing file is only listed in `missing`."""
        self.macros = Macros()
        self.missing: list[str] = []
        self.lines: dict[str, list[str]] = {}
        self._path, self._strict = Path(path), strict
        self._stream = Stream()
        self._open: list[Path] = []
        self._files = self._characters = 0
        self._groups: list[str] = []
        self._flags = {r"\iftrue": True, r"\iffalse": False}
        self._branches: list[bool] = []  # for each open condition, whether its value is known
        self._prose: list[Token] = []
        self._sentence = 0

    def __iter__(self) -> Iterator[Formula | Mark]:
        self._read(self._path, Token(""))
        while self._stream:
            token = self._stream.take()
            if token.text[0] == "%":
                if self._strict and (mark := _mark(token)):
                    yield mark
            elif token.text in _CLOSING:
                yield self._delimited(token)
            elif token.text in (r"\begin", r"\end"):
                yield from self._environment(token)
            elif token.text[0] == "\\" and not self._obey(token):
                self._expand_in_prose(token)
            elif token.text in "{}":
                self._group(token)
            elif token.text[0] != "\\":
                self._prose.append(token)
                self._sentence += token.text == "."

    def line(self, token: Token) -> str:
        return self.lines[token.file][token.line - 1].strip()

    def _obey(self, token: Token) -> bool:
        """Carry out a command that bears on what is read later, if this is one."""
        command, stream = token.text, self._stream
        if command in DEFINERS:
            self.macros.define(token, stream, doubtful=not all(self._branches))
        elif command in _INPUTS:
            self._input(token)
        elif command in (r"\usepackage", r"\RequirePackage"):
            stream.option()
            for name in map(str.strip, spelled(stream.argument()).split(",")):
                self.macros.expanded([*tokenize(PACKAGES.get(name, ""))], defining=True)
                self._package(self._path.parent / f"{name}.sty", token)
        elif command == _END_OF_FILE:
            self._open.pop()
        elif command == r"\endinput" and all(self._branches):
            self._leave_file()
        elif command in (r"\begingroup", r"\endgroup"):
            self._group(token)
        else:
            return self._condition(command)
        return True

    def _condition(self, command: str) -> bool:
        if command == r"\newif":
            self._flags[spelled(self._stream.argument())] = False
        elif command in self._flags or command in _TESTS:
            self._branches.append(command in self._flags)
            if self._flags.get(command) is False:
                self._skip_branch()
        elif command == r"\else" and self._branches:
            if self._branches[-1]:
                self._skip_branch()
        elif command == r"\fi" and self._branches:
            self._branches.pop()
        elif (flag := r"\if" + re.sub("(true|false)$", "", command[1:])) in self._flags:
            self._flags[flag] = command.endswith("true")
        else:
            return False
        return True

    def _skip_branch(self) -> None:
        depth = 0
        while self._stream.peek() not in ("", _END_OF_FILE):
            if depth == 0 and self._stream.peek() == r"\fi":
                return
            command = self._stream.take().text
            if depth == 0 and command == r"\else":
                return
            depth += (command in _TESTS or command in self._flags) - (command == r"\fi")

    def _expand_in_prose(self, token: Token, name: str = "") -> bool:
        macro = self.macros.known.get(name or token.text)
        if token.fault and self._strict and "limit" in token.fault:
            raise InputError(f"{token.place}: {token.fault}")
        if macro and any(part.text in _STRUCTURE for part in macro.body):
            if token.depth == 0:
                self.macros.start_formula()
            return self.macros.expand(token, self._stream, name)
        if macro and macro.ends and not (macro.body or macro.fault):  # It hides its arguments.
            return self.macros.expand(token, self._stream, name)
        if self._stream.peek() == "{" and not name:  # An argument is no group.
            self._groups.append("argument")
            self._stream.take()
        return False

    def _group(self, token: Token) -> None:
        if token.text in ("{", r"\begingroup"):
            self._enter("{", token)
        elif self._groups and self._groups[-1] in ("{", "argument"):
            self._leave()

    def _enter(self, name: str, token: Token) -> None:
        if len(self.macros.known.maps) > MAX_GROUPS:
            raise InputError(f"{token.place}: groups nest deeper than the limit of {MAX_GROUPS}")
        self._groups.append(name)
        self.macros.known = self.macros.known.new_child()

    def _leave(self) -> str:
        if self._groups[-1] != "argument":
            self.macros.known = self.macros.known.parents
        return self._groups.pop()

    def _environment(self, token: Token) -> Iterator[Formula | Mark]:
        name = spelled(self._stream.argument())
        if name == "document":
            if token.text == r"\end":
                self._leave_file()
        elif token.text == r"\end":
            while name in self._groups and (left := self._leave()):
                if left not in ("{", "argument"):
                    yield Mark("end", left, token)
                if left == name:
                    break
            self._expand_in_prose(token, rf"\end{{{name}}}")
        elif (kind := name.rstrip("*")) in DISPLAYS or name == "math":
            if kind in WITH_COLUMNS:
                self._stream.argument()
            yield self._formula(token, rf"\end{{{name}}}", kind if name != "math" else "")
        else:
            self._enter(name, token)
            yield Mark("begin", name, token)
            self._expand_in_prose(token, rf"\begin{{{name}}}")

    def _delimited(self, token: Token) -> Formula:
        if token.text == "$" == self._stream.peek() and not self._stream.waiting[-1].spaced:
            self._stream.take()
            formula = self._formula(token, "$", "displaymath")
            self._stream.skip("$")
            return formula
        return self._formula(token, _CLOSING[token.text], "displaymath" * (token.text == r"\["))

    def _formula(self, start: Token, closing: str, environment: str) -> Formula:
        stream, depth = self._stream, 0
        found: list[Token] = []
        self.macros.start_formula()
        while stream.peek() not in ("", r"\par", _END_OF_FILE):
            token = stream.take()
            if token.text == closing and (depth <= 0 or closing != "$"):
                break
            if token.text == r"\end":
                name = spelled(inside := stream.argument())
                if (ending := rf"\end{{{name}}}") == closing:
                    break
                whole = [token, Token("{"), *inside, Token("}")]
                if name in self._groups and self.macros.known.get(ending, Macro()).body:
                    # The author's own environment ends the formula, and then itself.
                    stream.put_back(whole)
                    self.macros.expand(token, stream, ending)
                    self.macros.known[ending] = Macro()
                else:
                    found += whole
            elif token.text[0] == "%":
                if self._strict and _mark(token):
                    raise InputError(f"{token.place}: a `% kl:` line belongs before the formula")
            elif not self._obey(token) and not self.macros.expand(token, stream):
                depth += (token.text == "{") - (token.text == "}")
                found.append(token)
        else:
            found.insert(0, start._replace(fault=f"no {closing} ends the formula's paragraph"))
        if len(found) > MAX_FORMULA:
            found = [start._replace(fault=f"it is longer than the limit of {MAX_FORMULA} tokens")]
        before, self._prose = self._prose, []
        formula = Formula(found, start, environment, self._sentence, before, self._prose)
        self._sentence += bool(re.search(r"\.\s*(\\[a-z]+(\{.*\})?\s*)*$", spelled(found[-40:])))
        return formula

    def _input(self, token: Token) -> None:
        stream = self._stream
        if stream.peek() == "{":
            parts = [stream.argument() for _ in range(1 + token.text.endswith("import"))]
        else:
            parts = [[stream.take()]] if stream.peek() not in ("", _END_OF_FILE) else [[]]
            while stream and not stream.waiting[-1].spaced and stream.peek()[0] not in "\\%}":
                parts[0].append(stream.take())
        name = "/".join(spelled(self.macros.expanded(part)).strip('"') for part in parts)
        folder = Path(token.file).parent if token.text == r"\subimport" else self._path.parent
        candidates = [folder / f"{name}.tex", folder / name]
        if not all(map(self._is_inside, candidates)):
            raise InputError(f"{token.place}: {name} is not inside the folder of {self._path}")
        if path := next(filter(_is_file, candidates), None):
            self._read(path, token)
        elif name.removesuffix(".tex") not in _DISTRIBUTED:
            if self._strict:
                raise InputError(f"{token.place}: cannot read {name}: there is no such file")
            self.missing.append(name)

    def _package(self, path: Path, token: Token) -> None:
        """Of a package beside the document, only the definitions count."""
        if str(path) in self.lines or not self._is_inside(path) or not _is_file(path):
            return
        package = Stream(self._tokens(path, token))
        depth = 0
        while package:
            found = package.take()
            depth += (found.text == "{") - (found.text == "}")
            if found.text in DEFINERS and depth == 0:
                self.macros.define(found, package, doubtful=True)

    def _is_inside(self, path: Path) -> bool:
        try:
            return path.resolve().is_relative_to(self._path.parent.resolve())
        except (OSError, RuntimeError, ValueError):
            return False

    def _read(self, path: Path, token: Token) -> None:
        if path.resolve() in self._open:
            raise InputError(f"{token.place}: {path} inputs itself, in a loop")
        if len(self._open) > MAX_INPUT_DEPTH:
            raise InputError(
                f"{token.place}: files nest deeper than the limit of {MAX_INPUT_DEPTH}"
            )
        self._open.append(path.resolve())
        self._stream.put_back([*self._tokens(path, token), Token(_END_OF_FILE, spaced=True)])

    def _tokens(self, path: Path, token: Token) -> Iterator[Token]:
        text = source_of(path)
        self._files += 1
        self._characters += len(text)
        if self._files > MAX_FILES or self._characters > MAX_CHARACTERS:
            raise InputError(
                f"{token.place if token.file else path}: the document is past the limit of "
                f"{MAX_FILES} files or {MAX_CHARACTERS} characters"
            )
        self.lines[str(path)] = text.split("\n")
        return tokenize(text, str(path))

    def _leave_file(self) -> None:
        while self._stream.peek() not in ("", _END_OF_FILE):
            self._stream.take()


def source_of(path: Path | str) -> str:
    """The accents of an older encoding stand in the prose, where they do not matter."""
    if "\0" in (text := read_text(path, errors="replace")):
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8")
    return text


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a name that is too long
        return False


def _mark(token: Token) -> Mark | None:
    """A comment that is nearly a mark is an error, since ignoring it would pass in silence."""
    if not (match := _MARK.match(token.text)):
        return None
    verb, text = re.findall(r"(\w*):?\s*(.*)", token.text[match.end() :])[0]
    near = get_close_matches(verb.lower(), VERBS, n=1, cutoff=0.75)
    if not near and (match["tag"], match["colon"]) != ("kl", ":"):
        return None  # prose, as in "% KL: the divergence"
    if match["tag"].lower() != "kl" or match["colon"] != ":" or verb.lower() not in VERBS:
        meant = f"`% kl: {near[0]}`" if near else f"`% kl:` and one of {', '.join(VERBS)}"
        raise InputError(f"{token.place}: `{token.text.strip()}` is no mark; write {meant}")
    text = re.sub(r"(?<!\\)%.*", "", text).strip()
    if (verb.lower() == "check") == bool(text):
        cause = "takes nothing after it" if text else "needs something after it"
        raise InputError(f"{token.place}: `% kl: {verb.lower()}` {cause}")
    return Mark(verb.lower(), text, token)
