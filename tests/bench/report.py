"""make bench: measures the sections named as arguments, or all, and writes them into the docs."""

import os
import platform
import re
import sys
import textwrap
from pathlib import Path

import peers
from page import write_section, write_summary
from runner import TRIAL, complaints, gradweave, log, measure
from sections import SECTIONS


def cpu() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "cpu family" not in facts:
        return platform.machine()
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def conditions(section: str, peer_names: list[str]) -> str:
    compiler = peers.output_of(*peers.CC, "--version").splitlines()[0]
    tools = [f"gradweave {measure(gradweave('peak')).version}"]
    tools += [f"{compiler} with `{os.environ.get('CFLAGS', '')}`"]
    tools += [f"{name} {peers.version(name) or 'not found'}" for name in peer_names]
    return f"Measured by `make bench ONLY={section}` on {cpu()}: {'; '.join(tools)}."


def measured(section: str) -> str:
    parts, peer_names = SECTIONS[section]
    return "\n\n".join(
        part if part.startswith("|") else textwrap.fill(part, 100, break_on_hyphens=False)
        for part in (*parts(), conditions(section, peer_names))
    )


def main(sections: list[str]) -> int:
    if not set(sections) <= set(SECTIONS):
        log(f"ONLY takes any of: {' '.join(SECTIONS)}")
        return 2
    if peers.PREFIX and not peers.PREFIX.is_dir():
        log(f"PEERS: {peers.PREFIX} is not a folder")
        return 2
    for section in sections:
        earlier = len(complaints)
        text = measured(section)
        print(f"\n## {section}\n\n{text}\n", flush=True)
        if not TRIAL and len(complaints) == earlier:
            write_section(section, text)
            write_summary(cpu())
    if TRIAL:
        log("BENCH_SECONDS is set, so this was a trial and the docs are as they were.")
    if complaints:
        log("\n".join(["These errors kept their sections out of the docs:", *complaints]))
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(SECTIONS)))
