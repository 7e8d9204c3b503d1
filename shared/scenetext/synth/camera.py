"""What light, lens and sensor do to a scene. Compression comes when the picture is saved."""

from random import Random

import cv2
import numpy as np

from scenetext.synth.paint import Pixels, clouds


def photograph(rng: Random, pixels: Pixels) -> Pixels:
    return _add_noise(rng, _blur(rng, _light(rng, pixels)))


def _light(rng: Random, pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    depth = rng.uniform(0, 0.45)
    light = cv2.convertScaleAbs(clouds(rng, pixels.shape, rng.randint(2, 6)), None, depth)
    light = cv2.add(light, np.full_like(light, int(255 * (1 - depth))))
    if rng.random() < 0.2:  # The hard shadow of something out of frame.
        points = np.array([(rng.randint(-width, 2 * width), rng.randrange(height)) for _ in "abc"])
        shadow = cv2.fillConvexPoly(np.zeros_like(light), points, (rng.randint(30, 85),))
        light = cv2.subtract(light, cv2.blur(shadow, (rng.randint(2, 15),) * 2))
    exposure = rng.uniform(0.85, 1.2)
    cast = [cv2.convertScaleAbs(light, None, rng.uniform(0.88, 1)) for _ in range(3)]
    pixels = cv2.multiply(pixels, cv2.merge(cast), scale=exposure / 235)
    if rng.random() < 0.3:  # Glare, or haze.
        glare = cv2.merge([clouds(rng, pixels.shape, rng.randint(2, 7))] * 3)
        share = rng.uniform(0.1, 0.35)
        pixels = cv2.addWeighted(pixels, 1 - share, glare, 1.5 * share, 0)
    return pixels


def _blur(rng: Random, pixels: Pixels) -> Pixels:
    kind = rng.choices(("none", "focus", "motion", "sharpened"), (20, 52, 16, 12))[0]
    if kind == "focus":
        return cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.4, 1.15))
    if kind == "motion":
        x, y = rng.randint(0, 2), rng.randint(1, 3)
        streak = cv2.line(np.zeros((5, 5), np.float32), (x, y), (4 - x, 4 - y), (1,))
        return cv2.filter2D(pixels, -1, streak / streak.sum())
    if kind == "sharpened":
        return cv2.addWeighted(pixels, 1.6, cv2.GaussianBlur(pixels, (5, 5), 1.3), -0.6, 0)
    return pixels


def _add_noise(rng: Random, pixels: Pixels) -> Pixels:
    noise = np.frombuffer(np.random.default_rng(rng.getrandbits(64)).bytes(pixels.size), np.uint8)
    strength = rng.choice((0.01, 0.03, 0.05, 0.1))
    return cv2.addWeighted(pixels, 1, noise.reshape(pixels.shape), strength, -127.5 * strength)
