import numpy as np
import pictures
import pytest

from scenetext.core.picture import Picture
from scenetext.stages.textmap.channels import STRIDE, Channel
from scenetext.stages.textmap.options import TextmapOptions
from scenetext.stages.textmap.passes import scale_passes
from scenetext.stages.textmap.stroke_rows import stroke_rows


def comb(left, top, length, height):
    """A white screen with one row of 2 px strokes, 5 px apart."""
    pixels = np.full((2400, 2600, 3), 255, np.uint8)
    pixels[top : top + height, left : left + length][:, np.arange(length) % 5 < 2] = 0
    return pixels


@pytest.mark.parametrize("corner", [(100, 200), (2200, 2100)])
def test_a_row_is_found_where_it_lies_whether_level_or_upright(corner):
    pixels, box = comb(*corner, 200, 10), np.add([*corner, *corner], [0, 0, 200, 10])
    (level,) = stroke_rows(Picture.of(pixels))
    (upright,) = stroke_rows(Picture.of(np.ascontiguousarray(pixels.swapaxes(0, 1))))
    assert level == pytest.approx(box, abs=4)
    assert upright == pytest.approx(box[[1, 0, 3, 2]], abs=4)


def test_textures_rules_and_specks_are_no_rows():
    ruled = np.full((300, 400, 3), 255, np.uint8)
    ruled[::20] = ruled[:, ::50] = 0
    for pixels in (pictures.noise(640, 480), pictures.foliage(640, 480), ruled, ruled[:1, :1]):
        assert len(stroke_rows(Picture.of(pixels))) == 0


def test_small_print_gets_a_close_look_even_from_a_network_that_sees_nothing():
    def blind(pixels):
        shape = len(Channel), len(pixels) // STRIDE, pixels.shape[1] // STRIDE
        return np.full(shape, -9, np.float32)

    passes = scale_passes(blind, Picture.of(comb(1500, 900, 300, 6)), TextmapOptions())
    maps, (left, top, right, bottom) = max(passes, key=lambda each: each.maps.scale)
    assert maps.scale >= 1
    assert left < 1500 < 1800 < right < left + 500 and top < 900 < 906 < bottom < top + 200
