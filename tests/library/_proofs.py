"""Write a proof by hand, and put it to the checker."""

from kernlemma._checker.goal import Rejected
from kernlemma._checker.replay import replay


def step(rule, *then, **parameters):
    return {"rule": rule, **parameters, "then": list(then)}


def is_accepted(certificate):
    try:
        replay(certificate)
    except Rejected:
        return False
    return True
