"""What `redact` leaves showing, judged from the files that it writes.

python redaction.py photographs DATA/icdar2013/test   labelled boxes, of which 95% must be filled
python redaction.py pictures FOLDER                   tight labels, of whose ink none may show
python redaction.py matches [--count 40] [--seed 0]   --match, on pages rendered here
"""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from scenetext.formats.datasets import load_dataset
from scenetext.formats.truth import character_window
from scenetext.io.sources import load_picture
from scenetext.outputs.shapes import fill
from scenetext.synth.fonts import Fonts
from scenetext.synth.scripts import LATIN, dictionary_word

EXTRA: list[str] = []
"""Further options for `redact`, such as --set, from the command line."""
FILL = (255, 0, 255)
NAMES = ("Okonkwo", "Ingrid Lindqvist", "Tanaka", "Marisol Vega", "Smith", "Priya Nair")
PATTERNS = {
    "e-mail address": r"\S+@\S+",
    "telephone number": r"\d{3}-\d{3}-\d{4}",
    "card number": r"\d{4} \d{4} \d{4} \d{4}",
    "key": r"sk_\w{20,}",
    "name": "|".join(NAMES),
}


def redacted(images: list[Path], folder: Path, *options: str) -> list[Path]:
    command = ["scenetext", "redact", "--color", "magenta", "-o", folder, *options, *EXTRA, *images]
    subprocess.run(command, check=True)
    return [next(folder.glob(f"{image.stem}.*")) for image in images]


def filled_in(copy: Path) -> np.ndarray:
    difference = np.abs(load_picture(copy).whole().astype(np.int16) - FILL)
    return difference.max(axis=2) < 60  # JPEG blurs the colour.


def measure_labelled(data: Path, folder: Path, *, by_ink: bool) -> None:
    samples = load_dataset(data, "validation" if (data / "validation.txt").exists() else "all")
    safe, words, areas = [], [], []
    for sample, copy in zip(samples, redacted([s.image for s in samples], folder), strict=True):
        filled, pixels, hidden = filled_in(copy), load_picture(sample.image).whole(), []
        for region in (region for region in sample.truth.regions if not region.ignore):
            rows, columns = window = character_window(region)
            inside = np.zeros(filled[window].shape, np.uint8)
            fill(inside, region.polygon - (columns.start, rows.start))
            bare = pixels[window][inside > filled[window]]
            shows_ink = len(bare) > 0 and np.ptp(bare, axis=0).max() > 40
            hidden.append(not shows_ink if by_ink else len(bare) <= 0.05 * inside.sum())
        if not all(hidden):
            print(f"{sample.image.name}: {hidden.count(False)} showing")
        safe.append(all(hidden))
        words += hidden
        areas.append(filled.mean())
    print(f"Every word is covered in {share(safe)} images; {share(words)} words.")
    print(f"{np.mean(areas):.1%} of the average image is filled.")


def secret(rng: Random, kind: str) -> str:
    def digits(*lengths: int) -> list[str]:
        return [f"{rng.randrange(10**length):0{length}}" for length in lengths]

    first, second, host = (dictionary_word(rng).lower() for _ in range(3))
    return {
        "e-mail address": f"{first}{rng.choice(['.', '_', ''])}{second}@{host}.example",
        "telephone number": "-".join(digits(3, 3, 4)),
        "card number": " ".join(digits(4, 4, 4, 4)),
        "key": f"sk_{rng.getrandbits(112):028x}",
        "name": rng.choice(NAMES),
    }[kind]


def render(rng: Random, fonts: Fonts, path: Path) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Five lines of prose with a secret in each. Gives each word's or secret's kind and ink."""
    size = rng.randint(11, 28)
    is_code = rng.random() < 0.25
    face = fonts.pick_monospaced(rng) if is_code else fonts.pick_face(rng, LATIN, plain=True)
    font = ImageFont.truetype(face, size) if face else ImageFont.load_default(size)
    shape, pitch = (48 * size, 12 * size), size * rng.uniform(1.25, 1.9)
    is_scan = rng.random() < 0.3
    turn, blur = (rng.uniform(-2, 2), size / 30) if is_scan else (0, 0)
    page, inks = np.zeros(shape[::-1], np.uint8), []
    for row, kind in enumerate(rng.sample(list(PATTERNS), len(PATTERNS))):
        line, x = [("other", dictionary_word(rng)) for _ in range(3)], float(size)
        line.insert(rng.randint(0, 3), (kind, secret(rng, kind)))
        for label, text in line:
            layer = Image.new("L", shape)
            ImageDraw.Draw(layer).text((x, size + row * pitch), text, 255, font)
            ink = np.asarray(layer.rotate(turn, Image.Resampling.BICUBIC))
            page, x = np.maximum(page, ink), x + font.getlength(text + " ")
            if ink.any():
                inks.append((label, *np.nonzero(ink > ink.max() // 2)))
    ground, color = rng.choice([("white", "black"), ("#f2f0e8", "#333"), ("#202124", "#ddd")])
    image = Image.new("RGB", shape, ground)
    image.paste(color, mask=Image.fromarray(page).filter(ImageFilter.GaussianBlur(blur)))
    if is_scan or rng.random() < 0.3:
        image.save(path, "JPEG", quality=rng.randint(50, 90))
        image = Image.open(path).convert("RGB")
    image.save(path)
    return inks


def measure_matches(count: int, seed: int, folder: Path) -> None:
    """A secret is missed if over 2% of its ink shows; another word is lost if half is covered."""
    rng, fonts = Random(seed), Fonts()
    pages = [folder / f"{number}.png" for number in range(count)]
    truths = [render(rng, fonts, page) for page in pages]
    copies = redacted(pages, folder / "redacted", *(f"--match={p}" for p in PATTERNS.values()))
    covered = defaultdict(list)
    for truth, copy in zip(truths, copies, strict=True):
        filled = filled_in(copy)
        for kind, rows, columns in truth:
            covered[kind].append(filled[rows, columns].mean())
    missed = {kind: [part < 0.98 for part in covered[kind]] for kind in PATTERNS}
    for kind, outcomes in missed.items():
        pages_of = [number for number, is_missed in enumerate(outcomes) if is_missed]
        print(f"{kind}: missed {share(outcomes)}", *pages_of)
    print(f"all: missed {share([each for outcomes in missed.values() for each in outcomes])}")
    print(f"other words: covered {share([part > 0.5 for part in covered['other']])}")


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.1%})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("measure", choices=["photographs", "pictures", "matches"])
    parser.add_argument("data", type=Path, nargs="?", help="only its validation.txt, if it has one")
    parser.add_argument("--count", type=int, default=40, help="pages to render")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the pictures")
    arguments, EXTRA[:] = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        place = arguments.keep or Path(scratch)
        place.mkdir(exist_ok=True)
        if arguments.measure == "matches":
            measure_matches(arguments.count, arguments.seed, place)
        else:
            measure_labelled(arguments.data, place, by_ink=arguments.measure == "pictures")
