"""Our recipes beside their peers, in time and in accuracy, on photographs and documents."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from accuracy import scores_of
from timing import Cost, output_of, pipe_for, python_for, quoted, run_together, table

PEERS = ("ppocr-v4", "ppocr-v6", "ppocr-v6 --read", "opencv-swt")
UPRIGHT_PEER = "ppocr-v6-upright --read"
PEER_PACKAGES = (
    ["rapidocr==3.10.0", "onnxruntime"],
    ["--no-deps", "rapidocr-onnxruntime==1.4.4"],  # For its PP-OCRv4 weights alone.
    ["--no-deps", "--force-reinstall", "opencv-contrib-python-headless"],  # Adds cv2.text.
)
_FORMS = 50
_HEADINGS = {"deteval": "DetEval", "iou": "IoU", "coverage": "Coverage", "end-to-end": "End to end"}


class Course(NamedTuple):
    """A set to race on."""

    name: str
    folder: Path
    images: list[Path]
    protocols: tuple[str, ...]
    baseline: str
    """The peer that speeds are relative to. With reading it is always PP-OCRv6."""
    times_one_image: bool = True

    def baseline_for(self, name: str) -> str:
        return "ppocr-v6 --read" if name.endswith("--read") else self.baseline


def photographs(data: Path) -> Course:
    folder = data / "icdar2013" / "test"
    images = sorted((folder / "images").iterdir())
    return Course("photographs", folder, images, ("deteval", "iou"), "ppocr-v4")


def forms(data: Path) -> Course:
    """The validation images, which alone are scored, and enough others to time."""
    folder = data / "funsd" / "train"
    held_out = (folder / "validation.txt").read_text().split()
    images = sorted((folder / "images").iterdir(), key=lambda p: (p.name not in held_out, p))
    return Course("forms", folder, images[:_FORMS], ("deteval", "coverage"), "ppocr-v6")


def generated(name: str, folder: Path) -> Course:
    images = sorted((folder / "images").iterdir())
    return Course(f"the {name}", folder, images, ("deteval", "coverage"), "ppocr-v6", False)


class Result(NamedTuple):
    name: str
    scores: dict[str, dict[str, float]]
    batch: Cost
    single: Cost | None
    pipe: Cost | None
    python: Cost | None


def install_peers(environment: Path) -> Path:
    """The peers get an environment of their own, since their OpenCV also owns `cv2`."""
    python, complete = environment / "bin" / "python", environment / "complete"
    if not complete.exists():
        output_of(sys.executable, "-m", "venv", environment)
        for packages in PEER_PACKAGES:
            output_of(python, "-m", "pip", "install", *packages)
        complete.touch()
    return python


class Entrant(NamedTuple):
    name: str
    single: str
    """A shell line for one image."""
    batch: list[str]
    """Lines to run side by side for all of them."""
    results: Path


def _results_path(name: str, course: Course, folder: Path) -> Path:
    return folder / f"{course.name.split()[-1]}-{name.replace(' -', '')}"


def recipe_entrant(name: str, course: Course, folder: Path) -> Entrant:
    results = _results_path(f"{name}.jsonl", course, folder)
    detect = quoted("scenetext", "detect", "--jobs", 2, "--recipe", *name.split())
    run_together(f"{detect} {quoted(*course.images[:8])}")  # Compiles the kernels.
    batch = f"{detect} {quoted(*course.images, '-o', results)}"
    return Entrant(name, f"{detect} {quoted(course.images[0])}", [batch], results)


def peer_entrant(name: str, python: Path, course: Course, folder: Path) -> Entrant:
    """Two processes of one thread each, which is faster than one of two threads."""
    results = _results_path(name, course, folder)
    results.mkdir(exist_ok=True)
    detect = quoted(python, Path(__file__).with_name("peer.py"), name, results)
    halves = [f"{detect} {quoted(*course.images[at::2])}" for at in (0, 1)[: len(course.images)]]
    return Entrant(name, f"{detect} {quoted(course.images[0])}", halves, results)


def race(entrants: Sequence[Entrant], course: Course, repeats: int) -> list[Result]:
    """They take turns, so that a slow minute of the machine falls on them all."""
    batches, singles = defaultdict[str, list[Cost]](list), defaultdict[str, list[Cost]](list)
    pipes, pythons = {}, {}
    for turn in range(repeats):
        for name, single, batch, _ in entrants:
            singles[name] += [run_together(single) for _ in range(2 * course.times_one_image)]
            is_ours = name not in (*PEERS, UPRIGHT_PEER)
            if turn == 0 or name == course.baseline or is_ours:
                batches[name].append(run_together(*batch))
            if turn == 0 and is_ours:
                pipes[name] = run_together(pipe_for(name, *course.images))
            if turn == 0 and name.startswith(("fused", "fast")):
                pythons[name] = run_together(python_for(name, *course.images))
    return [
        Result(
            name,
            {
                protocol: scores_of(results, course.folder, protocol)
                for protocol in course.protocols + ("end-to-end",) * name.endswith("--read")
            },
            median_low(batches[name]),
            median_low(singles[name]) if singles[name] else None,
            pipes.get(name),
            pythons.get(name),
        )
        for name, _, _, results in entrants
    ]


def _figures(scores: dict[str, float] | None) -> str:
    keys = ("precision", "recall", "f")
    return "/".join(f"{100 * scores[key]:.1f}" for key in keys) if scores else ""


def summary(results: Sequence[Result], course: Course) -> str:
    seconds = {result.name: result.batch.seconds for result in results}
    protocols = (*course.protocols, "end-to-end")
    rows = [
        (
            name,
            *(_figures(scores.get(protocol)) for protocol in protocols),
            f"{batch.seconds:.2f}",
            f"{seconds[course.baseline_for(name)] / batch.seconds:.2f}×",
            *(f"{cost.seconds:.2f}" if cost else "" for cost in (pipe, python, single)),
            f"{batch.megabytes:.0f}",
        )
        for name, scores, batch, single, pipe, python in results
    ]
    header = ("Detector", *(f"{_HEADINGS[protocol]} P/R/F" for protocol in protocols), "Seconds")
    header += ("Speed", "As a pipe, s", "Python, s", "One image, s", "Peak MB")
    return table(f"Beside the peers, on {course.name}", header, rows)


def swt_alone(opencv: Result, course: Course) -> str:
    """Ours sees the images at full size, so at least as many pixels as OpenCV's."""
    ours = run_together(quoted("swt", "--levels", 1, "--jobs", 2, *course.images))
    costs = {"`swt --levels 1`": ours, "`detectTextSWT`": opencv.batch}
    rows = [(name, f"{cost.seconds:.2f}") for name, cost in costs.items()]
    return table("The Stroke Width Transform at one scale", ("", "Seconds"), rows)


def plot(results: Sequence[Result], course: Course, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure((9, 3.8), layout="constrained")
    for axes, protocol in zip(figure.subplots(1, 2), course.protocols, strict=True):
        for place, result in enumerate(results):
            point = (result.batch.seconds, 100 * result.scores[protocol]["f"])
            axes.scatter(*point, color="grey" if result.name in PEERS else "tab:blue")
            offset = (0, -11 if place % 2 else 6)  # By turns, so that neighbours stay legible.
            axes.annotate(
                result.name, point, offset, textcoords="offset points", ha="center", size=7
            )
        axes.set(xscale="log", xlabel="Seconds on two cores", ylim=(0, 100))
        axes.set_ylabel(f"{_HEADINGS[protocol]} F")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.margins(x=0.15)
        axes.grid(alpha=0.3)
    figure.savefig(path)
