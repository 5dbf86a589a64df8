#!/usr/bin/env python3
"""Tables as they come: gaps, rare labels, dates, row numbers and few rows. Exported C must agree."""

import csv
import datetime
import io
import json
import math
import os
import random
import shlex
import subprocess
import tempfile
import unittest

GRADWEAVE = f"{os.environ['BUILD_DIR']}/gradweave"
DATA = f"{os.environ['SOURCE_DIR']}/tests/data"
QUICK = ("--hidden", "8", "--epochs", "5", "--validation", "0")
DAYS = [datetime.datetime(2022, 1, 3) + datetime.timedelta(hours=31 * i) for i in range(400)]


def write(path, header, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def run(*words, status=0):
    result = subprocess.run([GRADWEAVE, *words], capture_output=True, encoding="utf-8")
    assert result.returncode == status, result.stderr
    return result


def train(header, rows, *options, status=0):
    """What it prints. The model is in the file "model"."""
    write("train.csv", header, rows)
    result = run("train", "train.csv", "--out", "model", *options, status=status)
    return result.stdout + result.stderr


def predict(header, rows, *options, status=0, model="model"):
    """The last number of each row, and the messages."""
    write("new.csv", header, rows)
    result = run("predict", model, "new.csv", *options, status=status)
    return [float(row[-1]) for row in list(csv.reader(io.StringIO(result.stdout)))[1:]], result.stderr


def compile_export():
    run("export", "model", "net.c")
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-Wall", "-Wextra", "-Werror",
                    "-pedantic", "-Dnet_main", "net.c", "-o", "net", "-lm"], check=True)


def exported(*cells):
    """None if it does not accept them."""
    result = subprocess.run(["./net", *map(str, cells)], capture_output=True, encoding="utf-8")
    return None if result.returncode else float(result.stdout.split(",")[-1])


def different(values):
    """How many there are, apart from rounding."""
    values = sorted(values)
    return 1 + sum(b - a > 1e-5 for a, b in zip(values, values[1:]))


def gappy_rows():
    """A gap in x means 10, a rare kind adds 5, and a gap in the kind takes 5 away."""
    chance, rows = random.Random(1), []
    for i in range(120):
        x = round(chance.random(), 2)
        kind = f"rare{i}" if i % 10 == 1 else "NA" if i % 10 == 2 else "ab"[i % 3 % 2]
        y = (10 if i % 7 == 0 else x) + {1: 5, 2: -5}.get(i % 10, 0)
        rows.append(["" if i % 7 == 0 else x, i % 4, kind, y])
    return rows


class Gaps(unittest.TestCase):
    def test_the_model_remembers_gaps_and_rare_labels(self):
        said = train("x,full,kind,y", gappy_rows())
        self.assertIn("Filled 30 gaps: 18 in x, 12 in kind.", said)
        self.assertIn("Pooled 12 cells with a rare or unknown label: 12 in kind.", said)
        rows = [[0.5, 1, "a"], ["NA", 1, "a"], [0.5, 1, "new"], [0.5, 1, ""], [0.5, 1, " n/a"]]
        found, said = predict("x,full,kind", rows)
        self.assertIn("Filled 3 gaps: 1 in x, 2 in kind.\nPooled 1 cell with", said)
        compile_export()
        for row, value, wanted in zip(rows, found, [0.5, 10, 5.5, -4.5, -4.5]):
            self.assertAlmostEqual(value, wanted, delta=1)
            self.assertAlmostEqual(exported(*row), value, 4)
        self.assertIn("--fill", predict("x,full,kind", [[0.5, "", "a"]], status=2)[1])
        self.assertIsNone(exported(0.5, "NA", "a"))
        self.assertIn("1 in full", predict("x,full,kind", [[0.5, "", "a"]], "--fill")[1])

    def test_rows_without_a_target_change_nothing(self):
        rows = gappy_rows()
        train("x,full,kind,y", rows, *QUICK)
        expected = predict("x,full,kind,y", rows)[0]
        mixed = rows[:50] + [[99, 7, "rare1", ""], [3, "", "rare1", "NA"]] + rows[50:]
        self.assertIn("Skipped 2 rows without a target", train("x,full,kind,y", mixed, *QUICK))
        self.assertEqual(predict("x,full,kind,y", rows)[0], expected)
        score = json.loads(run("test", "model", "train.csv", "--json").stdout)
        self.assertEqual((score["rows"], score["skipped"]), (120, 2))
        self.assertIn("missing in every row", train("x,y", [[1, ""], [2, "NA"]], "--header", "yes", status=2))

    def test_words_among_numbers_are_labels_only_if_they_cannot_be_mistakes(self):
        rows = [[["0", "1", "2", "3+"][i % 4], f"{'A/' * (i % 2)}{i * 37}", i % 3] for i in range(60)]
        said = train("children,ticket,y", rows, *QUICK)
        self.assertIn("children (4 labels)\nLeft out: ticket (identifier)", said)
        rows = [["unknown" if i % 5 == 0 else i / 8, i % 3] for i in range(60)]
        self.assertIn('"unknown" is not a number', train("x,y", rows, status=2))


class Dates(unittest.TestCase):
    def test_the_calendar_is_learned_and_later_dates_follow_it(self):
        def demand(day):
            return 3 * (day.weekday() > 4) + math.sin(day.hour * math.pi / 12) + math.cos(day.month * math.pi / 6)

        self.assertIn("at (date)", train("at,y", [[day, demand(day)] for day in DAYS], "--hidden", "32"))
        later = [DAYS[-1] + datetime.timedelta(hours=29 * i) for i in range(1, 8)]
        found, said = predict("at", [[day] for day in later])
        self.assertEqual(said, "")
        compile_export()
        for day, value in zip(later, found):
            self.assertAlmostEqual(value, demand(day), delta=0.7)
            self.assertAlmostEqual(exported(day.replace(tzinfo=datetime.timezone.utc).timestamp()), value, 4)
        self.assertIn("the column at holds dates", run("export", "model", "net.onnx", status=2).stderr)
        self.assertFalse(os.path.exists("net.onnx"))

    def test_every_spelling_is_the_same_date(self):
        train("at,y", [[day, i % 5 / 2] for i, day in enumerate(DAYS)], *QUICK)
        spellings = [
            ["2022-03-14", "2022/3/14", "14.03.2022", "3/14/22", "14-Mar-2022", "14MAR2022", "March 14, 2022",
             "Monday, 14th March 2022", "2022-03-14 00:00:00", "3/14/2022 12:00 AM"],
            ["2022-03-14 15:30", "2022-03-14T15:30:00.250Z", "2022-03-14 15:30:00+01:00", "3/14/2022 3:30 pm",
             "Mon Mar 14 15:30:00 UTC 2022", "Mon, 14 Mar 2022 15:30:00 -0500"],
            ["2022-03-01", "2022-03", "Mar 2022", "Mar-22", "03/2022"]]
        found = iter(predict("at,y", [[text, 0] for same in spellings for text in same])[0])
        values = [[next(found) for _ in same] for same in spellings]
        self.assertEqual([*map(different, values), different(sum(values, []))], [1, 1, 1, 3])
        for text in ("2022-02-29", "2022-03-14 25:00", "soon", "44634"):
            self.assertIn(f'"{text}" is not a date', predict("at,y", [[text, 0]], status=2)[1])
        self.assertIn("--dates day-first", predict("at,y", [["01/02/2022", 0]], status=2)[1])

    def test_the_order_of_day_and_month_is_settled_or_asked(self):
        early = [day for day in DAYS if day.day < 13]
        for days, options in ((DAYS, ()), (early, ("--dates", "day-first"))):
            train("at,y", [[f"{day:%d/%m/%Y}", day.month / 7] for day in days], *QUICK, *options)
            first, second = predict("at,y", [["01/02/2022", 0], ["2022-02-01", 0]])[0]
            self.assertAlmostEqual(first, second, 5)
        self.assertIn("has the month first", predict("at,y", [["01/31/2022", 0]], status=2)[1])
        self.assertAlmostEqual(predict("at,y", [["02/01/2022", 0]], "--dates", "month-first")[0][0], first, 5)
        self.assertIn('line 2, column 1 (at): in "03/01/2022" either', run("train", "train.csv", status=2).stderr)


class Columns(unittest.TestCase):
    def test_row_numbers_are_left_out_and_measurements_stay(self):
        chance = random.Random(2)
        share = chance.sample(range(1, 81), 60)
        left_out = {"PassengerId": [891 + i for i in share], "customer_id": [977 * i for i in share],
                    "instant": range(60), "X": sorted(share), "Unnamed: 0.1": share, "laufend": share}
        used = {"year": range(1950, 2010), "store_id": [i % 4 for i in share], "paid": [977 * i for i in share],
                "uv index": [i % 9 for i in share], "score": [i // 2 for i in share], "time": range(60)}
        rows = zip(*left_out.values(), *used.values(), "a" * 30 + "b" * 30)
        header = ",".join([*left_out, *used, "y"])
        report = json.loads(train(header, rows, *QUICK, "--json").splitlines()[0])
        self.assertEqual((report["left_out"], report["columns"]), ([*left_out], [*used]))
        self.assertIn("used: X, year", run("train", "train.csv", *QUICK, "--keep", "X").stdout)
        self.assertIn("used: dose", train("dose,y", [[i, i / 3] for i in range(30)], *QUICK))

    def test_a_column_that_gives_the_target_away_is_named(self):
        chance = random.Random(3)
        sizes = sorted(chance.uniform(1, 9) for _ in range(90))
        rows = [[size + chance.gauss(0, 1), "u" if i % 9 else "v", math.exp(size / 3), "no" if size < 5 else "yes",
                 size, int(size >= 5)] for i, size in enumerate(sizes)]
        for target, named in (("size", ["grown"]), ("big", ["grown", "word", "size"])):
            said = train("guess,usual,grown,word,size,big", rows, *QUICK, "--target", target)
            self.assertEqual([line.split('"')[1] for line in said.splitlines() if "gives the target away" in line], named)

    def test_values_far_outside_those_of_training_are_counted(self):
        train("x,y", [[10 + i, i / 3] for i in range(11)], *QUICK)
        self.assertEqual(predict("x", [[6], [24]])[1], "")
        self.assertIn("2 in x (trained on 10 to 20)", predict("x", [[4], [15], [2000]])[1])
        write("more.csv", "x,y", [[4, 0], [2000, 1]])
        run("train", "more.csv", "--from", "model", "--epochs", "1", "--out", "wider")
        self.assertEqual(predict("x", [[4], [2000]], model="wider")[1], "")


class Labels(unittest.TestCase):
    def test_007_and_7_are_apart_if_a_column_has_both(self):
        for codes in (["007", "7", "07"], ["7", "07", "007"]):
            said = train("x,y", enumerate(codes), "--task", "classes", "--epochs", "300", "--rate", "0.03")
            self.assertIn("Classes: 007, 07, 7\n", said)
            self.assertIn("100.00%", run("test", "model", "train.csv").stdout)
        train("code,y", [["007", 0.5], ["12", 1]], "--text", "code", *QUICK)
        self.assertEqual(different(predict("code,y", [["007", 0], ["7", 0]])[0]), 1)

    def test_exported_c_takes_the_spellings_that_predict_takes(self):
        labels = ["Yes", "no", "New York", "Été", "ДА", "mW", "Co", "Aabb", "Brca1", ">50K", "1.1", "7", "a bc"]
        texts = [*labels, "YES.", "yEs", "Ｙes", "NO", " new\u00a0 york ", "NewYork", "e\u0301te\u0301", "ÉTÉ", "Ete",
                 "да", "MW", "CO", "aabb", "BRCA1", "> 50K.", ">50k", "1.10", "+7.0", "007", "ab c", "Yes..", "other"]
        for options in ((), ("--exact", "t"), ("--loose", "t")):
            train("t,y", [[label, i / 2] for i, label in enumerate(labels)], "--text", "t", *QUICK, *options)
            # With --fill, every text that is not a label gives the same number as the last one.
            found = predict("t,y", [[text, 0] for text in texts], "--fill")[0]
            self.assertEqual(different(found), len(labels) + 1)
            compile_export()
            for text, value in zip(texts, found):
                with self.subTest(options=options, text=text):
                    if different([value, found[-1]]) == 1:
                        self.assertIsNone(exported(text))
                    else:
                        self.assertAlmostEqual(exported(text), value, 5)


class SmallTables(unittest.TestCase):
    def test_noise_is_not_scored_as_knowledge(self):
        chance = random.Random(4)
        rows = [[*(chance.random() for _ in range(8)), "ab"[i % 3 % 2]] for i in range(45)]
        said = train("a,b,c,d,e,f,g,h,y", rows)
        self.assertIn("on 45 rows", said)
        self.assertIn("(5-fold cross-validation)\nBaseline: 66.7%", said)
        self.assertIn("not clearly better", said)

    def test_the_score_is_steady_and_foretells_new_rows(self):
        chance = random.Random(5)
        points = [[chance.gauss(0, 1) for _ in range(4)] for _ in range(700)]
        rows = [[a, b, c, a - b + noise] for a, b, c, noise in points]
        write("test.csv", "a,b,c,y", rows[200:])
        for seed in "012":
            report = json.loads(train("a,b,c,y", rows[:200], "--json", "--seed", seed).splitlines()[0])
            self.assertEqual((report["folds"], report["training_rows"]), (5, 200))
            self.assertTrue(0 < report["fold_deviation"] < 0.2)
            for r2 in (report["r2"], json.loads(run("test", "model", "test.csv", "--json").stdout)["r2"]):
                self.assertAlmostEqual(r2, 2 / 3, delta=0.08)


class Files(unittest.TestCase):
    def test_a_file_of_format_2_keeps_its_meaning(self):
        rows = [[1.5, "2023-05-06 07:08", "red"], ["", "31/01/2024", "new"], [3, "", ""]]
        found = predict("x,at,kind", rows, model=f"{DATA}/format-2.safetensors")[0]
        for value, wanted in zip(found, [3.925192, 5.336667, 3.714262]):
            self.assertAlmostEqual(value, wanted, 5)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    unittest.main()
