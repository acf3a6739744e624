"""The errata as a LaTeX document, in ASCII, for pdflatex and lualatex alike."""

import re
import unicodedata
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pylatexenc.latexencode import RULE_CALLABLE, UnicodeToLatexEncoder, get_builtin_uni2latex_dict
from pylatexenc.latexencode import UnicodeToLatexConversionRule as Rule

from .._ledger.runner import Run
from . import mathematics, wording
from .outline import Outline
from .overview import Overview

_SCRIPTS = {"<sub>": "textsubscript", "<super>": "textsuperscript"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u20d7": "vec"}
# Where pylatexenc's choice suits prose, and not formulas or commands.
_LITERAL = {
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "/": r"/\allowbreak{}",
    "·": r"\ensuremath{{\cdot}}",
    "−": r"\ensuremath{{-}}",
    "√": r"\ensuremath{\surd}",
    "→": r"\ensuremath{\to}",
    "′": r"\ensuremath{{}'}",
    "″": r"\ensuremath{{}''}",
}
# pylatexenc gives these as commands that work in mathematics only.
_LITERAL |= {c: rf"\ensuremath{{{get_builtin_uni2latex_dict()[ord(c)]}}}" for c in "ɛΐϒ♭♮♯"}
# These make a display of their own, so cannot stand inside a formula.
_DISPLAY = re.compile(r"\\(begin|end)\{(align|gather|equation|multline)\*?\}")
_INNER = {"align": "aligned"}
_LONG_WORD = 40


def document(run: Run) -> str:
    template = _environment().get_template("errata.tex")
    return template.render(run=run, outline=Outline.of(run.outcomes), overview=Overview(run))


def text(plain: str) -> str:
    """Unicode text as LaTeX that prints it, and does nothing else."""
    words = unicodedata.normalize("NFC", plain).split(" ")
    return " ".join(map(_word, words))


def _word(word: str) -> str:
    """A long one, such as a number of a hundred digits, may break."""
    parts = re.findall(r"(?s).{1,10}[\u0300-\u036f]*", word) if len(word) > _LONG_WORD else [word]
    return r"\allowbreak{}".join(map(_ENCODER.unicode_to_latex, parts))


def _script(character: str) -> str | None:
    return _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])


def _beyond_the_table(plain: str, start: int) -> tuple[int, str] | None:
    """Runs of sub- or superscripts, and mathematical accents: how many characters, and what for."""
    character = plain[start]
    if character.isspace():
        return 1, " "
    if not character.isprintable():
        return 1, _unknown(character)
    if script := _script(character):
        end = next((i for i in range(start, len(plain)) if _script(plain[i]) != script), len(plain))
        return end - start, rf"\{script}{{{text(unicodedata.normalize('NFKC', plain[start:end]))}}}"
    if (mark := plain[start + 1 : start + 2]) in _ACCENTS:
        return 2, _accented(character, mark)
    if (parts := unicodedata.normalize("NFD", character))[1:] == "\u0304":  # a mean, as in ȳ
        return 1, _accented(parts[0], parts[1])
    if character in "-," and mark == character:  # TeX would join the two into one sign.
        return 1, rf"\mbox{{{character}}}"
    if character == "'" and start and plain[start - 1].isalpha() and mark.isalpha():
        return None  # an apostrophe
    return (1, _LITERAL[character]) if character in _LITERAL else None


def _accented(base: str, mark: str) -> str:
    return rf"\ensuremath{{\{_ACCENTS[mark]}{{\mbox{{{text(base)}}}}}}}"


def _unknown(character: str) -> str:
    """The plain letters that it is a form of, or else its code point."""
    plain = unicodedata.normalize("NFKC", character)
    return text(plain) if plain != character else f"{{[U+{ord(character):04X}]}}"


_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[Rule(RULE_CALLABLE, _beyond_the_table), "defaults"],
    unknown_char_policy=_unknown,
    unknown_char_warning=False,
)


def _typeset(latex: str) -> Markup:
    """A formula in pieces between which a line may break. What is not mathematics stays text."""
    pieces = mathematics.pieces(latex)
    if not all(map(mathematics.mathml, pieces)):
        return Markup(rf"\texttt{{{text(latex)}}}")

    def inner(piece: str) -> str:
        piece = _DISPLAY.sub(lambda m: rf"\{m[1]}{{{_INNER.get(m[2], 'gathered')}}}", piece)
        piece = re.sub(r"[^\x00-\x7f]+", lambda m: rf"\text{{{text(m[0])}}}", piece)
        # No blank line may end the paragraph, and no comment swallow the closing brace.
        return re.sub(r"\n\s*\n", "\n", f"{piece} \n")

    return Markup("\\hskip 1.5em\n".join(rf"\piece{{{inner(piece)}}}" for piece in pieces))


def _commands(source: str) -> list[str]:
    return sorted(set(re.findall(r"\\([A-Za-z]+)|\\.", source)) - {""})


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: value if isinstance(value, Markup) else text(str(value)),
    )
    environment.globals.update(wording=wording)
    environment.filters.update(typeset=_typeset, commands=_commands)
    return environment
