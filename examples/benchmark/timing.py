"""Time whole processes. Nothing heavy is imported: a child's peak memory starts at its parent's."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def quoted(*words: object) -> str:
    return shlex.join(map(str, words))


def run_together(*lines: str) -> Cost:
    """Run shell lines side by side, and wait for them all."""
    began = time.perf_counter()
    children = [
        subprocess.Popen(["bash", "-o", "pipefail", "-c", line], stdout=subprocess.DEVNULL)
        for line in lines
    ]
    peak = 0
    for child, line in zip(children, lines, strict=True):
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise SystemExit(f"failed with status {child.returncode}: {line[:200]}")
        peak = max(peak, usage.ru_maxrss)
    return Cost(time.perf_counter() - began, peak / 1024)


def output_of(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def pipe_for(name: str, *inputs: object) -> str:
    """`name` is a recipe's, perhaps followed by ` --read`."""
    recipe, _, reads = name.partition(" ")
    first, _, rest = output_of("scenetext", "recipes", recipe).strip().partition(" | ")
    return f"{first} {quoted(*inputs)} | {rest}" + " | read-words" * bool(reads)


def python_for(name: str, *inputs: object) -> str:
    """The same through `Detector.batch`."""
    recipe, _, reads = name.partition(" ")
    detector = f"scenetext.Detector({recipe!r}, read={bool(reads)})"
    program = f"import sys, scenetext\nfor r in {detector}.batch(sys.argv[1:]): assert not r.error"
    return quoted(sys.executable, "-c", program, *inputs)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table, printed as it is made."""
    lines = [header, ["---"] * len(header), *rows]
    text = f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, row))} |\n" for row in lines)
    print(text, flush=True)
    return text
