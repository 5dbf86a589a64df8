#!/usr/bin/env python3
"""ONNX files pass the checker, and give our outputs in ONNX Runtime for several counts of rows.
Skipped unless the python3 on the PATH has both."""

import csv
import json
import os
import sys
import tempfile

try:
    import numpy
    import onnx
    import onnxruntime
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from export_cases import assert_close, export_cases, gradweave, numbers, train_on_images
from programs import SOURCE

# docs/export.md lists these. The others lie only within them, or within their derivatives.
REFUSED = set("lgamma polygamma log_normal_cdf inverse_mills solve inv logdet cholesky custom branch "
              "lu lu_solve lu_det result conv_kernel mean_unpool max_unpool max_pick "
              "attention_gradients".split())


def session_of(path):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def type_of(port):
    return numpy.float64 if port.type == "tensor(double)" else numpy.float32


def check_case(case):
    session = session_of(case["name"] + ".onnx")
    # The runtime has some operators only in float. These cases need none, so keep a double's digits.
    is_exact = case["name"] in ("layers_double", "loops_double")
    for run in case["runs"]:
        feed = {port.name: numpy.array(numbers(given), type_of(port)).reshape(given[0])
                for port, given in zip(session.get_inputs(), run["in"], strict=True)}
        for port, got, wanted in zip(session.get_outputs(), session.run(None, feed), run["out"], strict=True):
            label = f"{case['name']}, {run['in'][0][0]}, {port.name}"
            assert list(got.shape) == wanted[0], f"{label}: the shape is {got.shape}"
            assert_close(label, got.ravel().tolist(), numbers(wanted), 1e-12 if is_exact else 2e-5)


def place_of(text, labels):
    return labels.index(text) if text in labels else len(labels) + (text == "")


def check_model(table, *options):
    """The file and its metadata are all that is needed to predict as the command does."""
    gradweave("train", table, "--epochs", "20", "--out", "model", *options)
    gradweave("export", "model", "model.onnx")
    session = session_of("model.onnx")
    notes = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    with open(table, encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = {"numbers": [[float(row[name] or "nan") for name in notes["number_columns"]] for row in rows],
               "texts": [[place_of(row[name], labels) for name, labels in zip(notes["text_columns"], notes["text_labels"])]
                         for row in rows]}
    results = session.run(None, {port.name: numpy.array(columns[port.name], type_of(port))
                                 for port in session.get_inputs()})
    expected = list(csv.reader(gradweave("predict", "model", table).splitlines()))[1:]
    if notes["labels"]:
        assert [notes["labels"][int(i)] for i in results[1]] == [row.pop(0) for row in expected]
    wanted = numpy.array(expected, float)
    assert_close(table, (results[0] - wanted[0]).ravel(), (wanted - wanted[0]).ravel(), 1e-4)


def check_model_of_images():
    images, expected = train_on_images()
    gradweave("export", "model", "model.onnx")
    got, _ = session_of("model.onnx").run(None, {"numbers": numpy.array(images, numpy.float32)})
    assert_close("images", got.ravel(), sum(expected, []), 1e-5)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    cases, unseen = export_cases("onnx")
    for each in cases:
        check_case(each)
    assert unseen <= REFUSED, f"no case has {unseen - REFUSED}"

    iris = f"{SOURCE}/examples/data/iris.csv"
    check_model_of_images()
    check_model(iris)
    check_model(iris, "--target", "petal_width")
    with open("dates.csv", "w", encoding="utf-8") as dates:
        dates.write('a,"kind, ""é""",start,b,end,late\n')
        for i in range(60):
            dates.write(f"{i % 7},{'xyz'[i % 3]},{1700000000 + i * i % 50},{i % 4},{1800000000 + i * 7 % 40},"
                        f"{['no', 'yes'][i % 5 > 2]}\n")
    check_model("dates.csv", "--target", "end", "--task", "number")
    check_model("dates.csv", "--model", "perceptron")
    check_model("dates.csv", "--ignore", "a,start,b,end")
    with open("gaps.csv", "w", encoding="utf-8") as gaps:
        gaps.write("a,often,b,once,mixed,pooled,marked,y\n")
        for i in range(60):
            kinds = ["p", "q", "", f"r{i}"][i % 4], "" if i == 9 else "uv"[i % 2], ["u", "v", ""][i % 3]
            gaps.write(f"{i % 7},{i % 5 or ''},{i % 4},{i / 9 or ''},{','.join(kinds)},{i % 11 / 3}\n")
    check_model("gaps.csv")
