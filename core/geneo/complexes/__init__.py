"""The complexes that carry functions."""

from geneo.complexes.base import Complex
from geneo.complexes.grid import Cycle, Grid
from geneo.complexes.simplicial import Simplicial

__all__ = ["Complex", "Cycle", "Grid", "Simplicial"]
