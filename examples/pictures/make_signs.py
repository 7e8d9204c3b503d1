"""Draw signs.jpg and gt_signs.txt beside this script, with the fonts of a Debian machine."""

from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from scenetext.synth import paint
from scenetext.synth.canvas import Canvas
from scenetext.synth.folder import word_rows
from scenetext.synth.scripts import LATIN
from scenetext.synth.typeset import Galley, Style
from scenetext.synth.warp import shift, view, zoom

WIDTH, HEIGHT, WALL_TOP = 960, 600, 330
FONTS = Path("/usr/share/fonts")
WHITE, BLACK = (250, 250, 246), (28, 28, 30)
# Text, font, size, centre, tilt, board and ink.
SIGNS = (
    ("Harbour Road\nCity Centre", "Roboto-Bold", 56, (265, 125), 1.5, (0, 98, 66), WHITE),
    ("MUSEUM\nOpen daily", "NotoSerif-Bold", 50, (715, 160), -2, (112, 58, 36), WHITE),
    ("FRESH BREAD", "RobotoSlab-Bold", 54, (290, 410), 0, (246, 238, 216), (160, 32, 36)),
    ("Platform 24", "Roboto-Medium", 44, (270, 520), -1, (22, 62, 140), WHITE),
    ("PLEASE KEEP\nGATE CLEAR", "LiberationSans-Bold", 38, (745, 465), 2, (250, 204, 30), BLACK),
)


def street(rng: Random) -> Canvas:
    """Sky, hills, two posts and a brick wall."""
    sky = paint.gradient((HEIGHT, WIDTH), (104, 164, 224), (250, 246, 236))
    pixels = cv2.cvtColor(sky, cv2.COLOR_RGBA2RGB)
    x, y = np.arange(WIDTH), np.arange(HEIGHT)[:, None]
    pixels[y > 262 + 22 * np.sin(x / 130) + 8 * np.sin(x / 47)] = (142, 172, 178)
    pixels[y > 296 + 16 * np.sin(x / 170 + 2)] = (104, 146, 122)
    for post in (265, 715):
        pixels[120:, post - 8 : post + 8] = np.linspace((190, 194, 198), (90, 94, 100), 16)
    pixels[WALL_TOP:] = (176, 150, 132)
    for row, top in enumerate(range(WALL_TOP + 14, HEIGHT, 29)):
        for left in range(-42 * (row % 2), WIDTH, 84):
            brick = paint.mix((176, 104, 78), (146, 84, 68), rng.random())
            cv2.rectangle(pixels, (left, top), (left + 80, top + 25), brick, -1)
    pixels[WALL_TOP : WALL_TOP + 12] = (206, 200, 188)
    grain = cv2.merge([paint.clouds(rng, pixels.shape, 240)] * 3)
    pixels[WALL_TOP:] = cv2.addWeighted(pixels, 1, grain, 0.06, -8)[WALL_TOP:]
    return Canvas(pixels)


def main() -> None:
    rng = Random(1)
    canvas = street(rng)
    for text, font, size, centre, tilt, board, ink in SIGNS:
        style = Style(LATIN, min(FONTS.rglob(f"{font}.?tf")), 2 * size, tracking=0.03, space=0.4)
        galley = Galley()
        for row, line in enumerate(text.splitlines()):
            runs = [style.spell(list(word)) for word in line.split()]
            galley.add_line(style, runs, -style.width(runs) / 2, row * style.size * 1.25)
        block = galley.block(64, 48)
        assert block is not None
        height, width = block.ink.shape
        matrix = shift(*centre) @ zoom(0.5, 0.5) @ view(rng, width, height, tilt, 0.05)
        shadow = cv2.blur(np.pad(np.full_like(block.ink, 90), 20), (21, 21))
        canvas.stamp(paint.tinted(shadow, (0, 0, 0)), matrix @ shift(-12, -8))
        panel = paint.gradient(block.ink.shape, board, paint.mix(board, BLACK, 0.12))
        cv2.rectangle(panel, (12, 12), (width - 13, height - 13), (*ink, 255), 5)
        canvas.stamp(panel, matrix)
        canvas.stamp(paint.tinted(block.ink, ink), matrix, block)
    folder = Path(__file__).parent
    Image.fromarray(canvas.pixels).save(folder / "signs.jpg", quality=86, subsampling=0)
    (folder / "gt_signs.txt").write_text("".join(word_rows(canvas)), "utf-8")


if __name__ == "__main__":
    main()
