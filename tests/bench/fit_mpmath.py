"""Fits hard models with gradweave, and counts the digits that agree with mpmath's at 50 digits.

Usage: fit_mpmath.py GRADWEAVE [SEED]. For each model it prints the name, then the fewest correct
digits of a parameter and of a standard error: from a far start, and with no start.
"""

import itertools
import json
import math
import random
import subprocess
import sys
from dataclasses import dataclass

from mpmath import mp

mp.dps = 50
Values = dict[str, float]


@dataclass
class Model:
    name: str
    formula: str
    truth: Values
    far_start: list[float]
    xs: list[float]
    noise: float
    terms: tuple[str, ...] = ()  # the parameters of terms that may come out in any order


def grid(first: float, last: float, count: int) -> list[float]:
    return [first + (last - first) * i / (count - 1) for i in range(count)]


MODELS = [
    Model("two exponentials", "a*exp(-k*x) + b*exp(-m*x)", dict(a=7, k=2.2, b=1.5, m=0.13),
          [100, 40, 100, 0.001], grid(0, 20, 80), 0.02, ("ak", "bm")),
    Model("three close exponentials", "a*exp(-k*x) + b*exp(-m*x) + c*exp(-n*x)",
          dict(a=0.4, k=1.2, b=1.1, m=3.1, c=2, n=6.5), [10, 0.05, 10, 20, 10, 30],
          grid(0, 1.5, 40), 1e-6, ("ak", "bm", "cn")),
    Model("four exponentials over six decades",
          "a*exp(-k*x) + b*exp(-m*x) + c*exp(-n*x) + d*exp(-p*x)",
          dict(a=3, k=900, b=2, m=11, c=1, n=0.2, d=4, p=0.003), [1, 10, 1, 3, 1, 1, 1, 0.1],
          [10**e for e in grid(-4, 3, 120)], 0.003, ("ak", "bm", "cn", "dp")),
    Model("a rise and a fall on a baseline", "c + a*exp(-k*x) + b*exp(-m*x)",
          dict(c=0.4, a=2.1, k=0.011, b=-1.6, m=0.025), [40, 100, 1, -100, 2],
          grid(0, 330, 34), 0.001, ("ak", "bm")),
    Model("rational, 2 over 2", "a*(x**2 + b*x)/(x**2 + c*x + d)", dict(a=0.2, b=0.3, c=0.15, d=0.12),
          [30, 40, 40, 40], [4 / i for i in grid(1, 60, 25)], 0.001),
    Model("rational, 3 over 3", "(a + b*x + c*x**2 + d*x**3)/(1 + p*x + q*x**2 + r*x**3)",
          dict(a=1, b=-0.1, c=4e-3, d=-1.5e-6, p=-5e-3, q=2.5e-4, r=-1.2e-7),
          [20, -2, 0.1, -1e-4, -0.1, 0.005, -1e-6], grid(15, 850, 200), 0.05),
    Model("saturation, parameters 10¹⁰ apart", "a*(1 - exp(-k*x))", dict(a=3e5, k=2e-5), [1, 1],
          grid(2e3, 1.5e5, 20), 900),
    Model("thermistor, 10⁶ apart", "a*exp(b/(x + c))", dict(a=0.004, b=6400, c=350), [2, 4e5, 2.5e4],
          grid(50, 130, 17), 2),
    Model("Arrhenius, 10⁸ apart", "a*exp(-b/x)", dict(a=2e12, b=1.2e4), [1, 100], grid(300, 380, 25),
          1e-4),
    Model("lifetime in seconds, 10¹⁵ apart", "a*exp(-x/t) + b", dict(a=4e6, t=3e-9, b=2e4),
          [1, 1e-6, 0], grid(0, 2e-8, 60), 3e3),
    Model("power of a shift", "a*(b + x)**(-1/c)", dict(a=-2400, b=45, c=0.95), [-100, 5, 3],
          grid(7, 13, 120), 1e-4),
    Model("growth curve", "a/(1 + exp(b - c*x))**(1/d)", dict(a=720, b=5.5, c=0.8, d=1.3),
          [50, 20, 1, 1], grid(1, 16, 31), 8),
    Model("a narrow peak far from 0", "a*exp(-(x - m)**2/w)", dict(a=0.4, m=452, w=35), [1, 500, 200],
          grid(400, 500, 60), 0.004),
    Model("two peaks on a decay", "c*exp(-k*x) + a*exp(-(x - m)**2/v) + b*exp(-(x - n)**2/w)",
          dict(c=95, k=0.011, a=100, m=110, v=520, b=70, n=150, w=380),
          [10, 0.1, 10, 60, 100, 10, 200, 100], grid(1, 250, 125), 2, ("amv", "bnw")),
]  # fmt: skip


def reference(model: Model, ys: list[float]) -> tuple[Values, Values]:
    """The parameters and their errors, by Gauss-Newton from the truth."""
    code, names = compile(model.formula, "formula", "eval"), list(model.truth)

    def curve(point: mp.matrix) -> mp.matrix:
        scope = dict(zip(names, point), exp=mp.exp)
        return mp.matrix([eval(code, scope, {"x": mp.mpf(x)}) for x in model.xs])

    point = mp.matrix(list(model.truth.values()))
    for _ in range(100):
        values, jacobian = curve(point), mp.matrix(len(ys), len(names))
        for j in range(len(names)):  # of the logarithms of the parameters, to balance the columns
            moved = point.copy()
            moved[j] *= 1 + mp.mpf("1e-25")
            jacobian[:, j] = (curve(moved) - values) * mp.mpf("1e25")
        residuals = mp.matrix(ys) - values
        inverse = mp.inverse(jacobian.T * jacobian)
        step = inverse * (jacobian.T * residuals)
        point = mp.matrix([value * (1 + change) for value, change in zip(point, step)])
        if mp.norm(step) < 1e-15:
            deviation = mp.norm(residuals) / mp.sqrt(len(ys) - len(names))
            errors = (abs(point[j]) * deviation * mp.sqrt(inverse[j, j]) for j in range(len(names)))
            return dict(zip(names, map(float, point))), dict(zip(names, map(float, errors)))
    sys.exit(f"mpmath has not converged on {model.name}")


def digits(model: Model, found: Values, wanted: Values) -> float:
    def worst(order: tuple[str, ...]) -> float:
        renamed = dict(zip("".join(model.terms), "".join(order)))
        return max(abs(found[renamed.get(name, name)] / wanted[name] - 1) for name in wanted)

    return -math.log10(min(1, max(1e-15, min(map(worst, itertools.permutations(model.terms))))))


def main(gradweave: str, seed: str = "1") -> None:
    generator = random.Random(int(seed))
    for model in MODELS:
        ys = [eval(model.formula, dict(model.truth, exp=math.exp, x=x)) for x in model.xs]
        ys = [y + generator.gauss(0, model.noise) for y in ys]
        table = "x,y\n" + "".join(f"{x!r},{y!r}\n" for x, y in zip(model.xs, ys))
        wanted, figures = reference(model, ys), []
        far = [f"{name}={value}" for name, value in zip(model.truth, model.far_start)]
        for starts in (far, []):
            command = [gradweave, "fit", f"y = {model.formula}", "-", *starts, "--json"]
            run = subprocess.run(command, input=table, capture_output=True, text=True)
            fit = json.loads(run.stdout) if run.returncode == 0 else None
            for key, values in zip(("parameters", "errors"), wanted):
                figures.append(digits(model, fit[key], values) if fit else 0)
        print(model.name, *(f"{figure:.1f}" for figure in figures), sep="\t", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
