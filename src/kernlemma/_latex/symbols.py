"""LaTeX's vocabulary: the commands that are known without a definition, and their synonyms."""


def _commands(names: str) -> set[str]:
    return {f"\\{name}" for name in names.split()}


def _meanings(table: dict[str, str]) -> dict[str, str]:
    """From each meaning with its spellings, each spelling's meaning. A word is a command."""
    return {
        f"\\{spelling}" if spelling.isascii() and spelling.isalpha() else spelling: meaning
        for meaning, spellings in table.items()
        for spelling in spellings.split()
    }


GREEK = _commands(
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
VARIANTS = _commands("varphi vartheta varrho varsigma varkappa")
LETTERS = {command: command[1:] for command in GREEK | VARIANTS | _commands("ell hbar varpi")}
LETTERS |= {r"\lambda": "lam", r"\epsilon": "eps", r"\varepsilon": "eps"}

# Each of these is read as its meaning, whatever stands around it.
SYNONYMS = _meanings(
    {
        "<=": "le leq leqslant leqq ≤ ⩽",
        ">=": "ge geq geqslant geqq ≥ ⩾",
        "<": "lt",
        ">": "gt",
        "!=": "ne neq ≠",
        ":=": "coloneqq coloneq triangleq eqqcolon ≔",
        r"\preceq": "preccurlyeq ⪯",
        r"\succeq": "succcurlyeq ⪰",
        "-": "− –",
        r"\cdot": "cdotp · ⋅",
        r"\times": "×",
        "*": "ast star ∗",
        "/": "div slash ÷",
        ":": "colon",
        "'": "’ ′",
        "|": "vert",
        r"\|": "Vert ‖",
        "[": "lbrack",
        "]": "rbrack",
        r"\{": "lbrace",
        r"\}": "rbrace",
        r"\langle": "⟨",
        r"\rangle": "⟩",
        r"\frac": "dfrac tfrac cfrac nicefrac sfrac",
        r"\binom": "dbinom tbinom",
        r"\top": "intercal ⊤",
        r"\dagger": "dag †",
        r"\infty": "∞",
        r"\in": "∈",
        r"\nabla": "∇",
        r"\partial": "∂",
        r"\sum": "∑",
        r"\to": "rightarrow longrightarrow →",
        r"\implies": "Rightarrow Longrightarrow ⇒",
        r"\iff": "Leftrightarrow Longleftrightarrow ⇔",
        r"\dots": "ldots cdots dotsb dotsc dotsm vdots ddots …",
        r"\quad": "qquad hfill",
        r"\land": "wedge cap",
        r"\lor": "vee cup",
        r"\neg": "lnot",
        "\\\\": "cr newline",
    }
)
RELATIONS = {sign: sign for sign in ("=", "<", ">", "<=", ">=", "!=")}
LOEWNER = {r"\preceq": "<=", r"\succeq": ">=", r"\prec": "<", r"\succ": ">"}
RELATIONS |= LOEWNER
# These part a formula as relations do, but make no claim that could be checked.
OTHER_RELATIONS = {":="} | _commands(
    "approx sim simeq cong equiv propto asymp lesssim gtrsim ll gg to mapsto gets leftarrow in "
    "notin subset subseteq supset supseteq doteq perp"
)
CONNECTIVES = _commands("implies iff Leftarrow impliedby therefore")
OPERATIONS = {"+", "-", "*", "/"} | _commands("cdot times odot pm mp")
BIG_OPERATORS = _commands("sum prod int")

BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle"}
BRACKETS |= {rf"\l{name}": rf"\r{name}" for name in ("vert", "Vert", "floor", "ceil")}
BARS = {"|": r"\lvert", r"\|": r"\lVert"}

ACCENTS = _meanings(
    {
        "hat": "hat widehat",
        "bar": "bar overline",
        "tilde": "tilde widetilde",
        "check": "check widecheck",
        "dot": "dot",
        "ddot": "ddot",
        "under": "underline",
    }
)
FONTS = _meanings(
    {
        "bold": "mathbf bm boldsymbol pmb mathbfit symbf textbf vec Vec",
        "upright": "mathrm mathsf mathtt mathit",
        "cal": "mathcal mathscr",
        "bb": "mathbb mathbbm mathds",
        "frak": "mathfrak",
    }
)
FONT_SWITCHES = _meanings({"bold": "bf", "upright": "rm sf tt it", "cal": "cal"})
PROSE = _commands("text textrm textnormal textit textsf textsc texttt textup emph mbox hbox")

# Commands that print a function's name. Others are spelled with \operatorname.
WORDS = _commands(
    "sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan exp log ln det min max lim "
    "Pr sup inf arg lg dim ker deg gcd limsup liminf"
)

THIN_SPACES = {r"\,", r"\;", r"\:", r"\ ", r"\>", "~"} | _commands("enspace thinspace enskip space")
INVISIBLE = {r"\!", r"\/"} | _commands(
    "nonumber notag displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits qedhere "
    "qed relax allowbreak nobreak protect xspace strut mathstrut negthinspace negmedspace small "
    "footnotesize scriptsize tiny normalsize large par MoveEqLeft displaybreak middle "
    "footnotemark delimsize"
)
INVISIBLE_WITH_ARGUMENT = _commands(
    "label tag phantom hphantom vphantom vspace color intertext shortintertext footnote mspace"
)
# These are followed by a number or a length.
MEASURED = _commands("kern mkern hskip mskip penalty postdisplaypenalty predisplaypenalty")
# What these print is their last argument. The others hold a colour, or a remark on the step.
STACKED = _commands("overset underset stackrel")
WRAPPERS = dict.fromkeys(
    _commands(
        "mathop mathrel mathbin mathord mathopen mathclose mathinner mathnormal ensuremath boxed "
        "smash mathclap mathllap mathrlap lefteqn shoveleft shoveright cancel bcancel Aboxed"
    ),
    1,
) | dict.fromkeys((*STACKED, r"\textcolor"), 2)
# What may stand over an equals sign and change its meaning.
DEFINING = {"def", "defn", "df", "Delta", "triangle", "vartriangle", "bigtriangleup"}
WEAKENING = {"d", "D", "L", "law", "dist", "p", "P", "cdot", "c", "const"}
BRACES = _commands("underbrace overbrace underbracket overbracket")
SIZES = {
    f"\\{size}{side}": side for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")
}
SIZES |= {r"\left": "l", r"\right": "r", r"\mleft": "l", r"\mright": "r"}

ARGUMENTS = dict.fromkeys({*ACCENTS, *FONTS, *BRACES, r"\sqrt"}, 1) | WRAPPERS
ARGUMENTS |= {name: 2 for name, means in SYNONYMS.items() if means in (r"\frac", r"\binom")}
ARGUMENTS |= {r"\frac": 2, r"\binom": 2}

DISPLAYS = {"equation", "align", "gather", "multline", "flalign", "alignat", "eqnarray"}
DISPLAYS |= {"displaymath", "dmath", "IEEEeqnarray"}
WITH_POSITION = {"aligned", "alignedat", "gathered", "multlined", "array"}
ALIGNMENTS = DISPLAYS | {"split"} | WITH_POSITION - {"array"}
# What each environment of rows and columns is, and the bracket that it prints.
TABLES = dict.fromkeys(("cases", "dcases"), (r"\cases", ""))
TABLES |= dict.fromkeys(("array", "matrix", "smallmatrix"), (r"\array", ""))
TABLES |= {f"{k}matrix": (r"\array", b) for k, b in {"p": "(", "b": "[", "v": r"\lvert"}.items()}
WITH_COLUMNS = {"alignat", "alignedat", "array", "IEEEeqnarray"}

# What we know of the macros of packages that come with TeX.
_BARS = r"\DeclarePairedDelimiter\abs\lvert\rvert \DeclarePairedDelimiter\norm\lVert\rVert"
PACKAGES = {
    "commath": _BARS + r"\def\dif{\mathrm{d}}",
    "physics": _BARS + r"\def\dd{\mathrm{d}} \def\tr{\mathrm{tr}} \def\Tr{\mathrm{tr}}",
}
