import numpy as np

from geneo.arrays import Floats, Ints
from geneo.groups.search.base import Alignment, Search
from geneo.groups.search.listed import Listed


class Sorted(Search):
    """For the group of all permutations within each orbit: match the values in order."""

    def __init__(self, labels: Ints) -> None:
        self._labels = labels
        self._sup = Listed(np.arange(len(labels))[None])
        self.cost = len(labels)

    def _order(self, functions: Floats) -> Ints:
        return np.lexsort((functions, np.broadcast_to(self._labels, functions.shape)))

    def prepare(self, functions: Floats) -> Floats:
        return np.take_along_axis(functions, self._order(functions), axis=1)

    def distances(self, rows: Floats, columns: Floats, ceilings: Floats) -> Floats:
        return self._sup.distances(rows, columns, ceilings)

    def align(self, phi: Floats, psi: Floats, budget: int) -> Alignment:
        element = np.empty(len(phi), np.int64)
        element[self._order(phi)] = self._order(psi)
        distance = float(np.abs(phi - psi[element]).max())
        return Alignment(distance, distance, element)
