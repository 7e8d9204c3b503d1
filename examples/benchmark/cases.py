"""Whether words are found, whole and in reading order: python cases.py RECORDS [--list]

Beside each picture NAME.png lies gt_NAME.txt, with a row `x1,y1,...,x4,y4,text` for each word,
tight on its ink and in true reading order. The pictures must be clean enough to threshold.

covered  Half of the word's ink is in the words found.
whole    One word holds 97% of its ink and every mark, give or take a pixel.
steps    Of the steps from one true word that was found to the next, those that the record takes.
merged   True words that share a found word with another.
false    Found words that hold no true word's ink.
"""

import argparse
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from timing import table

import scenetext
from scenetext import Record

_WHOLE, _WHOLE_MARK = 0.97, 0.9


class Ink(NamedTuple):
    points: np.ndarray
    """(n, 2) pixel centres."""
    patches: np.ndarray
    """(n,) the connected patch that each is in, counted from 0."""


class Scores(NamedTuple):
    words: int
    covered: float
    whole: float
    steps: float
    merged: int
    false: int
    cut: list[str]
    """The texts of the words that are not whole."""


def read_labels(path: Path) -> list[tuple[np.ndarray, str]]:
    rows = [row.split(",", 8) for row in path.read_text("utf-8").splitlines() if row]
    return [(np.array(row[:8], float).reshape(4, 2), row[8]) for row in rows]


def ink_of(pixels: np.ndarray, polygon: np.ndarray) -> Ink:
    """The pixels in a label that are unlike its surroundings, less its neighbours' strays."""
    margin = 2 + min(np.ptp(polygon, axis=0)) // 4
    low = np.maximum(polygon.min(axis=0) - margin, 0).astype(int)
    high = (polygon.max(axis=0) + margin).astype(int)
    window = pixels[low[1] : high[1], low[0] : high[0]].astype(np.float32)
    rows, columns = np.indices(window.shape[:2])
    points = np.dstack([columns, rows]) + low + 0.5
    inside = shapely.intersects_xy(shapely.Polygon(polygon), points[..., 0], points[..., 1])
    border = np.vstack([window[0], window[-1], window[:, 0], window[:, -1]])
    contrast = np.linalg.norm(window - np.median(border, axis=0), axis=2)
    is_ink = contrast > np.percentile(contrast[inside], 98) / 2
    labels = cv2.connectedComponents(is_ink.view(np.uint8))[1]
    share_inside = np.bincount(labels.ravel(), inside.ravel()) / np.bincount(labels.ravel()).clip(1)
    own = is_ink & inside & (share_inside[labels] > 0.5)
    own = own if own.any() else is_ink & inside
    return Ink(points[own], np.unique(labels[own], return_inverse=True)[1])


def _is_whole(ink: Ink, outline: shapely.Geometry) -> bool:
    held = shapely.intersects_xy(outline.buffer(1, join_style="mitre"), *ink.points.T)
    of_each_patch = np.bincount(ink.patches, held) / np.bincount(ink.patches)
    return bool(held.mean() >= _WHOLE and of_each_patch.min() >= _WHOLE_MARK)


def score(record: Record, pixels: np.ndarray, labels: list[tuple[np.ndarray, str]]) -> Scores:
    outlines = [shapely.Polygon(word.polygon).buffer(0) for word in record.words]
    tree = shapely.STRtree(outlines)
    holds: list[list[int]] = [[] for _ in outlines]
    covered, cut, touching = 0, [], set()
    for index, (polygon, text) in enumerate(labels):
        ink, near = ink_of(pixels, polygon), tree.query(shapely.Polygon(polygon)).tolist()
        held = {at: shapely.intersects_xy(outlines[at], *ink.points.T) for at in near}
        touching |= {at for at in near if held[at].any()}
        best = max(near, key=lambda at: held[at].sum(), default=None)
        if best is not None and np.any(list(held.values()), axis=0).mean() >= 0.5:
            covered += 1
            holds[best].append(index)
        if not any(_is_whole(ink, outlines[at]) for at in near):
            cut.append(text)
    read = [index for index, _ in groupby(index for each in holds for index in each)]
    steps = set(pairwise(sorted(read)))
    return Scores(
        len(labels),
        covered / len(labels) if labels else np.nan,
        1 - len(cut) / len(labels) if labels else np.nan,
        len(steps & set(pairwise(read))) / len(steps) if steps else np.nan,
        sum(len(each) for each in holds if len(each) > 1),
        len(outlines) - len(touching),
        cut,
    )


def _row(name: str, words: int, *shares_and_counts: float) -> list[object]:
    *shares, merged, false = shares_and_counts
    percents = ["" if np.isnan(share) else f"{100 * share:.1f}" for share in shares]
    return [name, words, *percents, int(merged), int(false)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("records")
    parser.add_argument("--list", action="store_true", help="name the words that are not whole")
    arguments = parser.parse_args()
    results = {}
    for record in scenetext.read_records([arguments.records]):
        image = Path(record.image)
        labels = read_labels(image.with_name(f"gt_{image.stem}.txt"))
        results[image.stem] = score(record, scenetext.open_image(image)[1].whole(), labels)
    figures = np.array([each[:6] for each in results.values()])
    words, merged, false = figures[:, [0, 4, 5]].sum(axis=0)
    rows = [_row(name, *each[:6]) for name, each in results.items()]
    rows.append(_row("mean", int(words), *np.nanmean(figures[:, 1:4], axis=0), merged, false))
    table("Cases", ("Picture", "Words", "Covered", "Whole", "Steps", "Merged", "False"), rows)
    for name, each in results.items():
        if arguments.list and each.cut:
            print(f"{name}: {' '.join(text[:30] for text in each.cut[:30])}")


if __name__ == "__main__":
    main()
