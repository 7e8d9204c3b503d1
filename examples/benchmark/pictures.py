"""Generated pictures at the extremes of size and density, each with its words.

The benchmark times them and the tests check them. Their font is Pillow's own. Given KIND and a
folder, this script runs `write_KIND`.
"""

import random
import sys
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scenetext.outputs.clips import write_clip

VOCABULARY = """the of and to in a is that for it as was with be by on not this are or from at which
but have an they you were their one all we can has there been if more when will would who so no
Settings Account Total Invoice Monday Street London coffee window platform between question garden
history number people journey quickly different 2026 14:30 9.99 350 OPEN SALE Exit""".split()  # noqa: SIM905
DIFFERENT_PAGES = 10


class Page(NamedTuple):
    pixels: np.ndarray
    boxes: list[tuple[int, int, int, int]]
    texts: list[str]


def foliage(width: int, height: int, grain: int = 6) -> np.ndarray:
    """Blotches at several sizes: edges everywhere, and no text."""
    generator = np.random.default_rng(0)
    layers = (
        generator.integers(0, 86, (height // size + 2, width // size + 2, 3), np.uint8)
        for size in (grain, 3 * grain, 12 * grain)
    )
    return sum(cv2.resize(layer, (width, height)) for layer in layers)


def noise(width: int, height: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def word(text: str, size: int, background: np.ndarray, fill: str = "black") -> Page:
    image = Image.fromarray(background)
    font = ImageFont.load_default(size)
    pen, centre = ImageDraw.Draw(image), (image.width // 2, image.height // 2)
    pen.text(centre, text, fill, font, anchor="mm")
    left, top, right, bottom = Image.fromarray(cv2.absdiff(np.array(image), background)).getbbox()
    return Page(np.array(image), [(left, top, right, bottom)], [text])


def prose(
    width: int,
    height: int,
    size: int,
    *,
    leading: float = 1.5,
    count: int = 10**6,
    columns: int = 1,
    seed: int = 0,
) -> Page:
    """Rows of words, until `count` are written or the page is full."""
    image = Image.new("RGB", (width, height), (247, 246, 242))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    chooser, boxes, texts = random.Random(size + seed), [], []
    for y in range(2 * size, height - 2 * size, round(size * leading)):
        for column in range(columns):
            x = column * width // columns + 2 * size
            end = (column + (1 if columns == 1 else chooser.uniform(0.3, 0.9))) * width // columns
            while len(boxes) < count:
                text = chooser.choice(VOCABULARY)
                if x + font.getlength(text) > end - 2 * size:
                    break
                pen.text((x, y), text, (25, 25, 30), font)
                boxes.append(pen.textbbox((x, y), text, font))
                texts.append(text)
                x += round(font.getlength(text) + 0.33 * size)
    return Page(np.array(image), boxes, texts)


def tiny_crop() -> Page:
    return word("Exit", 22, np.full((24, 64, 3), 235, np.uint8))


def screenshot() -> Page:
    return prose(2560, 1440, 15, leading=3.2, columns=4)


def receipt() -> Page:
    return prose(600, 15000, 22, leading=2.0)


def dense_page() -> Page:
    return prose(2480, 3508, 30, count=2000)


def huge_photograph() -> Page:
    """48 megapixels, with one word about 700 px high."""
    return word("HOTEL", 980, foliage(8000, 6000, 60) // 2, "white")


def book_pages(count: int) -> list[Page]:
    """A5 at 200 dots an inch, in 11-point type."""
    return [prose(1165, 1654, 30, leading=2.0, seed=number) for number in range(count)]


def _captioned_pan(scene: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
    """Four seconds of 720p, with a new subtitle in each."""
    font = ImageFont.load_default(36)
    for number in range(100):
        frame = Image.fromarray(scene[number : number + 720, number : number + 1280])
        text = " ".join(random.Random(number // 25).sample(VOCABULARY, 6))
        ImageDraw.Draw(frame).text(
            (640, 680), text, "white", font, "mm", stroke_width=2, stroke_fill="black"
        )
        yield number / 25, np.array(frame)


def write_inputs(folder: Path, pages: int) -> None:
    signs = np.array(Image.open(Path(__file__).parents[1] / "pictures" / "signs.jpg"))
    stills = {
        "photograph": signs,
        "48 MP": huge_photograph().pixels,
        "2,000 words": dense_page().pixels,
    }
    for index, (name, pixels) in enumerate(stills.items()):
        Image.fromarray(pixels).save(folder / f"{index}-{name}.jpg", quality=90)
    with (folder / "3-100 frames of 720p.mp4").open("wb") as file:
        write_clip(_captioned_pan(cv2.resize(signs, (1440, 900))), file)
    different = [Image.fromarray(page.pixels) for page in book_pages(min(pages, DIFFERENT_PAGES))]
    first, *rest = islice(cycle(different), pages)
    path = folder / f"4-PDF of {pages} pages.pdf"
    first.save(path, save_all=True, append_images=rest, resolution=200, quality=90)


def write_textures(folder: Path) -> None:
    """The worst for the recipes that start from edges."""
    Image.fromarray(foliage(1920, 1080)).save(folder / "0-foliage.jpg", quality=90)
    Image.fromarray(noise(1920, 1080)).save(folder / "1-noise.jpg", quality=90)


def write_documents(folder: Path, pages: int) -> None:
    """Two labelled folders."""
    sets = {"0-screenshot": [screenshot()], "1-pages": book_pages(min(pages, DIFFERENT_PAGES))}
    for name, members in sets.items():
        for part in ("images", "gt"):
            (folder / name / part).mkdir(parents=True)
        for number, page in enumerate(members):
            Image.fromarray(page.pixels).save(folder / name / "images" / f"{number}.png")
            rows = (
                f'{left} {top} {right - 1} {bottom - 1} "{text}"\n'
                for (left, top, right, bottom), text in zip(page.boxes, page.texts, strict=True)
            )
            (folder / name / "gt" / f"gt_{number}.txt").write_text("".join(rows))


def write_largest(folder: Path) -> None:
    """The most words that are searched at full size, and the most pixels."""
    sheets = {
        "127 MP, 200,000 words.png": (prose(1127, 1127, 13, leading=1.35), 10),
        "256 MP, 100,000 words.png": (prose(2000, 2000, 26, leading=1.35), 8),
    }
    for index, (name, (tile, times)) in enumerate(sheets.items()):
        cv2.imwrite(str(folder / f"{index}-{name}"), np.tile(tile.pixels, (times, times, 1)))
    poster = cv2.resize(huge_photograph().pixels, (18400, 13900))
    cv2.imwrite(str(folder / "2-256 MP, one word.jpg"), poster)


if __name__ == "__main__":
    kind, name, *sizes = sys.argv[1:]
    Path(name).mkdir(parents=True)
    globals()[f"write_{kind}"](Path(name), *map(int, sizes))
