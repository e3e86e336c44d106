"""Counts with d4, which has no command line on PyPI.

The file has the number of variables on its first line, and then one clause a line.
"""

import json
import sys
import time
from pathlib import Path

import py_d4  # type: ignore[import-not-found]


def main(path: Path) -> None:
    variables, *lines = path.read_text().splitlines()
    clauses = [[int(literal) for literal in line.split()] for line in lines]
    started = time.perf_counter()
    result = py_d4.Solver(clauses, int(variables)).count()
    seconds = time.perf_counter() - started
    print(json.dumps({"count": str(result.getResult()), "seconds": seconds}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
