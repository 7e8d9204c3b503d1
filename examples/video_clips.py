"""Make test clips with known text, and measure what tracking does to them.

    python examples/video_clips.py DATA clips

The clips are artificial: a simulated camera moves over labelled validation stills, and subtitles
are burnt in over moving pictures. Clips and detections that are already in the folder are kept.
If DATA holds icdar2013-video/test, that real footage is measured too.
"""

import argparse
import csv
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scenetext.formats.datasets import load_dataset
from scenetext.formats.truth import Region, Sample, rectangle
from scenetext.outputs.clips import write_clip

RATE = 25
SIZE = (854, 480)
SUBTITLES = (
    "Where did you leave the keys?",
    "Where did you leave the boat?",
    "It was here a minute ago.",
    "Look behind the blue door",
    "Look behind the blue door again",
    "Nobody has opened it in years.",
    "The train leaves at 4 today",
    "The train leaves at 6 today",
    "Then we had better run!",
)
Shot = tuple[np.ndarray, dict[int, Region]]
"""A frame, and its words by identity."""


def camera(
    sample: Sample, frames: int, random: np.random.Generator, *, walking: bool = False
) -> Iterator[Shot]:
    """A hand-held pan, zoom and roll over a still, with motion blur and sensor noise.

    `walking` comes from so far off that the words are 5 px high, and jolts at each step.
    """
    still = np.asarray(Image.open(sample.image).convert("RGB"))
    size = np.array(still.shape[1::-1])
    fit = (SIZE / size).max()
    zooms, rolls = fit * random.uniform(1.05, 1.4, 2), random.uniform(-4, 4, 2)
    centres = size / 2 + random.uniform(-0.15, 0.15, (2, 2)) * size
    shake = np.cumsum(random.normal(0, 1.5, (frames, 2)), axis=0) / fit
    if walking:
        heights = [np.ptp(region.polygon[:, 1]) for region in sample.truth.regions]
        zooms = min(5 / np.median(heights), fit / 2) * np.array([1, 4])
        centres[:] = np.concatenate([r.polygon for r in sample.truth.regions]).mean(axis=0)
        jolts = random.normal(0, 12, (frames, 2)) * (np.arange(frames) % 13 == 0)[:, None]
        shake = (shake * fit + np.cumsum(jolts, axis=0)) / zooms[1]
        shake += random.normal(0, 1.5, (frames, 2)) / zooms[1]
    noise = random.normal(0, 3, (SIZE[1] + frames, SIZE[0], 3)).astype(np.int16)

    def view(moment: float) -> np.ndarray:
        share = moment / frames
        zoom, roll, centre = (a + share * (b - a) for a, b in (zooms, rolls, centres))
        centre = centre + [np.interp(moment, range(frames), axis) for axis in shake.T]
        matrix = cv2.getRotationMatrix2D(centre.tolist(), roll, zoom)
        matrix[:, 2] += np.divide(SIZE, 2) - centre
        return matrix

    for frame in range(frames):
        smooth = (
            cv2.GaussianBlur(still, None, 0.5 / np.hypot(*view(frame)[0, :2])) if walking else still
        )
        exposures = [cv2.warpAffine(smooth, view(frame + lag), SIZE) for lag in (-0.2, 0.2)]
        pixels = cv2.addWeighted(exposures[0], 0.5, exposures[1], 0.5, 0)
        regions = {}
        for key, region in enumerate(sample.truth.regions, start=1):
            polygon = cv2.transform(region.polygon[None] - 0.5, view(frame))[0] + 0.5
            inside = polygon.clip(0, SIZE)
            if np.ptp(inside, axis=0).all():
                cut = np.abs(inside - polygon).max() > 2 or (walking and np.ptp(inside[:, 1]) < 8)
                regions[key] = Region(inside, region.text, region.ignore or cut)
        yield cv2.add(pixels, noise[frame : frame + SIZE[1]], dtype=cv2.CV_8U), regions


def burn_in(pixels: np.ndarray, text: str, size: int, outline: int) -> Shot:
    image, font = Image.fromarray(pixels), ImageFont.load_default(size)
    draw = ImageDraw.Draw(image)
    x, y, regions = (SIZE[0] - font.getlength(text)) / 2, SIZE[1] - 2 * size, {}
    for key, word in enumerate(text.split(), start=100 * SUBTITLES.index(text) + 1):
        draw.text((x, y), word, "white", font, stroke_width=outline, stroke_fill="black")
        regions[key] = Region(rectangle(*draw.textbbox((x, y), word, font, stroke_width=1)), word)
        x += font.getlength(word + " ")
    return np.asarray(image), regions


def save(shots: Iterator[Shot], path: Path) -> None:
    """Write the clip, and its truth beside it in the ICDAR video XML."""
    root = ElementTree.Element("Frames")

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for number, (pixels, regions) in enumerate(shots):
            frame = ElementTree.SubElement(root, "frame", ID=str(number + 1))
            for key, region in regions.items():
                word = ElementTree.SubElement(frame, "object", ID=str(key))
                word.set("Transcription", region.text or "###")
                word.set("Quality", "LOW" if region.ignore else "HIGH")
                for x, y in region.polygon.tolist():
                    ElementTree.SubElement(word, "Point", x=str(round(x)), y=str(round(y)))
            yield number / RATE, pixels

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_clip(frames(), file, crf=26)
    ElementTree.ElementTree(root).write(path.with_name(f"{path.stem}_GT.xml"), "utf-8")


def make_clips(data: Path, folder: Path) -> None:
    random = np.random.default_rng(0)
    for name, count in (("icdar2013", 8), ("icdar2015", 4)):
        samples = load_dataset(data / name / "train", "validation")
        for sample in samples[:: len(samples) // count][:count]:
            save(camera(sample, 50, random), folder / "camera" / f"{name}_{sample.image.stem}.mp4")

    scenes = iter(load_dataset(data / "no-text", "validation"))
    times = []
    for name, size, outline in (("large", 34, 3), ("small", 22, 1)):
        lengths = random.integers(14, 26, len(SUBTITLES))
        texts = np.repeat(SUBTITLES, lengths).tolist()
        # Scenes cut every 45 frames, wherever that falls in a subtitle.
        shots = (shot for scene in scenes for shot, _ in camera(scene, 45, random))
        burnt = (burn_in(p, text, size, outline) for text, p in zip(texts, shots, strict=False))
        save(burnt, folder / "subtitles" / f"{name}.mp4")
        ends = np.cumsum(lengths).tolist()
        times += [(name, a, b - 1) for a, b in zip([0, *ends], ends, strict=False)]
    samples = load_dataset(data / "icdar2013" / "train", "validation")
    for sample in [sample for sample in samples if len(sample.truth.regions) >= 5][:6]:
        save(
            camera(sample, 100, random, walking=True), folder / "walk" / f"{sample.image.stem}.mp4"
        )
    (folder / "times.json").write_text(json.dumps(times))


def scenetext(*arguments: object) -> str:
    command = ["scenetext", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(folder: Path, real: Path, recipe: str) -> None:
    print("clips      protocol  detected P/R/F     tracked P/R/F")
    sets = {"real": real} if real.is_dir() else {}
    sets |= {kind: folder / kind for kind in ("camera", "walk", "subtitles")}
    for kind, clips in sets.items():
        found, tracked = (folder / f"{kind}-{recipe}{end}.jsonl" for end in ("", "-tracked"))
        if not found.exists():
            scenetext("detect", clips, "--recipe", recipe, "-o", found)
        scenetext("track", found, "-o", tracked)
        for protocol in ("iou", "deteval"):
            options = ("--truth", clips, "--protocol", protocol, "--json")
            scores = [json.loads(scenetext("eval", file, *options)) for file in (found, tracked)]
            cells = (
                "/".join(f"{100 * s[k]:.1f}" for k in ("precision", "recall", "f")) for s in scores
            )
            print(f"{kind:11}{protocol:10}{'     '.join(cells)}")
        records = map(json.loads, tracked.read_text().splitlines())
        tracks = {word["track"] for record in records for word in record["words"]}
        labels = {file: ElementTree.parse(file) for file in clips.rglob("*.xml")}
        words = {(file, word.get("ID")) for file in labels for word in labels[file].iter("object")}
        print(f"{kind:11}{len(tracks)} word tracks for {len(words)} words")

    rows = list(csv.DictReader(scenetext("track", found, "--summary", "csv").splitlines()))
    spans = [(Path(r["image"]).stem, int(r["first_frame"]), int(r["last_frame"])) for r in rows]
    truth = json.loads((folder / "times.json").read_text())
    for slack in (0, 1):
        timed = sum(
            any(name == clip and abs(a - first) <= slack >= abs(b - last) for clip, a, b in spans)
            for name, first, last in truth
        )
        print(f"subtitles timed to within {slack} frames: {timed} of {len(truth)}")
    print(f"line tracks in the subtitle clips: {len(spans)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds icdar2013/, icdar2015/ and no-text/")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="fast")
    arguments = parser.parse_args()
    if not (arguments.folder / "times.json").exists():
        make_clips(arguments.data, arguments.folder)
    measure(arguments.folder, arguments.data / "icdar2013-video" / "test", arguments.recipe)
