from abc import ABC, abstractmethod
from typing import NamedTuple

from geneo.arrays import Floats, Ints


class Alignment(NamedTuple):
    """lower ≤ d_G(φ, ψ) ≤ upper = ‖φ − ψ∘element‖∞."""

    lower: float
    upper: float
    element: Ints


class Search(ABC):
    cost: float
    """Roughly the operations that one pair takes."""

    def prepare(self, functions: Floats) -> Floats:
        """What `distances` needs of each function."""
        return functions

    @abstractmethod
    def distances(self, rows: Floats, columns: Floats, ceilings: Floats) -> Floats:
        """d_G between prepared functions: exact below the row's ceiling, and at least the ceiling otherwise."""

    @abstractmethod
    def align(self, phi: Floats, psi: Floats, budget: int) -> Alignment:
        """The best element found. Only a search that may take exponential time heeds the `budget` of nodes."""
