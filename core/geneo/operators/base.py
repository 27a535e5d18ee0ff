"""What every kind of operator provides."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from geneo.arrays import Floats, Interval, quiet
from geneo.complexes import Complex
from geneo.errors import OutOfBounds, Path
from geneo.groups import Homomorphism
from geneo.operators.affine_forms import AffineMap, Stencil
from geneo.operators.space import Space, Target


class Flaw(NamedTuple):
    """A node that could not be proved equivariant."""

    path: Path
    reason: str
    remedy: str


@dataclasses.dataclass(eq=False)
class Operator(ABC):
    """An operator F from `source` to `codomain`, with its homomorphism T.

    A kind is a dataclass whose fields are those of its JSON. It says how to apply itself, and gives the
    three facts of a proof: its `flaw` in equivariance, its `lipschitz` bound, and its `image`.
    """

    source: Space = dataclasses.field(repr=False)

    kind: ClassVar[str]
    remedy: ClassVar[str] = "Scale it down."
    """What to do when the node is expansive."""

    def __init_subclass__(cls) -> None:
        if "__post_init__" in vars(cls):
            cls.__post_init__ = quiet(cls.__post_init__)  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        self.codomain = Space(self.source.complex, self.source.group)
        self.homomorphism = Homomorphism(self.source.group, self.source.complex)

    def _aim(self, target: Target | None, induce: Callable[[Complex], Homomorphism] | None = None) -> None:
        if target is not None:
            self.codomain, self.homomorphism = target.resolve(self.source, induce)

    @abstractmethod
    def __call__(self, functions: Floats) -> Floats:
        """F on each row of a float64 matrix, without proof or checks. The input is left unchanged."""

    def flaw(self) -> Flaw | None:
        """None if this node and all below it are equivariant."""
        return None

    @property
    def lipschitz(self) -> float:
        """An upper bound on the Lipschitz constant for the sup norm."""
        return 1.0

    @abstractmethod
    def image(self, interval: Interval) -> Interval:
        """An interval that holds every output, for inputs in this one."""

    def checked_image(self, interval: Interval, path: Path, escapes: list[OutOfBounds]) -> Interval:
        """`image`, with a refusal added to `escapes` for each node whose own does not lie in its Ψ."""
        low, high = self.image(interval)
        if (bounds := self.codomain.bounds) and self.codomain.escapes(np.array([low, high])).any():
            detail = (
                f"The outputs are only known to lie in [{low:g}, {high:g}], not in {[*bounds]}. "
                "Widen these bounds, or set narrower 'bounds' on the request."
            )
            escapes.append(OutOfBounds(detail, *path, "target", "bounds"))
        return low, high

    def stencil(self) -> Stencil | None:
        """F as a convolution plus a constant, if it plainly is one."""
        return None

    def affine_map(self) -> AffineMap | None:
        """F as a sparse matrix and a shift, if it plainly is affine and the matrix is small enough."""
        stencil = self.stencil()
        return None if stencil is None else stencil.affine_map(self.source.complex)

    def probes(self) -> Iterator[Floats]:
        """Functions at which, or along which, this node changes fastest. They lead to counterexamples."""
        return iter(())

    def nodes(self, path: Path = ()) -> Iterator[tuple[Path, "Operator"]]:
        """This node and all below it."""
        yield path, self

    def to_json(self) -> dict[str, Any]:
        """This operator as the service reads it."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self)[1:])
        given = {field.name: _plain(value) for field, value in values if value is not field.default}
        return {"type": self.kind, **given}


def _plain(value: Any) -> Any:
    if hasattr(value, "to_json"):
        return value.to_json()
    if sparse.issparse(value):
        entries = value.tocoo()
        rows, columns, values = entries.row.tolist(), entries.col.tolist(), entries.data.tolist()
        return {"shape": [*value.shape], "rows": rows, "columns": columns, "values": values}
    if isinstance(value, list | tuple | range):
        return [*map(_plain, value)]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
