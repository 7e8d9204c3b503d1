"""Our recipes beside their peers, on the ICDAR 2013 test photographs."""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from timing import Cost, output_of, pipe_for, quoted, run_together, table

BASELINE = "ppocr-v4"
PEERS = (BASELINE, "ppocr-v6", "opencv-swt")
PEER_PACKAGES = (
    ["rapidocr==3.10.0", "onnxruntime"],
    ["--no-deps", "rapidocr-onnxruntime==1.4.4"],  # For its PP-OCRv4 weights alone.
    ["--no-deps", "--force-reinstall", "opencv-contrib-python-headless"],  # Adds cv2.text.
)


class Result(NamedTuple):
    name: str
    scores: list[dict[str, float]]
    """DetEval, then IoU."""
    batch: Cost
    single: Cost
    pipe: Cost | None


def install_peers(environment: Path) -> Path:
    """The peers get an environment of their own, since their OpenCV also owns `cv2`."""
    python, complete = environment / "bin" / "python", environment / "complete"
    if not complete.exists():
        output_of(sys.executable, "-m", "venv", environment)
        for packages in PEER_PACKAGES:
            output_of(python, "-m", "pip", "install", *packages)
        complete.touch()
    return python


def _scores(results: Path, truth: Path) -> list[dict[str, float]]:
    command = ("scenetext", "eval", results, "--truth", truth, "--json", "--protocol")
    return [json.loads(output_of(*command, protocol)) for protocol in ("deteval", "iou")]


class Entrant(NamedTuple):
    name: str
    single: str
    """A shell line for one image."""
    batch: list[str]
    """Lines to run side by side for all of them."""
    results: Path


def recipe_entrant(recipe: str, images: Sequence[Path], folder: Path) -> Entrant:
    results = folder / f"{recipe}.jsonl"
    detect = quoted("scenetext", "detect", "--recipe", recipe, "--jobs", 2)
    run_together(f"{detect} {quoted(*images[:8])}")  # Compiles the kernels.
    batch = f"{detect} {quoted(images[0].parent, '-o', results)}"
    return Entrant(recipe, f"{detect} {quoted(images[0])}", [batch], results)


def peer_entrant(peer: str, python: Path, images: Sequence[Path], folder: Path) -> Entrant:
    """Two processes of one thread each, which is faster than one of two threads."""
    results = folder / peer
    results.mkdir(exist_ok=True)
    detect = quoted(python, Path(__file__).with_name("peer.py"), peer, results)
    halves = [f"{detect} {quoted(*images[start::2])}" for start in (0, 1)]
    return Entrant(peer, f"{detect} {quoted(images[0])}", halves, results)


def race(entrants: Sequence[Entrant], test: Path, repeats: int) -> list[Result]:
    """They take turns, so that a slow minute of the machine falls on them all."""
    batches, singles, pipes = (defaultdict[str, list[Cost]](list) for _ in range(3))
    for turn in range(repeats):
        for name, single, batch, _ in entrants:
            singles[name] += [run_together(single) for _ in range(2)]
            if turn == 0 or name == BASELINE or name not in PEERS:
                batches[name].append(run_together(*batch))
            if name not in PEERS:
                pipes[name].append(run_together(pipe_for(name, test / "images")))
    return [
        Result(
            name,
            _scores(results, test / "gt"),
            median_low(batches[name]),
            median_low(singles[name]),
            median_low(pipes[name]) if name in pipes else None,
        )
        for name, _, _, results in entrants
    ]


def summary(results: Sequence[Result]) -> str:
    baseline = next(result for result in results if result.name == BASELINE).batch.seconds
    rows = [
        (
            name,
            *(
                "/".join(f"{100 * s[key]:.1f}" for key in ("precision", "recall", "f"))
                for s in scores
            ),
            f"{batch.seconds:.2f}",
            f"{baseline / batch.seconds:.2f}×",
            f"{pipe.seconds:.2f}" if pipe else "",
            f"{single.seconds:.2f}",
            f"{batch.megabytes:.0f}",
        )
        for name, scores, batch, single, pipe in results
    ]
    header = ("Detector", "DetEval P/R/F", "IoU P/R/F", "Seconds", "Speed")
    return table("Beside the peers", (*header, "As a pipe, s", "One image, s", "Peak MB"), rows)


def swt_alone(opencv: Result, test: Path) -> str:
    """Ours sees the images at full size, so at least as many pixels as OpenCV's."""
    ours = run_together(quoted("swt", "--levels", 1, "--jobs", 2, test / "images"))
    costs = {"`swt --levels 1`": ours, "`detectTextSWT`": opencv.batch}
    rows = [(name, f"{cost.seconds:.2f}") for name, cost in costs.items()]
    return table("The Stroke Width Transform at one scale", ("", "Seconds"), rows)


def plot(results: Sequence[Result], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure((9, 3.8), layout="constrained")
    for index, (axes, protocol) in enumerate(
        zip(figure.subplots(1, 2), ("DetEval", "IoU"), strict=True)
    ):
        for place, result in enumerate(results):
            point = (result.batch.seconds, 100 * result.scores[index]["f"])
            axes.scatter(*point, color="grey" if result.name in PEERS else "tab:blue")
            offset = (0, -11 if place % 2 else 6)  # By turns, so that neighbours stay legible.
            axes.annotate(
                result.name, point, offset, textcoords="offset points", ha="center", size=7
            )
        axes.set(xscale="log", xlabel="Seconds on two cores", ylabel=f"{protocol} F", ylim=(0, 100))
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.margins(x=0.15)
        axes.grid(alpha=0.3)
    figure.savefig(path)
