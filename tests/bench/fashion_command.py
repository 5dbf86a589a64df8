"""fashion_command.py BUILD_FOLDER [DATA_FOLDER]: the whole train command on Fashion-MNIST, against
the library's time for a step and, where it is installed, against scikit-learn's fit."""
import gzip
import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
PARTS = ("train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1")


def unpack(data: Path, folder: Path) -> list[Path]:
    files = [folder / f"{part}-ubyte" for part in PARTS]
    for file in files:
        file.write_bytes(gzip.decompress((data / f"{file.name}.gz").read_bytes()))
    return files


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def train(build: Path, files: list[Path], epochs: int, *options: object) -> tuple[float, int]:
    """The seconds that the whole command takes, and its steps."""
    start = time.perf_counter()
    run = json.loads(output_of(build / "gradweave", "train", files[0], "--labels", files[1],
                               "--hidden", 256, "--batch", 64, "--epochs", epochs, "--json",
                               *options))
    return time.perf_counter() - start, run["steps"]


def measure_command(build: Path, files: list[Path]) -> dict[str, float]:
    model = files[0].with_name("model.safetensors")
    # On one thread, because the time of two depends on where the system puts them.
    (short, few), (long, many) = (train(build, files, epochs, "--threads", 1, "--out", model)
                                  for epochs in (1, 6))
    seconds, _ = train(build, files, 10, "--out", model)
    score = json.loads(output_of(build / "gradweave", "test", model, files[2], "--labels", files[3],
                                 "--json"))
    library_step = float(output_of(build / "tests/bench/fashion_step").split()[1])
    step = 1e6 * (long - short) / (many - few)
    return {"seconds": seconds, "accuracy": score["accuracy"], "step_microseconds": step,
            "library_step_microseconds": library_step, "step_over_library": step / library_step}


def measure_sklearn(files: list[Path]) -> dict[str, float]:
    try:
        import numpy
        from sklearn.neural_network import MLPClassifier
    except ImportError:
        return {}
    images, test_images = (
        numpy.fromfile(file, numpy.uint8, offset=16).reshape(-1, 784).astype(numpy.float32) / 255
        for file in files[::2])
    labels, test_labels = (numpy.fromfile(file, numpy.uint8, offset=8) for file in files[1::2])
    peer = MLPClassifier((256,), batch_size=64, max_iter=10, random_state=0)
    warnings.simplefilter("ignore")
    start = time.perf_counter()
    peer.fit(images, labels)
    return {"sklearn_seconds": time.perf_counter() - start,
            "sklearn_accuracy": peer.score(test_images, test_labels)}


def main() -> None:
    data = Path(sys.argv[2]) if len(sys.argv) > 2 else FASHION_MNIST
    with tempfile.TemporaryDirectory() as folder:
        files = unpack(data, Path(folder))
        figures = measure_command(Path(sys.argv[1]).resolve(), files) | measure_sklearn(files)
    if "sklearn_seconds" in figures:
        figures["speedup"] = figures["sklearn_seconds"] / figures["seconds"]
    for name, value in figures.items():
        print(f"{name} {value:.6g}")


if __name__ == "__main__":
    main()
