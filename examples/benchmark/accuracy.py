"""Each recipe's scores on the other data sets."""

import json
from collections.abc import Sequence
from pathlib import Path

from timing import output_of, table

# Heading, folder, truth within it, protocol, the figure to show.
_MEASURES = (
    ("ICDAR 2015, IoU F", "icdar2015/test", "gt", "iou", "f"),
    ("MSRA-TD500 lines, IoU F", "msra-td500/test", "gt", "iou", "f"),
    ("SVT, DetEval recall", "svt", "test.xml", "deteval", "recall"),
    ("Total-Text*, IoU F", "total-text/train", "gt", "iou", "f"),
    ("Character recall*", "icdar2013/train", "chars", "chars", "recall"),
    ("Mask pixel F*", "icdar2013/train", "chars", "pixels", "f"),
    ("False words an image*", "no-text", ".", "iou", "false_per_image"),
)


def _figures(recipe: str, data: Path, folder: Path) -> list[str]:
    figures, detected = [], set()
    for _, name, truth, protocol, key in _MEASURES:
        source, records = data / name, folder / f"{recipe}-{name.partition('/')[0]}.jsonl"
        inputs, only = [source], []
        if (listing := source / "validation.txt").exists():
            inputs = [source / "images" / image for image in listing.read_text().split()]
            only = ["--only", listing]
        if name not in detected:
            output_of("scenetext", "detect", "--arrays", "--recipe", recipe, *inputs, "-o", records)
            detected.add(name)
        if recipe == "fast" and truth == "chars":
            figures.append("")
            continue
        scoring = ("--truth", source / truth, "--protocol", protocol, "--json", *only)
        value = json.loads(output_of("scenetext", "eval", records, *scoring))[key]
        figures.append(f"{value:.2f}" if key == "false_per_image" else f"{100 * value:.1f}")
    return figures


def score_recipes(recipes: Sequence[str], data: Path, folder: Path) -> str:
    rows = [(recipe, *_figures(recipe, data, folder)) for recipe in recipes]
    return table(
        "Other data sets (* validation images)", ("Recipe", *(m[0] for m in _MEASURES)), rows
    )
