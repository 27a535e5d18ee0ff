import sys

from benchmarks import accuracy, diagrams, geometry, metrics, operations, operators
from benchmarks.harness import CASES, HEADER, measure
from benchmarks.service import serving
from geneo_service.workers.warmup import warm_up

__all__ = ["diagrams", "geometry", "metrics", "operators"]

REPORTS = (operations.latency, operations.largest, operations.refusals)
ON_REQUEST = (accuracy.accuracy, operations.soak)


def main(wanted: list[str]) -> None:
    reports = {report.__name__: report for report in (*REPORTS, *ON_REQUEST)}
    if unknown := set(wanted) - {*CASES, *reports}:
        sys.exit(f"No benchmark {unknown.pop()}. Choose from: {' '.join([*CASES, *reports])}")
    warm_up()
    for name in wanted or [*CASES, *(report.__name__ for report in REPORTS)]:
        print(f"\n### {name}\n\n{(CASES.get(name) or reports[name]).__doc__}\n", flush=True)
        if name in reports:
            for line in reports[name]():
                print(line, flush=True)
            continue
        print(HEADER)
        with serving() as service:
            for row in CASES[name]():
                print(measure(row, service), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
