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
    ("Korean signs*, DetEval F", "korean-signs/train", "gt", "deteval", "f"),
    ("Indic signs*, DetEval F", "indic-signs/train", "gt", "deteval", "f"),
    ("Born-Digital*, covered", "born-digital/train", "gt", "coverage", "recall"),
    ("SROIE*, covered", "sroie/train", "gt", "coverage", "recall"),
    ("Character recall*", "icdar2013/train", "chars", "chars", "recall"),
    ("Mask pixel F*", "icdar2013/train", "chars", "pixels", "f"),
    ("False words an image*", "no-text", ".", "iou", "false_per_image"),
)


def held_out_images(folder: Path) -> list[Path]:
    """Those of a set's `validation.txt`, or else the whole set."""
    if (listing := folder / "validation.txt").exists():
        return [folder / "images" / name for name in listing.read_text().split()]
    return [folder]


def scores_of(results: Path, folder: Path, protocol: str, truth: str = "gt") -> dict[str, float]:
    """`scenetext eval` on a set's held-out images."""
    listing = folder / "validation.txt"
    only = ("--only", listing) if listing.exists() else ()
    scoring = ("--truth", folder / truth, "--protocol", protocol, "--json", *only)
    return json.loads(output_of("scenetext", "eval", results, *scoring))


def _figures(recipe: str, data: Path, folder: Path) -> list[str]:
    figures, detected = [], set()
    for _, name, truth, protocol, key in _MEASURES:
        source, records = data / name, folder / f"{recipe}-{name.partition('/')[0]}.jsonl"
        if recipe == "fast" and truth == "chars":
            figures.append("")
            continue
        if name not in detected:
            flags = ("--recipe", recipe, "-o", records, *["--arrays"] * (truth == "chars"))
            output_of("scenetext", "detect", *held_out_images(source), *flags)
            detected.add(name)
        value = scores_of(records, source, protocol, truth)[key]
        figures.append(f"{value:.2f}" if key == "false_per_image" else f"{100 * value:.1f}")
    return figures


def score_recipes(recipes: Sequence[str], data: Path, folder: Path) -> str:
    columns = [_figures(recipe, data, folder) for recipe in recipes]
    rows = zip((measure[0] for measure in _MEASURES), *columns, strict=True)
    return table("Other data sets (* validation images)", ("", *recipes), rows)
