"""table_accuracy.py BUILD_FOLDER SPLITS [TABLE...]: `gradweave train --target` on real tables as R,
pandas and NumPy write them, against scikit-learn's MLP on the same rows, cleaned for it. Each
figure is the mean over the splits, each of which holds out a quarter of the rows. Tables from R need
Rscript and their package, and are left out without them."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy
import pandas
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor

from real_tables import TABLES, Table

RSCRIPT = shutil.which("Rscript", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")


def run_r(table: Table, code: str) -> bool:
    program = f"d <- as.data.frame({table.source}); {code}"
    return bool(RSCRIPT) and not subprocess.run([RSCRIPT, "-e", program], capture_output=True).returncode


def load(table: Table) -> pandas.DataFrame | None:
    if "::" not in table.source:
        return getattr(datasets, f"load_{table.source}")(as_frame=True).frame
    return pandas.read_csv("all.csv") if run_r(table, "write.csv(d, 'all.csv', row.names=FALSE)") else None


def write_parts(table: Table, frame: pandas.DataFrame, parts: dict[str, numpy.ndarray]) -> None:
    """Each writer has its default options."""
    if table.writer.startswith("write."):
        for path, rows in parts.items():
            numpy.savetxt(f"{path}.rows", rows + 1, "%d")
        paths = ", ".join(map(repr, parts))
        run_r(table, f"for (p in c({paths})) {table.writer}(d[scan(paste0(p, '.rows')), ], p)")
        return
    for path, rows in parts.items():
        if table.writer == "to_csv":
            frame.iloc[rows].to_csv(path)
        else:
            numpy.savetxt(path, frame.iloc[rows], header=" ".join(c.replace(" ", "_") for c in frame))


def cleaned(table: Table, frame: pandas.DataFrame, training: numpy.ndarray) -> numpy.ndarray:
    """Identifiers dropped, dates as calendar numbers, labels one-hot, gaps filled, all standardised."""
    inputs = frame.drop(columns=[table.target, *table.dropped.split()])
    if table.date:
        dates = pandas.to_datetime(inputs.pop(table.date), format="ISO8601")
        inputs = inputs.assign(at_year=dates.dt.year, at_month=dates.dt.month,
                               at_weekday=dates.dt.weekday, at_hour=dates.dt.hour)
    numbers = inputs.select_dtypes("number")
    known = numbers.iloc[training]
    numbers = (numbers.fillna(known.median()) - known.mean()) / known.std(ddof=0).replace(0, 1)
    words = inputs.drop(columns=numbers.columns).astype(object)
    labels = [pandas.get_dummies(words[column]) for column in words]
    return pandas.concat([numbers, *labels], axis=1).to_numpy(float)


def peer_result(table: Table, frame: pandas.DataFrame, training: numpy.ndarray,
                held: numpy.ndarray) -> tuple[float, float]:
    """The score, and the seconds of the fit alone."""
    training, held = (rows[frame[table.target].iloc[rows].notna()] for rows in (training, held))
    x, y = cleaned(table, frame, training), frame[table.target].to_numpy()
    if table.is_number:
        y = (y - y[training].mean()) / y[training].std()
    peer = (MLPRegressor if table.is_number else MLPClassifier)(random_state=0)
    start = time.perf_counter()
    peer.fit(x[training], y[training])
    seconds = time.perf_counter() - start
    return peer.score(x[held], y[held]), seconds


def our_result(build: Path, table: Table, split: int) -> tuple[float, float, bool]:
    """The score, the seconds of the whole command, and whether the test needed --fill."""
    shared = build / ".libs/gradweave"  # libtool's script around it would be timed too
    command = shared if shared.exists() else build / "gradweave"

    def run(*words: str) -> subprocess.CompletedProcess:
        return subprocess.run([command, *words], capture_output=True, text=True,
                              env=dict(os.environ, LD_LIBRARY_PATH=str(shared.parent)))

    start = time.perf_counter()
    result = run("train", f"train{split}", "--target", table.target, "--out", "model")
    seconds = time.perf_counter() - start
    if not result.returncode:
        result = run("test", "model", f"test{split}", "--json")
    fills = "--fill" in result.stderr
    if fills:
        result = run("test", "model", f"test{split}", "--json", "--fill")
    if result.returncode:
        sys.exit(result.stderr)
    return json.loads(result.stdout)["r2" if table.is_number else "accuracy"], seconds, fills


def prepare(table: Table, frame: pandas.DataFrame, splits: int) -> list[list[numpy.ndarray]]:
    """Writes the files of each split, and returns their rows, which keep the table's order."""
    strata = None if table.is_number else frame[table.target].astype(str).fillna("")
    rows = [[numpy.sort(part) for part in train_test_split(numpy.arange(len(frame)), random_state=seed, stratify=strata)]
            for seed in range(splits)]
    write_parts(table, frame, {f"{kind}{seed}": part for seed, parts in enumerate(rows)
                               for kind, part in zip(("train", "test"), parts)})
    return rows


def main() -> None:
    warnings.simplefilter("ignore")
    build, splits = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[3:] or TABLES:
            table = TABLES[name]
            frame = load(table)
            if frame is None:
                continue
            results = [(*our_result(build, table, split), *peer_result(table, frame, *rows))
                       for split, rows in enumerate(prepare(table, frame, splits))]
            print(f"{name}_rows {len(frame)}")
            figures = ("score", "seconds", "fills", "peer_score", "peer_seconds")
            for figure, value in zip(figures, numpy.mean(results, axis=0)):
                print(f"{name}_{figure} {value:.6g}", flush=True)


if __name__ == "__main__":
    main()
