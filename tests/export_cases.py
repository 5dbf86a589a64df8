"""The graphs of export_cases.c, exported into the current folder."""

import json
import math
import os

from programs import SOURCE, build, output_of


def export_cases(way):
    """Returns the cases, and the ops that none of them has. RANDOM_CASES sets how many are random."""
    build("cases", f"{SOURCE}/tests/export_cases.c", f"{SOURCE}/tests/random_graph.c")
    lines = output_of("./cases", *os.environ.get("RANDOM_CASES", "").split(), way).splitlines()
    *cases, unseen = map(json.loads, lines)
    return cases, set(unseen.split())


def numbers(port):
    return [float(word) for word in port[1].split()]


def assert_close(label, actual, expected, tolerance):
    assert len(actual) == len(expected), f"{label}: {len(actual)} numbers, not {len(expected)}"
    size = max(1, *map(abs, expected))
    for got, wanted in zip(actual, expected):
        assert math.isclose(got, wanted, abs_tol=tolerance * size), f"{label}: {got}, not {wanted}"
