"""Edge lists: the two ends of an edge on each line."""

import contextlib

import numpy as np

import geneo
from geneo.arrays import Ints
from geneo.errors import InvalidRequest
from geneo_service.files.base import Imported, ReadOptions
from geneo_service.files.delimited import Lines, is_number

HEADERS = [{"source", "target"}, {"from", "to"}, {"src", "dst"}, {"node1", "node2"}, {"id1", "id2"}, {"head", "tail"}]


def read(data: bytes, options: ReadOptions) -> Imported:
    table = Lines.of(data, "[#%]")
    count, last = len(table.lines), table.cells(-1)
    numbered = all(map(is_number, last[:2]))
    if numbered:
        first = next(i for i in range(count) if is_number(table.cells(i)[0]))
        # A line that is half a number is a broken edge, not a header.
        above = table.cells(first - 1) if first and options.header is None else []
        first -= len(above) == len(last) > 1 and bool(above[0]) and is_number(above[1])
    else:
        starts = (i + 1 for i in range(min(count, 20)) if any(h <= {*map(str.lower, table.cells(i))} for h in HEADERS))
        first = next(starts, 0) if options.header is None else 0
    first += bool(options.header and not first)
    indexed = options.index if options.index is not None else bool(first) and table.cells(first - 1)[0] == ""
    edges, names = _ends(table, first, int(indexed), numbered)
    graph = geneo.Simplicial(edges)
    read_as = f"edge list: {graph.size} vertices and {len(graph.edges)} edges; the function is the degree"
    if names:
        read_as += "; vertices are numbered as they first appear"
    elif unused := graph.size - len(np.unique(edges)):
        read_as += f"; numbers are kept, so {unused} that never appear are isolated vertices"
    read_as += "; further columns are ignored" * any(last[indexed + 2 :])
    degrees = np.bincount(graph.edges.ravel(), minlength=graph.size).astype(np.float64)
    return Imported(graph, degrees[None], read_as, names=["degree"], vertex_names=names)


def _ends(table: Lines, first: int, column: int, numbered: bool) -> tuple[Ints, list[str] | None]:
    if first == len(table.lines):
        raise InvalidRequest("The edge list has a header but no edges.")
    with contextlib.suppress(ValueError):  # Read line by line below, to say what is wrong.
        separator, ends = None if table.separator == " " else table.separator, (column, column + 1)
        edges = np.loadtxt(table.lines[first:], np.int64, delimiter=separator, quotechar='"', usecols=ends, ndmin=2)
        if edges.min() >= 0:
            return edges, None
    numbers: dict[str, int] = {}
    pairs = []
    for i in range(first, len(table.lines)):
        cells = table.cells(i)[column : column + 2]
        whole = [float(cell) for cell in cells if is_number(cell) and "," not in cell]
        whole = [number for number in whole if 0 <= number < 2**53 and number.is_integer()]
        if len(cells) < 2 or not all(cells) or (numbered and len(whole) < 2):
            raise InvalidRequest(
                f"Line {table.numbers[i]} is no edge: it needs two vertices, as whole numbers from 0 or as names, "
                f"but starts {table.lines[i][:40]!r}."
            )
        pairs.append([*map(int, whole)] if numbered else [numbers.setdefault(cell, len(numbers)) for cell in cells])
    return np.array(pairs), [*numbers] or None
