"""Gather and reduce: the one computation behind pools, permutants, neighbourhoods and combinations."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geneo.arrays import Floats, Ints, offsets_of
from geneo.jit import kernel, leaf, unsigned
from geneo.operators.reductions import MAX, MEAN, MIN, Reduction, reduce_values

STRETCH = 512


@dataclass(frozen=True)
class Blocks:
    """A multiset of source vertices for each target vertex.

    Target vertices come in runs (first, last, start, stop): each y from first up to last reads the vertices
    y + offsets[start:stop]. On a grid one run spans most of a line, so it vectorises and needs little memory.
    """

    runs: Ints
    offsets: Ints

    @classmethod
    def listed(cls, entries: Ints, lengths: Ints) -> "Blocks":
        y, starts = np.arange(len(lengths)), offsets_of(lengths)
        return cls(np.column_stack([y, y + 1, starts[:-1], starts[1:]]), entries - np.repeat(y, lengths))

    @property
    def sizes(self) -> Ints:
        """The size of the blocks in each run."""
        return self.runs[:, 3] - self.runs[:, 2]

    @property
    def entries(self) -> int:
        return int(self.sizes @ (self.runs[:, 1] - self.runs[:, 0]))

    def counts(self, columns: int) -> sparse.csr_array:
        """How often each block holds each vertex."""
        run = np.repeat(np.arange(len(self.runs)), self.runs[:, 1] - self.runs[:, 0])
        rows = np.repeat(np.arange(len(run)), self.sizes[run])
        places = np.arange(len(rows)) + (self.runs[run, 2] - offsets_of(self.sizes[run])[:-1])[rows]
        return sparse.csr_array((np.ones(len(rows)), (rows, rows + self.offsets[places])), shape=(len(run), columns))

    def reduce(self, functions: Floats, reduction: Reduction) -> Floats:
        outputs = np.empty((len(functions), self.runs[-1, 1]))
        _reduce(functions, self.runs, self.offsets, *reduction, outputs)
        return outputs


@kernel
def _reduce(
    functions: Floats, runs: Ints, offsets: Ints, code: int, parameter: float, bound: float, outputs: Floats
) -> None:
    values = np.empty((runs[:, 3] - runs[:, 2]).max())
    scratch = np.empty_like(values)
    for f in range(len(functions)):
        _reduce_function(functions[f], runs, offsets, code, parameter, bound, values, scratch, outputs[f])


@leaf
def _reduce_function(
    phi: Floats,
    runs: Ints,
    offsets: Ints,
    code: int,
    parameter: float,
    bound: float,
    values: Floats,
    scratch: Floats,
    output: Floats,
) -> None:
    for r in range(len(runs)):
        first, last, reach = runs[r, 0], runs[r, 1], offsets[runs[r, 2] : runs[r, 3]]
        if last - first >= 8 and code in (MEAN, MIN, MAX):
            for y in range(first, last, STRETCH):
                _fold(phi, y, reach, code, output[y : min(y + STRETCH, last)])
            continue
        for y in range(first, last):
            for k in range(len(reach)):
                values[k] = phi[unsigned(y + reach[k])]
            output[y] = reduce_values(values, scratch, len(reach), code, parameter, bound)


@leaf
def _fold(phi: Floats, first: int, reach: Ints, code: int, output: Floats) -> None:
    """A mean, minimum or maximum for many neighbouring vertices at once."""
    for k in range(len(reach)):
        source = phi[first + reach[k] :]
        if k == 0:
            for y in range(len(output)):
                output[y] = source[y]
        elif code == MEAN:
            for y in range(len(output)):
                output[y] += source[y]
        elif code == MIN:
            for y in range(len(output)):
                output[y] = min(output[y], source[y])
        else:
            for y in range(len(output)):
                output[y] = max(output[y], source[y])
    for y in range(len(output) if code == MEAN else 0):
        output[y] /= len(reach)
