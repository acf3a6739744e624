"""A local minimum of a function of floats that may be infinite or have kinks.

It is the Nelder-Mead method, and is here because importing SciPy's takes longer than most checks.
"""

from collections.abc import Callable, Sequence


def descend(
    function: Callable[[Sequence[float]], float], start: Sequence[float], steps: int
) -> tuple[list[float], float]:
    """The best point found in so many steps, with its value."""
    corners = [list(start)]
    for i, value in enumerate(start):
        corners.append([*start[:i], value * 1.2 if value else 0.1, *start[i + 1 :]])
    simplex = [(function(corner), corner) for corner in corners]

    def towards(
        origin: Sequence[float], end: Sequence[float], share: float
    ) -> tuple[float, list[float]]:
        point = [a + share * (b - a) for a, b in zip(origin, end, strict=True)]
        return function(point), point

    for _ in range(steps):
        simplex.sort()
        (best, top), (worst, last) = simplex[0], simplex[-1]
        if best < -0.01 or top == last:
            break
        centre = [
            sum(each) / len(start) for each in zip(*(p for _, p in simplex[:-1]), strict=True)
        ]
        mirrored = towards(centre, last, -1)
        if mirrored[0] < best:
            simplex[-1] = min(mirrored, towards(centre, last, -2))
        elif mirrored[0] < simplex[-2][0]:
            simplex[-1] = mirrored
        elif (nearer := towards(centre, last, 0.5))[0] < worst:
            simplex[-1] = nearer
        else:
            simplex[1:] = [towards(top, point, 0.5) for _, point in simplex[1:]]
    value, point = min(simplex)
    return point, value
