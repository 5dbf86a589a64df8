"""Times a fit by SciPy's curve_fit. Usage: fit_scipy.py FORMULA TABLE NAME=START..."""

import sys
import time

import numpy
import pandas
from scipy.optimize import curve_fit


def main(formula: str, path: str, *starts: str) -> None:
    names, values = zip(*(start.split("=") for start in starts))
    model = eval(f"lambda x, {', '.join(names)}: {formula}", {"exp": numpy.exp})
    begin = time.perf_counter()
    table = pandas.read_csv(path)
    x, y = table["x"].to_numpy(), table["y"].to_numpy()
    read = time.perf_counter()
    parameters, _ = curve_fit(model, x, y, [float(value) for value in values])
    end = time.perf_counter()
    print(f"microseconds {1e6 * (end - begin)}\nfit_microseconds {1e6 * (end - read)}")
    for parameter in parameters:
        print(f"check {parameter}")


if __name__ == "__main__":
    main(*sys.argv[1:])
