#!/usr/bin/env python3
"""Checks the README and docs/ against the product. Usage: docs_test.py [PAGE...]

- Every public function is named in a page of docs/ (checked when no page is given).
- Every `gw_` name in a page of docs/ or the README exists in the code.
- Every link to a file of the project, or to a heading in one, leads somewhere.
- A ```c block right after `<!-- from FILE -->` stands word for word in that file.
- A ```c block with `main` compiles and runs; any other compiles as the body of a function.
- In a ```console block, each `$ gradweave` or `$ printf` line prints the lines below it;
  `...` is any lines.

The blocks of one page run in order, in one scratch folder that holds iris.csv.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(os.environ.setdefault("SOURCE_DIR", str(Path(__file__).resolve().parent.parent)))
BUILD = Path(os.environ.get("BUILD_DIR", SOURCE / "build"))
BLOCK = re.compile(r"^(?:<!-- from (\S+) -->\n)?( *)```(\w*)\n(.*?)^ *```$", re.M | re.S)
PUBLIC_TYPE = re.compile(r"^typedef (?:struct|enum)[^;{]*(?:\{[^{}]*\})? *gw_\w+;", re.M)
LINK = re.compile(r"\]\(([\w./-]+\.\w+)?(?:#([^)]*))?\)")
NAME = re.compile(r"\b(?:gw|GW)_\w*[^\W_]\b")
HEADERS = ["gradweave.h", "math.h", "stdio.h", "stdlib.h", "string.h"]


def run(command, folder):
    environment = dict(os.environ, PATH=f"{BUILD}{os.pathsep}{os.environ['PATH']}")
    return subprocess.run(command, cwd=folder, env=environment, timeout=600, encoding="utf-8",
                          errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False)


def fault_of(command, folder):
    result = run(command, folder)
    return f"exit status {result.returncode}\n{result.stdout}" if result.returncode else None


def words(variable, default=""):
    return shlex.split(os.environ.get(variable, default))


def compile_fault(code, folder, arguments):
    (folder / "snippet.c").write_text(code, encoding="utf-8")
    strict = ["-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types",
              "-Werror=int-conversion", "-Werror=format"]
    return fault_of([*words("CC", "cc"), *words("CFLAGS"), *strict, f"-I{SOURCE}/include",
                     "snippet.c", *arguments], folder)


def program_fault(code, folder):
    link = [f"{BUILD}/.libs/libcore.a", *words("LDFLAGS"), *words("LIBS", "-lm"), "-o", "snippet"]
    return compile_fault(code, folder, link) or fault_of(["./snippet"], folder)


def fragment_fault(code, folder):
    # A public type that is shown again must not hide the real one from the prototypes after it.
    body = PUBLIC_TYPE.sub(r"{ \g<0> }", code)
    head = "".join(f"#include <{header}>\n" for header in HEADERS)
    return compile_fault(f"{head}int fragment(void) {{\n#line 1\n{body}}}\n", folder,
                         ["-fsyntax-only", "-Wno-return-type"])


def quotation_fault(code, origin):
    def lines(text):
        return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"

    if not (SOURCE / origin).is_file():
        return f"{origin} does not exist"
    if lines(code) not in lines((SOURCE / origin).read_text(encoding="utf-8")):
        return f"the block is not in {origin}"
    return None


def command_fault(command, expected, folder):
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line.rstrip()) + "\n"
                      for line in expected.rstrip().splitlines())
    result = run(["sh", "-c", command], folder)
    printed = "".join(f"{line.rstrip()}\n" for line in result.stdout.rstrip().splitlines())
    if result.returncode in (0, 1, 2) and re.fullmatch(pattern, printed):
        return None
    return f"{command}\nexit status {result.returncode}; it printed:\n{printed}"


def block_faults(origin, language, code, folder):
    """Yields a fault, or None, for each check of the block."""
    if origin:
        yield quotation_fault(code, origin)
    if language == "c" and re.search(r"^int main\(", code, re.M):
        if not origin or "<gradweave.h>" in code:
            yield program_fault(code, folder)
    elif language == "c" and not origin:
        yield fragment_fault(code, folder)
    elif language == "console":
        for entry in re.split(r"^\$ ", code, flags=re.M)[1:]:
            command, expected = re.split(r"(?<!\\)\n", entry, maxsplit=1)
            if command.split()[0] in ("gradweave", "printf"):
                yield command_fault(command, expected, folder)


def link_fault(page, file, anchor):
    target = page.parent / file if file else page
    if not target.exists():
        return f"no file {file}"
    if not anchor:
        return None
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", target.read_text(encoding="utf-8")), re.M)
    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return None if anchor in anchors else f"no heading {file}#{anchor}"


@functools.cache
def names_in_code():
    files = [*SOURCE.glob("include/**/*.h*"), *SOURCE.glob("src/**/*.[ch]")]
    return {name for file in files for name in NAME.findall(file.read_text(encoding="utf-8"))}


def page_results(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in LINK.findall(BLOCK.sub("", text)):
        yield page.name, link_fault(page, file, anchor)
    unknown = sorted(set(NAME.findall(text)) - names_in_code())
    yield page.name, f"the code has no {' '.join(unknown)}" if unknown else None
    with tempfile.TemporaryDirectory() as folder:
        for table in SOURCE.glob("examples/data/*.csv"):
            shutil.copyfile(table, Path(folder, table.name))
        for block in BLOCK.finditer(text):
            origin, indent, language, code = block.groups()
            line = text.count("\n", 0, block.start()) + 1
            code = re.sub(f"^{indent}", "", code, flags=re.M)
            for fault in block_faults(origin, language, code, Path(folder)):
                yield f"{page.name}:{line}", fault


def undocumented_fault(pages):
    listed = run([SOURCE / "tests/public_functions.sh"], SOURCE).stdout.split()
    named = set(re.findall(r"gw_\w+", " ".join(page.read_text(encoding="utf-8") for page in pages)))
    # The inline constructors' support is not for direct use, and is documented as one family.
    wanted = {re.sub(r"^gw_tape_.*", "gw_tape_", function) for function in listed}
    if not wanted:
        return "found no public functions"
    return "no page names " + " ".join(sorted(wanted - named)) if wanted - named else None


def main():
    pages, results = [Path(page) for page in sys.argv[1:]], []
    if not pages:
        pages = sorted(SOURCE.glob("docs/*.md"))
        results.append(("docs", undocumented_fault(pages)))
        pages += SOURCE.glob("README.md")
    for page in pages:
        results += page_results(page)
    faults = [f"{place}: {fault}" for place, fault in results if fault]
    print(*faults, f"{len(results) - len(faults)} passed, {len(faults)} failed", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
