"""Figures, targets and tables as Markdown. A figure that is NaN was not measured."""

import math
from dataclasses import dataclass

Row = list[str]
VERDICT = ["target", "met"]


def number(value: float, unit: str = "") -> str:
    """Three significant digits, or the whole number."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞"
    decimals = max(0, 2 - math.floor(math.log10(abs(value) or 1)))
    return f"{value:,.{decimals}f}{unit}"


def numbers(*values: float) -> Row:
    return [number(value) for value in values]


def fastest(times: list[float]) -> float:
    return min((time for time in times if not math.isnan(time)), default=math.nan)


def geometric_mean(ratios: list[float]) -> float:
    return math.prod(ratios) ** (1 / len(ratios))


@dataclass(frozen=True)
class Target:
    bound: float
    unit: str = "×"
    at_most: bool = False

    def judge(self, *values: float) -> Row:
        """The values, the target, and whether all of them meet it."""
        if any(map(math.isnan, values)):
            met = "–"
        elif max(values) <= self.bound if self.at_most else min(values) >= self.bound:
            met = "yes"
        else:
            met = "**no**"
        target = f"{'≤' if self.at_most else '≥'} {self.bound:g}{self.unit}"
        return [*(number(value, self.unit) for value in values), target, met]


# Ten times the work may take this much longer and still count as linear: it fits no cache.
LINEAR = Target(15, at_most=True)


def table(header: Row, rows: list[Row]) -> str:
    rule = ["---"] + ["---:"] * (len(header) - 1)
    padded = (row + [""] * (len(header) - len(row)) for row in (header, rule, *rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)
