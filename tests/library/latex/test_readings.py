"""What a formula is read as, and what is refused."""

import pytest

from kernlemma._base.errors import InputError
from kernlemma._base.result import Result
from kernlemma._expr.statement import Source, read
from kernlemma._latex import decided, plain

ARRAYS = "A, B: matrix(n, n); u, v: vector(n); a: sequence; X, Y: random; f: smooth(n, L)"

READINGS = {
    r"2pq + x(1-x) = \cos 2\theta": "2*p*q + x*(1 - x) = cos(2*theta)",
    r"\frac34x = \tfrac y2 + {1 \over 3}": "3/4*x = y/2 + 1/3",
    r"\sqrt3x = \sqrt[4]{y}": "sqrt(3)*x = y^(1/4)",
    r"\sqrt[3]{x} = y": "sign(x)*abs(x)^(1/3) = y",
    r"\hat\beta \bar x = \tilde x_t + x^*\varepsilon": "beta_hat*x_bar = x_tilde_t + x_star*eps",
    r"x_{t+1} = x_t": "x_t_plus_1 = x_t",
    r"\sin^2 x \cos x = \ln x \ln y": "sin(x)^2*cos(x) = log(x)*log(y)",
    r"\log_2 x = \log_b x": "log2(x) = log(x)/log(b)",
    r"\log n! \le \Gamma(n)": "log(factorial(n)) <= gamma(n)",
    r"||x|-|y|| \leqslant \left|x-y\right|": "abs(abs(x) - abs(y)) <= abs(x - y)",
    r"\lfloor x \rfloor \le x < \lceil x \rceil": "floor(x) <= x < ceil(x)",
    r"\max\{x, y\} \ge \mathrm{e}^{-x}": "max(x, y) >= exp(-x)",
    r"p \overset{(i)}{\le} \underbrace{q + r}_{\ge 0} \quad \text{by Jensen} \tag{3}": "p <= q + r",
    r"\begin{aligned} p &= q \\ &\quad + r \\ &\le s. \end{aligned}": "p = q + r <= s",
    r"\begin{array}{rcl} p &=& q \\ &\le& s \end{array}": "p = q <= s",
    r"p = \left( q \right. \\ \left. + r \right) s": "p = (q + r)*s",
    r"$$ 2{p + q} = r $$": "2*p + q = r",
    r"|x| = \begin{cases} x & \text{if } x > 0, \\ -x & \text{otherwise} \end{cases}": (
        "abs(x) = piecewise((x, x > 0), (-x, true))"
    ),
    r"\begin{vmatrix} p & q \\ r & s \end{vmatrix} = 1": "det([[p, q], [r, s]]) = 1",
    r"\det \left( \begin{array}{cc} p & q \\ r & s \end{array} \right) = 1": (
        "det([[p, q], [r, s]]) = 1"
    ),
    r"\int_0^1\!\int_0^x xy \,dy\,dx = \int_1^\infty \frac{dt}{t^2}": (
        "integral(integral(x*y, y, 0, x), x, 0, 1) = integral(1/t^2, t, 1, oo)"
    ),
    r"\frac{d^2}{dx^2} x^3 = \lim_{h \to 0^+} h": "diff(x^3, x, 2) = limit(h, h, 0, right)",
    r"\sum_{t=0}^{T-1} \gamma^t = \gamma^T": "sum(gamma^t, t, 0, T - 1) = gamma^T",
    r"\int_0^1 2x\,dx = \left[x^2\right]_0^1": (
        "integral(2*x, x, 0, 1) = subs(x^2, x, 1) - subs(x^2, x, 0)"
    ),
    r"\left.\frac{d}{dx} x^3\right|_{x=2} = [y]_+": "subs(diff(x^3, x), x, 2) = max(y, 0)",
    r"q \mathrel{\mathop:}= p \mkern-2mu \le 1 \text{.}": "p <= 1",
    r"\left\{ \begin{aligned} p &= q \\ r &= s \end{aligned} \right.": "p = q and r = s",
    r"p + q \le r =: s_1 \le 2": "p + q <= r <= 2",
    r"e^x \ge ex": "exp(x) >= exp(1)*x",
    r"q \overset{\text{def}}{=} 1 - p \le 1": "1 - p <= 1",
    r"p \le q && \text{(Young with $r = 2$)} \\ &\le r && \text{choice of $r$}": "p <= q <= r",
    r"\newcommand{\sq}[1]{(#1)^2} \sq{x+1} = y": "(x + 1)^2 = y",
}
WITH_ARRAYS = {
    r"A^\top B^{\mathsf T} = A^{-1} B^\dagger I_n": "A^T*B^T = inv(A)*pinv(B)*I",
    r"A \preceq \lambda_{\max}(A) \mathbf{I}": "A <= lambda_max(A)*I",
    r"\|\bm u\|_2^2 = \langle v, v \rangle + \|A\|_F": "norm(u)^2 = dot(v, v) + fro(A)",
    r"\|u\|_A^2 = u \cdot v": "(u^T*A*u) = dot(u, v)",
    r"\sum_i u_i A_{ii} = a_{t+1}": "sum(u[i]*A[i, i], i, 1, n) = a[t + 1]",
    r"\sum_{1 \le i < j \le n} a_i a_j = 0": "sum(sum(a[i]*a[j], j, i + 1, n), i, 1, n) = 0",
    r"\nabla f(u) = \nabla_u (u^\top v)": "grad(f, u) = grad(u^T*v, u)",
    r"\Pr(|X - \mathbb{E}X| \ge t) \le \mathrm{Var}[Y]": "P(abs(X - E(X)) >= t) <= Var(Y)",
    r"A^\top_{ij} = \operatorname{tr}(A + B)^{-1}": "(A^T)[i, j] = tr(inv(A + B))",
    r"\frac{\partial}{\partial u_i} \|u\| \le \sigma_{\max}(A)": "grad(norm(u), u)[i] <= norm(A)",
    r"\underset{1 \le i \le n}{\max} \{a_i\,a_n\} = 0": "maximum(a[i]*a[n], i, 1, n) = 0",
    r"\operatorname{tr} A^\top B = \det AB": "tr(A^T*B) = det(A*B)",
    "$(u^T v)^T = f(u) - f_0$": "u^T*v = f(u) - f_0",
    r"\mathbb{E} cX = EY": "E(c*X) = E(Y)",
    r"\mathbb{E}(X - Y)^2 \ge \mathbb{E}[X]^2": "E((X - Y)^2) >= E(X)^2",
}


@pytest.mark.parametrize(
    ("typed", "meant", "let"),
    [(*pair, ()) for pair in READINGS.items()] + [(*p, [ARRAYS]) for p in WITH_ARRAYS.items()],
)
def test_reading(typed, meant, let):
    source = plain(typed, let)
    assert source.statement == meant
    read(source)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("$1/2x = 1$", r"1/\(2\*x\) or as 1/2\*x"),
        (r"\sin x y = 1", r"sin\(x\*y\) or as sin\(x\)\*y"),
        (r"\ln y/3 = 1", r"log\(y\)/3 or as log\(y/3\)"),
        ("$y^12 = 1$", "add braces"),
        (r"3\frac14 = x", r"3 \+ 1/4"),
        ("$|p|q|r| = 1$", "bars pair up"),
        (r"\sin^{-1} x = 1", "inverse"),
        (r"\rate x = 1", r"macro \\rate is unknown"),
        (r"1 + 2 + \dots + n = 1", "dots"),
        (r"x = \pm 1", "two claims"),
        (r"x \approx 1", "no claim"),
        (r"x \le 1 \quad \text{unless } x > 2", "may bear on the claim"),
        (r"\sum_{i=1}^n a_i + a_i^2 = 1", "free in b"),
        (r"\mathbb{E}[X \mid Y] = 1", "conditioning"),
        (r"\mathbb{E} XY = 1", "ambiguous"),
        ("$|A| = 1$", "det"),
        ("$u[i+1] = 1$", "an entry of u"),
        ("$[x] = x$", "rounding"),
        (r"e^{i\theta} = 1", "imaginary"),
        (r"\Delta x = 1", "increment"),
        (r"\sum_{i=1}^n b_i = 1", 'add --let "b: sequence"'),
        (r"\|w\| = 1", r'add --let "w: vector\(n\)"'),
        (r"M^{-1} C = C M^{-1}", r'add --let "M: matrix\(n, n\)"'),
        (r"\det\begin{pmatrix} C & 0 \\ 0 & D \end{pmatrix} = CD", "may be a block"),
        (r"\mathbb{E}[Z] = Z", 'add --let "Z: random"'),
        (r"g(x + y) \le g(x)", 'add --let "g: function"'),
        (r"\def\a{\a x} \a = 1", "calls itself"),
        ("$" + "(" * 500 + "x" + ")" * 500 + " = 1$", "limit of 40"),
        ("$$", "empty"),
        ("$AC = CA$", r'add --let "C: matrix\(n, n\)"'),
        ("$x^-1 = 1/x$", "add braces"),
        ("$x = 1e-3$", "power of ten"),
        ("$x1 = 1$", "x_1 or as a product"),
        ("$n != 3$", "factorial"),
        (r"\beta^0 = 1", "label, an index or a power"),
        (r"X \stackrel{d}{=} -X", "no claim"),
        (r"\int_0^1 x \, d\mu(x) = 1", "measure"),
        (r"\max_{0 \le t \le 1} t(1 - t) \le 0", "range"),
        ("$A_{ij}^{-1} = 1$", r"inv\(A\)\[i, j\]"),
        ("$a_n(x) = 1$", r"a\[n\] at x"),
        (r"a_i a_i^\top = 1", r"a: sequence\(vector"),
        (r"\sin h = h + o(h)", r"only O\("),
        (r"x \left_1 = 1", "no bracket"),
    ],
)
def test_refusal(typed, said):
    with pytest.raises(InputError, match=said):
        read(plain(typed, [ARRAYS]))


def test_declarations_tell_a_call_from_a_product():
    typed = "$q(x + y) = 1$"
    assert plain(typed, ["q: real"]).statement == "q*(x + y) = 1"
    assert plain(typed, ["q(u) = u^3"]).statement == "q(x + y) = 1"


def test_a_defined_function_has_a_gradient_and_a_slope():
    let = ["w: vector(d); J(u) = norm(u - w)^2; h(s) = s^3"]
    found = plain(r"\nabla J(w) = h'(x) w", let)
    assert found.statement == "subs(grad(J(u), u), u, w) = diff(h(x), x)*w"
    read(found)


def test_declarations_facts_and_limits_may_be_latex():
    let = [r"X \in \mathbb{R}^{n \times d}; \lambda: positive", r"Z \sim \mathcal{N}(0, \sigma^2)"]
    let.append(r"g: sequence; m_t = \beta m_{t-1} + g_t")
    found = plain("h = O(h)", let, [r"\beta \in [0, 1)", r"\forall t: g_t \ge 0"], [r"h \to 0^+"])
    assert set(found.let) == {
        *("X: matrix(n, d)", "lam: positive", "Z ~ normal(0, sigma^2)"),
        *("g: sequence", "m[t] = beta*m[t - 1] + g[t]"),
    }
    assert found.assume == ("beta >= 0", "beta < 1", "forall t: g[t] >= 0", "h > 0")
    assert found.limit == ("h -> 0",)


@pytest.mark.parametrize(
    "aside", [r"\quad \text{for all } x > 1", r", \qquad x > 1.", r"\quad (x > 1)"]
)
def test_a_condition_beside_the_claim_is_a_fact(aside):
    found = plain(rf"x^2 \ge x + 0 {aside}")
    assert (found.statement, found.assume) == ("x^2 >= x + 0", ("x > 1",))


def test_a_range_may_come_first_or_bound_several_names():
    assert plain(r"\forall x > 1: x^2 \ge x").assume == ("x > 1",)
    assert plain("p*q < 1", assume=[r"$0 < p, q < 1$"]).assume == ("0 < p < 1", "0 < q < 1")
    found = plain(r"e^h = 1 + O(h) \quad \text{as } h \to 0^+")
    assert (found.limit, found.assume) == (("h -> 0",), ("h > 0",))


def test_a_definition_with_an_index_has_other_members():
    found = plain(r"\sum_{t=1}^2 \eta_t = \eta_1 + \eta_0", [r"\eta_t = \eta_0/t"])
    assert found.statement == "sum(eta_t, t, 1, 2) = subs(eta_t, t, 1) + eta_0"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r"u \in \mathbb{R}^d, f: \mathbb{R} \to \mathbb{R}", ["u: vector(d)", "f: function"]),
        (r"z \sim \mathcal{N}(0, I_d)", ["z ~ normal(0, eye(d))"]),
        (r"X_1, \dots, X_n \sim N(0, 1)", ["X: iid(normal(0, 1))"]),
        ("x^*: vector(d)", ["x_star: vector(d)"]),
        ("a_0 = 1; a_{n+1} = 2a_n", ["a_0 = 1", "a[n + 1] = 2*a[n]", "a[0] = a_0"]),
    ],
)
def test_declaration(typed, meant):
    found = plain("0 = 0", [typed])
    assert list(found.let) == meant
    read(found)


def test_a_hypothesis_with_two_readings_is_refused():
    with pytest.raises(InputError, match=r"or as s = sum\(k \+ c"):
        plain("s >= 0", let=[r"s = \sum_{k=1}^n k + c"])


def test_the_reach_of_a_sum_is_refused_only_where_it_decides():
    def holding(*texts):
        return lambda source: (
            Result(verdict="proved")
            if source.statement in texts
            else Result(verdict="refuted", witness={"n": "2"})
        )

    typed = [r"\sum_{i=1}^n i + c \ge 0"], "", Source("")
    narrow, wide = "sum(i, i, 1, n) + c >= 0", "sum(i + c, i, 1, n) >= 0"
    assert decided(*typed, holding(narrow, wide)).verdict == "proved"
    assert decided(*typed, holding()).verdict == "refuted"
    for one in (narrow, wide):
        with pytest.raises(InputError, match=r"sum\(i, i, 1, n\) \+ c >= 0 or as sum\(i \+ c"):
            decided(*typed, holding(one))
