"""Finite families that stand for larger ones, as the compactness theorem promises."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from geneo import parallel
from geneo.distances import Natural, operator_distances
from geneo.distances.uniform import Uniform, Vectors
from geneo.errors import InvalidRequest
from geneo.limits import limits
from geneo.operators import Operator, Space, Template

JUDGED_PAIRS = 2_000


@dataclass(frozen=True)
class Cover:
    indices: list[int]
    radius: float
    """The largest distance from an operator of the family to the net."""


@dataclass(frozen=True)
class Approximation:
    operators: list[Operator]
    gap: float
    """The largest d_G − D_match over all pairs of the functions."""


def _check(epsilon: float) -> None:
    if not epsilon >= 0:
        raise InvalidRequest("'epsilon' cannot be negative.", "epsilon")


def cover(
    operators: Sequence[Operator],
    epsilon: float,
    functions: ArrayLike | None = None,
    metric: Literal["sup", "match"] = "sup",
    degrees: Sequence[int] | None = None,
    field: int = 2,
) -> Cover:
    """An ε-net of the family under `operator_distances`. It is greedy, so small but not always the smallest."""
    _check(epsilon)
    distances = operator_distances(operators, functions, metric, degrees, field)
    near, uncovered, indices = distances <= epsilon, np.ones(len(operators), bool), []
    gains = near.sum(axis=1)
    while uncovered.any():
        indices.append(int(gains.argmax()))
        gains -= near[near[indices[-1]] & uncovered].sum(axis=0)
        uncovered &= ~near[indices[-1]]
    return Cover(indices, float(distances[indices].min(axis=0).max()))


def approximate(space: Space, functions: ArrayLike, epsilon: float) -> Approximation:
    """A few templates whose D_match is within ε of d_G on all pairs of these functions.

    The template of ψ tells φ₁ from φ₂ by |d_G(φ₁, ψ) − d_G(φ₂, ψ)|, which is d_G itself when ψ is one of them.
    """
    _check(epsilon)
    batch = space.functions(functions)
    natural = Natural(space).matrix(batch)
    first, second = np.nonzero(np.triu(natural > epsilon))
    total, chosen = len(first), []
    while len(first):
        step = -(-len(first) // JUDGED_PAIRS)
        a, b = first[::step], second[::step]
        settled = natural[a, b, None] - np.abs(natural[a] - natural[b]) <= epsilon
        chosen.append(int(settled.sum(axis=0).argmax()))
        left = natural[first, second] - np.abs(natural[chosen[-1], first] - natural[chosen[-1], second]) > epsilon
        first, second = first[left], second[left]
        parallel.report("templates", total - len(first), total)
    chosen = chosen or [0]
    limits.check("max_operators", len(chosen), "operators for so small an epsilon", "epsilon")
    gap = (natural - Uniform().between(Vectors.of(natural.take(chosen, axis=1)))).max()
    return Approximation([Template(space, batch[i]) for i in chosen], float(gap))
