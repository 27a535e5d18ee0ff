"""Sizes past which a job is refused, before anything is allocated for it."""

from dataclasses import dataclass

from geneo.errors import TooLarge


@dataclass
class Limits:
    max_cells: int = 2**26
    """Cells of a complex. A simplex of k vertices counts as its 2^k − 1 faces."""
    max_values: int = 2**27
    """Numbers in one array of functions, or in one table that an operator or a solver needs."""
    max_kernel: int = 2**20
    """Entries of a convolution kernel, and vertices of one neighbourhood."""
    max_operators: int = 10_000
    """Operators in a request, nested ones included."""
    max_depth: int = 32
    """Levels of an operator tree."""
    max_orbit: int = 50_000
    """Maps in a closed permutant."""
    max_answer: int = 2**26
    """Numbers in one answer."""

    def check(self, name: str, size: float, what: str, *path: str | int) -> None:
        """Refuse `size` of `what` when it passes the limit called `name`."""
        limit = getattr(self, name)
        if size > limit:
            amount = f"{size:,.0f}" if size < 1e15 else "Over 10^15"
            raise TooLarge(
                f"{amount} {what}; the limit is {limit:,}. Ask for less, or raise {name} "
                f"(GENEO_{name.upper()} in the service).",
                *path,
            )


limits = Limits()
"""The limits in force in this process. Assign to a field to change it."""
