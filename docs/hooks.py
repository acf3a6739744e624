"""Typesets the manual's mathematics as MathML at build time, so that the site needs no script."""

import html
import re

from math_core import LatexToMathML

_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
_CONVERTER = LatexToMathML(allow_unreliable_rendering=True)


def on_page_content(page_html: str, **_: object) -> str:
    def typeset(found: re.Match[str]) -> str:
        latex = html.unescape(found[2])
        return _CONVERTER.convert_with_local_state(latex, displaystyle=found[1] == "div")

    return _FORMULA.sub(typeset, page_html)
