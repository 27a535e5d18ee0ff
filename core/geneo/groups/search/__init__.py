"""Searches for the natural pseudo-distance d_G(φ, ψ) = min over g in G of ‖φ − ψ∘g‖∞."""

from geneo.groups.search.base import Alignment, Search
from geneo.groups.search.branching import Branching
from geneo.groups.search.listed import Listed
from geneo.groups.search.product import Product
from geneo.groups.search.shifted import Shifted
from geneo.groups.search.sorted import Sorted

__all__ = ["Alignment", "Branching", "Listed", "Product", "Search", "Shifted", "Sorted"]
