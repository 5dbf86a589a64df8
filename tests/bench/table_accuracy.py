"""table_accuracy.py BUILD_FOLDER [SPLITS]: the train command's defaults against those of
scikit-learn's MLPClassifier, or for diabetes of Ridge, on its bundled tables. Each figure is the
mean accuracy or R² on a held-out quarter of the rows over the splits (10 unless given)."""
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy
from sklearn import datasets
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

TABLES = ("iris", "wine", "breast_cancer", "digits", "diabetes")


def our_score(command: Path, train: numpy.ndarray, test: numpy.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        header = ",".join(f"c{i}" for i in range(train.shape[1]))
        for name, rows in (("train.csv", train), ("test.csv", test)):
            numpy.savetxt(Path(folder, name), rows, "%.17g", ",", header=header, comments="")
        subprocess.run([command, "train", "train.csv", "--out", "model"], cwd=folder, check=True,
                       capture_output=True)
        score = json.loads(subprocess.check_output([command, "test", "model", "test.csv", "--json"],
                                                   cwd=folder))
    return score["accuracy" if "accuracy" in score else "r2"]


def peer_score(is_number: bool, train: numpy.ndarray, test: numpy.ndarray) -> float:
    scale = StandardScaler().fit(train[:, :-1]).transform
    peer = Ridge() if is_number else MLPClassifier(random_state=0)
    return peer.fit(scale(train[:, :-1]), train[:, -1]).score(scale(test[:, :-1]), test[:, -1])


def main() -> None:
    warnings.simplefilter("ignore")
    command = Path(sys.argv[1], "gradweave").resolve()
    for name in TABLES:
        rows = numpy.column_stack(getattr(datasets, f"load_{name}")(return_X_y=True))
        is_number = name == "diabetes"
        splits = [train_test_split(rows, random_state=seed, stratify=None if is_number else rows[:, -1])
                  for seed in range(int(sys.argv[2]) if len(sys.argv) > 2 else 10)]
        ours = [our_score(command, *split) for split in splits]
        peers = [peer_score(is_number, *split) for split in splits]
        print(f"{name} {numpy.mean(ours):.4f}\n{name}_least {min(ours):.4f}")
        print(f"{name}_sklearn {numpy.mean(peers):.4f}\n{name}_sklearn_least {min(peers):.4f}")


if __name__ == "__main__":
    main()
