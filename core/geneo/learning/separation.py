"""Greedy neighbourhood components analysis for a maximum of scaled distances.

A reference votes for an anchor with weight min(1, D^−p), and an anchor scores the log of its own class's
share of the votes. As D is a maximum, adding an operator takes a minimum of weights, which is one cheap
vectorised pass per candidate and gain.
"""

import numpy as np
from numpy.typing import NDArray

from geneo import parallel
from geneo.arrays import Floats, Ints
from geneo.jit import summing

Singles = NDArray[np.float32]

SHARPNESS = 12
GAINS = 2.0 ** (np.arange(-2, 14) / 6)
"""The scales tried for each operator, in units of its median distance."""
FACTORS = (GAINS**-SHARPNESS).astype(np.float32)
FLOOR = 0.3
"""Added to each share, so that a hopeless anchor cannot steer the choice."""
REFITS = 2


def separate(table: Singles, classes: Ints, count: int) -> tuple[list[int], list[float], list[float]]:
    """From table[operator, anchor, reference], which is overwritten: the operators, their gains and scores."""
    for votes in table:
        np.power(votes.clip(0.02, 20), np.float32(-SHARPNESS), out=votes)
    same = (classes[:, None] == classes[: table.shape[2]]).astype(np.float32)
    blank = 1 - np.eye(*same.shape, dtype=np.float32)

    def weights(chosen: dict[int, int]) -> Singles:
        total = blank.copy()
        for index, gain in chosen.items():
            np.minimum(total, table[index] * FACTORS[gain], out=total)
        return total

    def add_best(chosen: dict[int, int]) -> None:
        current, scores = weights(chosen), np.full((len(table), len(GAINS)), -np.inf)
        candidates = [index for index in range(len(table)) if index not in chosen]
        with parallel.progress(None):
            parallel.run(
                "", lambda i: _score(table[i], current, same, FACTORS, scores[i]), candidates, same.size < 2**12
            )
        index, gain = np.unravel_index(scores.argmax(), scores.shape)
        chosen[int(index)] = int(gain)

    chosen: dict[int, int] = {}
    for step in range((1 + REFITS) * count):
        if step >= count:
            del chosen[next(iter(chosen))]  # The oldest choice was made knowing least.
        add_best(chosen)
        parallel.report("selection", step + 1, (1 + REFITS) * count)

    def accuracy(total: Singles) -> float:
        return float(((total * same).sum(axis=1) / total.sum(axis=1)).mean())

    ranked, scores, total = list[int](), list[float](), blank
    while len(ranked) < count:
        trials = {i: np.minimum(total, table[i] * FACTORS[gain]) for i, gain in chosen.items() if i not in ranked}
        score, index = max((accuracy(trial), i) for i, trial in trials.items())
        ranked.append(index)
        scores.append(score)
        total = trials[index]
    return ranked, [float(GAINS[chosen[index]]) for index in ranked], scores


@summing
def _score(votes: Singles, current: Singles, same: Singles, factors: Singles, scores: Floats) -> None:
    for k in range(len(factors)):
        scores[k] = 0.0
    for anchor in range(len(votes)):
        for k in range(len(factors)):
            own = total = np.float32(0)
            for j in range(votes.shape[1]):
                vote = min(current[anchor, j], votes[anchor, j] * factors[k])
                own, total = own + vote * same[anchor, j], total + vote
            scores[k] += np.log(FLOOR + own / total)
