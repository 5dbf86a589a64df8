"""docs/performance.md: its measured sections, and the summary that is read off them."""

import re
from typing import NamedTuple

from cells import VERDICT, Row, table
from runner import SOURCES, complain

PAGE = SOURCES.parent.parent / "docs/performance.md"


class Headline(NamedTuple):
    """The range of one column of a section, over the rows that match."""

    job: str
    peers: str
    section: str
    rows: str = ""
    column: str = "ratio"


HEADLINES = [
    Headline("record a scalar graph and run the backward pass", "CppAD", "record", "^[a-z]+ \\|"),
    Headline("a compiled scalar gradient", "CppAD, ADOL-C, CasADi", "compiled"),
    Headline("a training step of an MLP", "JAX", "training", "against JAX", "trainer"),
    Headline("other MLPs and scalar graphs", "JAX, PyTorch, CasADi and others", "untuned"),
    Headline("a training step of LeNet", "JAX, PyTorch", "networks", "^lenet"),
    Headline("of an LSTM, a GPT, a VAE and a PINN", "JAX, PyTorch", "networks", "^(?!lenet)"),
    Headline("of ten other deep networks", "JAX, PyTorch", "shapes"),
    Headline("a CNN on Fashion-MNIST, whole", "PyTorch", "fashion", "^seconds", "figure"),
    Headline("a sparse Jacobian or Hessian", "CasADi", "sparse", column="lead"),
    Headline("solve, Cholesky and logdet, with gradients", "JAX", "linalg", ", n = "),
    Headline("a Gaussian process and a long ODE, with gradients", "JAX", "linalg", "^[GL]"),
    Headline("a curve fitted to a million rows", "SciPy", "fitting"),
    Headline("`gradweave train` on Fashion-MNIST", "scikit-learn", "command", "^seconds", "figure"),
    Headline("`gradweave train` on small published tables", "scikit-learn", "tables"),
]


def split(section: str) -> tuple[str, str, str]:
    """The page before, between and after the section's markers."""
    pattern = f"(.*<!-- bench:{section} -->\n)(.*)(<!-- /bench:{section} -->.*)"
    found = re.fullmatch(pattern, PAGE.read_text(encoding="utf-8"), re.DOTALL)
    if not found:
        complain(f"{PAGE} lacks the markers of the section {section}")
        return PAGE.read_text(encoding="utf-8"), "", ""
    return found[1], found[2], found[3]


def cells_of(text: str) -> tuple[Row, list[Row]]:
    header, _, *rows = ([c.strip() for c in line[1:-1].split(" | ")] for line in text.splitlines())
    return header, rows


def without_targets(part: str) -> str:
    """Targets are for those who run the benchmarks. The page gives the figures alone."""
    if not part.startswith("|"):
        return part
    header, rows = cells_of(part)
    kept = [i for i, title in enumerate(header) if title not in VERDICT]
    return table([header[i] for i in kept], [[row[i] for i in kept] for row in rows])


def write_section(section: str, text: str) -> None:
    before, _, after = split(section)
    if after:
        parts = "\n\n".join(map(without_targets, text.split("\n\n")))
        PAGE.write_text(f"{before}{parts}\n{after}", encoding="utf-8")


def lead_of(headline: Headline) -> str:
    ratios = []
    for part in split(headline.section)[1].split("\n\n"):
        header, rows = cells_of(part) if part.startswith("|") else ([], [])
        for row in rows if headline.column in header else []:
            cell = row[header.index(headline.column)]
            if re.search(headline.rows, " | ".join(row)) and re.fullmatch(r"[\d,.]+×", cell):
                ratios.append((float(cell[:-1].replace(",", "")), cell))
    ends = dict.fromkeys(cell for _, cell in (min(ratios), max(ratios))) if ratios else ["–"]
    return " to ".join(ends)


def write_summary(cpu: str) -> None:
    rows = [[headline.job, headline.peers, lead_of(headline)] for headline in HEADLINES]
    summary = table(["job", "compared with the fastest of", "gradweave's speed"], rows)
    write_section("summary", f"{summary}\n\nCPU: {cpu}.")
