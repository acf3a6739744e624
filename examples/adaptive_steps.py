"""The lemmas behind AdaGrad and Adam: `kernlemma verify examples/adaptive_steps.py`."""

import kernlemma as kl

# S(n) is the sum of the squared gradients so far, whose root divides AdaGrad's step.
GRADIENTS = "g: sequence; S(n) = sum(g[s]^2, s, 1, n)"


@kl.claim("adagrad-root")
def adagrad_root():
    """The steps of AdaGrad cost at most twice the root of the squared gradients."""
    return kl.check("sum(g[t]^2/sqrt(S(t)), t, 1, T) <= 2*sqrt(S(T))", let=GRADIENTS)


@kl.claim("adagrad-log")
def adagrad_log():
    """Without the root, they cost a logarithm."""
    return kl.check(
        "sum(g[t]^2/(eps + S(t)), t, 1, T) <= log(1 + S(T)/eps)", let=[GRADIENTS, "eps: positive"]
    )


@kl.claim("adam-bias")
def adam_bias():
    """Divided by 1 - b^n, Adam's running mean is a weighted mean: it keeps a bound on its terms."""
    return kl.check(
        "v[n]/(1 - b^n) <= G^2",
        let="g: sequence; v[0] = 0; v[t] = b*v[t-1] + (1 - b)*g[t]^2",
        assume="0 < b < 1; n >= 1; forall t: abs(g[t]) <= G",
    )


@kl.claim("adam-lemma", expect="refuted")
def adam_lemma():
    """Lemma 10.3 of Kingma and Ba (arXiv 1412.6980), for one coordinate."""
    return kl.check(
        "sum(abs(g[t])/sqrt(t), t, 1, T) <= 2*G*sqrt(S(T))",
        let=GRADIENTS,
        assume="T >= 1; forall t: abs(g[t]) <= G",
    )
