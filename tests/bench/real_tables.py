"""The section on real tables. table_accuracy.py takes its figures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import peers
from cells import VERDICT, Target, numbers, table
from runner import BUILD, TRIAL, measure

SPLITS = 5


@dataclass(frozen=True)
class Table:
    source: str  # an expression of R, or the name of one of scikit-learn's tables
    writer: str  # R's write.table or write.csv, pandas' to_csv, or NumPy's savetxt
    target: str
    is_number: bool = False
    dropped: str = ""  # the columns that a person would leave out for scikit-learn
    date: str = ""


TABLES = {
    "iris": Table("datasets::iris", "write.table", "Species"),
    "mtcars": Table("datasets::mtcars", "write.table", "mpg", True),
    "airquality": Table("datasets::airquality", "write.csv", "Ozone", True),
    "quakes": Table("datasets::quakes", "savetxt", "mag", True),
    "Boston": Table("MASS::Boston", "write.table", "medv", True),
    "biopsy": Table("MASS::biopsy", "write.csv", "class", dropped="ID"),
    "UScereal": Table("MASS::UScereal", "write.table", "calories", True),
    "penguins": Table("palmerpenguins::penguins", "to_csv", "sex"),
    "titanic": Table("titanic::titanic_train", "write.table", "Survived", dropped="PassengerId Name Ticket Cabin"),
    "weather": Table('nycflights13::weather[8704:10703, c("time_hour", "humid", "wind_speed", "wind_gust", "pressure", "temp")]',
                     "write.csv", "temp", True, date="time_hour"),
    "wine": Table("wine", "savetxt", "target"),
    "breast_cancer": Table("breast_cancer", "to_csv", "target"),
    "diabetes": Table("diabetes", "savetxt", "target", True),
    "digits": Table("digits", "to_csv", "target"),
    "crabs": Table("MASS::crabs", "write.csv", "sp", dropped="index"),
    "Pima": Table("MASS::Pima.tr2", "write.table", "type"),
    "fgl": Table("MASS::fgl", "to_csv", "type"),
    "swiss": Table("datasets::swiss", "write.table", "Fertility", True),
    "ChickWeight": Table("datasets::ChickWeight", "write.table", "weight", True),
    "pbc": Table("survival::pbc", "write.csv", "status", dropped="id"),
    "lung": Table("survival::lung", "savetxt", "status"),
    "jasa": Table('survival::jasa[c("accept.dt", "age", "surgery", "transplant", "mscore", "fustat")]',
                  "to_csv", "fustat", date="accept.dt"),
}  # fmt: skip


def real_tables() -> Iterator[str]:
    splits = 1 if TRIAL else SPLITS
    run = measure(peers.script("scikit-learn", "table_accuracy.py", str(BUILD), str(splits)), rounds=1)
    yield (
        "`gradweave train --target COLUMN` on published tables, saved with the default options of "
        "R, pandas or NumPy. scikit-learn's `MLPClassifier` or `MLPRegressor` gets the same rows, "
        "cleaned for it: identifiers dropped, gaps filled, labels one-hot, dates as calendar "
        "numbers, and numbers standardised. A score is the accuracy or R² on a held-out quarter of "
        f"the rows, as the mean of {splits} splits. The times are of the whole command, with its "
        "cross-validation, and of scikit-learn's fit alone, on one core. `--fill` counts the splits "
        "whose held-out rows had a gap or a new label in a column that had none in training."
    )
    rows = []
    for name, each in TABLES.items():
        ours, theirs = run[f"{name}_score"], run[f"{name}_peer_score"]
        if math.isnan(ours):
            continue
        times = [1e3 * run[f"{name}_{side}seconds"] for side in ("", "peer_")]
        rows.append([
            f"{name}, `{each.writer}`", f"{run[f'{name}_rows']:,.0f}", f"{splits * run[f'{name}_fills']:.0f}",
            f"{ours:.3f}", f"{theirs:.3f}", Target(-0.02).judge(ours - theirs)[-1],
            *numbers(*times), *Target(5).judge(times[1] / times[0]),
        ])  # fmt: skip
    header = ["table", "rows", "`--fill`", "score", "scikit-learn", "within 0.02, or better"]
    yield table([*header, "ms", "scikit-learn", "ratio", *VERDICT], rows)
