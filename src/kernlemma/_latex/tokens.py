"""LaTeX source as TeX's tokens, each with its place."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._base.errors import InputError

_TOKEN = re.compile(
    r"""(?P<verbatim>
        \\begin\{(?P<name>[Vv]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}
            (?s:.*?)(?:\\end\{(?P=name)\}|\Z)
        | \\(?:verb\*?|lstinline)(?P<fence>[^\sA-Za-z{\[]).*?(?:(?P=fence)|$)
        | \\(?:url|href)\{[^{}\n]*\} )
    | (?P<comment>%.*)
    | (?P<space>[\s\u200b]+)
    | \\[A-Za-z@]+ | \\[^\n] | .""",
    re.VERBOSE | re.MULTILINE,
)


class Token(NamedTuple):
    """A character, a command or a whole comment. What a macro yields stands where it was used."""

    text: str
    line: int = 1
    file: str = ""
    spaced: bool = False  # whether a blank precedes it
    depth: int = 0  # how many macros it came through
    final: bool = False  # a command that `\let` has saved from later definitions
    fault: str = ""  # why it could not be expanded

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Unreadable(InputError):
    """A formula has no single meaning. `declaration` is the one that is probably missing."""

    def __init__(self, cause: str, token: Token | None = None, declaration: str = "") -> None:
        super().__init__(cause)
        self.token, self.declaration = token, declaration

    @property
    def guesses(self) -> list[str]:
        """That declaration, for one name at a time."""
        found = re.findall(r"([\w, ]+)(:[^;]+)", self.declaration)
        return [name.strip() + kind for names, kind in found for name in names.split(",")]


def tokenize(text: str, file: str = "", line: int = 1) -> Iterator[Token]:
    r"""Verbatim text is left out, and an empty line is `\par`."""
    spaced = False
    for match in _TOKEN.finditer(text):
        found = match[0]
        if match.lastgroup in ("space", "verbatim"):
            breaks = found.count("\n")
            if breaks > 1 and match.lastgroup == "space":
                yield Token(r"\par", line, file)
            line, spaced = line + breaks, True
        else:
            yield Token(r"\ " if found == "\\" else found, line, file, spaced)
            spaced = False


def spelled(tokens: Iterable[Token]) -> str:
    """The tokens as source text."""
    parts = [""]
    for token in tokens:
        merges = token.text[0].isalpha() and parts[-1][1:].isalpha()
        parts += [" " * (token.spaced or merges), token.text]
    return "".join(parts).strip()


class Stream:
    """Tokens to be read in order. What is put back is read first."""

    def __init__(self, tokens: Iterable[Token] = ()) -> None:
        self.waiting = list(tokens)[::-1]

    def __bool__(self) -> bool:
        return bool(self.waiting)

    def peek(self) -> str:
        return self.waiting[-1].text if self.waiting else ""

    def take(self) -> Token:
        return self.waiting.pop()

    def put_back(self, tokens: Iterable[Token]) -> None:
        self.waiting += list(tokens)[::-1]

    def skip(self, text: str) -> bool:
        found = self.peek() == text
        if found:
            self.take()
        return found

    def until(self, closing: str) -> list[Token]:
        """All up to `closing` outside braces, which is dropped; or else up to the group's end."""
        found, depth = [], 0
        while self and not (depth == 0 and self.peek() in (closing, "}")):
            found.append(self.take())
            depth += (found[-1].text == "{") - (found[-1].text == "}")
        self.skip(closing)
        return found

    def argument(self) -> list[Token]:
        """One token, or what a pair of braces holds."""
        while self.peek().startswith("%"):
            self.take()
        if self.skip("{"):
            return self.until("}")
        return [self.take()] if self.peek() not in ("", "}") else []

    def option(self) -> list[Token] | None:
        return self.until("]") if self.skip("[") else None
