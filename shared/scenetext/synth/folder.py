"""Making pictures from a seed, and saving them with their truth as a labelled folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import joblib
import numpy as np
from PIL import Image
from tqdm import tqdm

from scenetext.core.errors import UsageError
from scenetext.formats.truth import DONT_CARE
from scenetext.io.output import open_output
from scenetext.synth import pages, signs
from scenetext.synth.backdrops import backdrop
from scenetext.synth.canvas import Canvas
from scenetext.synth.fonts import Fonts

BATCH = 20  # Pictures handed to a worker at once.
SCENES = {
    "street": (signs.street, 45),
    "signposts": (signs.signposts, 8),
    "subtitles": (signs.subtitles, 7),
    "document": (pages.document, 20),
    "screenshot": (pages.screenshot, 20),
}
"""What draws each kind of picture, and its share."""


@dataclass(frozen=True)
class Synthesiser:
    fonts: Fonts
    backgrounds: Sequence[Path] = ()
    seed: int = 0
    width: int = 640
    height: int = 640
    scenes: Sequence[str] = ()
    """Names from `SCENES`. All of them, if empty."""

    def picture(self, index: int) -> Canvas:
        """Picture number `index`, which does not depend on which others were made."""
        rng = Random(f"{self.seed} {index}")
        canvas = Canvas(backdrop(rng, self.backgrounds, self.width, self.height))
        names = self.scenes or list(SCENES)
        scene, _ = SCENES[rng.choices(names, [SCENES[name][1] for name in names])[0]]
        scene(rng, canvas, self.fonts)
        return canvas

    def write(self, folder: Path, indices: range) -> int:
        """Save these pictures with their truth, and return how many they were."""
        cv2.setNumThreads(1)
        for index in indices:
            quality = Random(f"{self.seed} {index} quality").choice((35, 50, 65, 80, 92, 98))
            save(self.picture(index), folder, f"synth_{self.seed}_{index:06}", quality)
        return len(indices)


def write_folder(synthesiser: Synthesiser, folder: Path, count: int, jobs: int = 1) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder}: already in use; name a new or empty folder")
    batches = (range(first, min(first + BATCH, count)) for first in range(0, count, BATCH))
    work = (joblib.delayed(synthesiser.write)(folder, batch) for batch in batches)
    with tqdm(total=count, unit="picture", disable=None) as progress:
        for done in joblib.Parallel(jobs or -1, return_as="generator")(work):
            progress.update(done)


def save(canvas: Canvas, folder: Path, stem: str, quality: int) -> None:
    """Write the truth and then the image, so that a run cut short leaves no unlabelled image."""
    for part in ("images", "gt", "chars"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    (folder / "gt" / f"gt_{stem}.txt").write_bytes("".join(word_rows(canvas)).encode())
    (folder / "chars" / f"{stem}_GT.txt").write_bytes("".join(_character_rows(canvas)).encode())
    colours = _colour_codes(canvas.labels).astype(">u4").view(np.uint8)
    masks = Image.frombytes("RGB", (canvas.width, canvas.height), colours.tobytes(), "raw", "XRGB")
    masks.save(folder / "chars" / f"{stem}_GT.png", compress_level=1)
    with open_output(folder / "images" / f"{stem}.jpg", sync=False) as file:
        Image.fromarray(canvas.pixels).save(file, "JPEG", quality=quality)


def word_rows(canvas: Canvas) -> Iterator[str]:
    for word in canvas.words:
        points = ",".join(str(round(value)) for value in word.outline.ravel().tolist())
        text = word.text if word.legible else DONT_CARE
        yield f"{points},{_quoted(text)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _colour_codes(labels: np.ndarray) -> np.ndarray:
    """0xRRGGBB for each label: white for 0, and all different, since the multiplier is odd."""
    return ~(labels.astype(np.uint32) * np.uint32(0x9E3779)) & np.uint32(0xFFFFFF)


def _character_rows(canvas: Canvas) -> Iterator[str]:
    """Rows of `R G B cx cy left top right bottom "c"`, with inclusive bounds."""
    inked = np.flatnonzero(canvas.labels > 0)
    labels, (ys, xs) = canvas.labels.ravel()[inked], np.divmod(inked, canvas.width)
    count = max((word.first_label + len(word.clusters) for word in canvas.words), default=0)
    count = max(count, int(labels.max(initial=0)) + 1)
    bounds = np.full((4, count), -1)
    bounds[:2] = canvas.width + canvas.height
    for side, extreme, values in zip(
        bounds, (np.minimum, np.minimum, np.maximum, np.maximum), (xs, ys, xs, ys), strict=True
    ):
        extreme.at(side, labels, values)
    boxes, codes = bounds.T.tolist(), _colour_codes(np.arange(count)).tolist()
    for word in canvas.words:
        # Joined Arabic is drawn whole, so its letters have no masks of their own.
        unseparated = len(word.clusters) == 1 and len(word.text) > 1
        mark = "#" if unseparated or not word.legible else ""
        for label, cluster in enumerate(word.clusters, word.first_label):
            left, top, right, bottom = boxes[label]
            if right >= 0:
                red, green, blue = codes[label].to_bytes(3)
                yield (
                    f"{mark}{red} {green} {blue} {(left + right) // 2} {(top + bottom) // 2} "
                    f"{left} {top} {right} {bottom} {_quoted(cluster)}\n"
                )
        yield "\n"
