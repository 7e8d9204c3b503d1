import cv2
import numpy as np
import pictures
import pytest
import shapely

import scenetext
from scenetext.core.geometry import Extent
from scenetext.core.picture import Picture
from scenetext.core.threads import helper_threads
from scenetext.formats.truth import Region, Truth, rectangle
from scenetext.scoring import score_polygons
from scenetext.stages.textmap.channels import STRIDE, Channel
from scenetext.stages.textmap.maps import Maps, compute_maps, logit
from scenetext.stages.textmap.options import TextmapOptions
from scenetext.stages.textmap.passes import scale_passes
from scenetext.stages.textmap.proposals import read_proposals
from scenetext.stages.textmap.sideways import lies_on_its_side, turned
from scenetext.stages.textmap.small_print import likely_print
from scenetext.stages.textmap.stage import _load
from scenetext.stages.textmap.stroke_rows import stroke_rows
from scenetext.training.textmap_targets import Target, draw_targets, labels_of


def overlap(one, other):
    one, other = shapely.Polygon(one), shapely.Polygon(other)
    return one.intersection(other).area / one.union(other).area


def read_back(polygon):
    """What detection makes of the very maps that training asks for."""
    shapes = labels_of(Truth([Region(polygon.astype(np.float32))]))
    targets = draw_targets(shapes, np.eye(2, 3), 512)
    cells = targets[: len(Channel)].copy()
    for mask in (Target.CORE, Target.TEXT):
        probability = targets[mask].clip(0.01, 0.99)
        cells[mask] = np.log(probability / (1 - probability))
    (proposal,) = read_proposals(Maps(cells, 0, 0, 1.0), 0.5)
    return proposal


@pytest.mark.parametrize("angle", [0, 12, 45, 90, 180, -70])
@pytest.mark.parametrize(("length", "height"), [(200, 40), (50, 50), (40, 160)])
def test_targets_decode_to_the_word_that_drew_them(angle, length, height):
    polygon = Extent(angle, -length / 2, -height / 2, length / 2, height / 2).corners() + 256
    proposal = read_back(polygon)
    assert overlap(proposal.polygon, polygon) > 0.88
    assert np.abs(proposal.polygon - polygon).max() < 5


def test_a_curved_word_gets_an_outline_that_follows_it():
    turns = np.radians(np.linspace(160, 20, 8))
    arc = np.column_stack([np.cos(turns), -np.sin(turns)])
    polygon = np.vstack([arc * 200, arc[::-1] * 160]) + np.array([256, 300])
    proposal = read_back(polygon)
    assert overlap(proposal.polygon, polygon) > 0.8
    assert np.abs(proposal.polygon[0] - polygon[0]).max() < 25


@pytest.mark.parametrize("shape", [(1500, 2100), (25001, 90), (37, 45)])
def test_tiles_join_into_the_map_of_the_whole(shape):
    def blurring_network(pixels):
        assert pixels.shape[0] % 32 == pixels.shape[1] % 32 == 0
        assert pixels.shape[0] * pixels.shape[1] < 1200**2
        blurred = cv2.blur(pixels[..., 0], (25, 25))[::STRIDE, ::STRIDE]
        return np.stack([blurred] * len(Channel)).astype(np.float32)

    pixels = pictures.noise(*shape[::-1])
    with helper_threads(2):
        maps = compute_maps(blurring_network, Picture.of(pixels), 1.0, (0, 0, *shape[::-1]))
    whole = cv2.blur(pixels[..., 0], (25, 25))[::STRIDE, ::STRIDE]
    assert maps.cells.shape[1:] == whole.shape
    assert np.array_equal(maps.cells[0, :-4, :-4], whole[:-4, :-4])


@pytest.mark.parametrize(
    "make",
    [
        pictures.tiny_crop,
        pictures.screenshot,
        pictures.receipt,
        pictures.dense_page,
        pictures.huge_photograph,
    ],
)
def test_the_default_finds_the_words_at_every_scale(make):
    page = make()
    found = [np.array(word.polygon) for word in scenetext.detect(page.pixels).words]
    counts = score_polygons([Region(rectangle(*box)) for box in page.boxes], found, "iou").counts
    least = 0.94 if make is pictures.screenshot else 0.95  # Margins are large beside 15 px words.
    assert counts.recall >= least and counts.precision >= least


def test_a_photograph_scores_no_higher_for_having_more_pixels():
    small = pictures.word("P", 150, np.full((900, 1200, 3), 235, np.uint8)).pixels
    (usual,), (enlarged,) = (
        scenetext.detect(cv2.resize(small, None, fx=zoom, fy=zoom), "fast", options).words
        for zoom, options in [
            (1, {"textmap.max_scale": 0.2, "textmap.min_score": 0.5}),
            (4, {"textmap.max_scale": 0.05, "textmap.min_score": 0.5}),
        ]
    )
    assert logit(enlarged.score) == pytest.approx(logit(usual.score), abs=0.2)


def test_small_print_is_found_in_a_huge_picture():
    pixels = np.full((6000, 8000, 3), 245, np.uint8)
    page = pictures.prose(600, 200, 18)
    pixels[4000:4200, 5000:5600] = page.pixels
    assert len(scenetext.detect(pixels).words) == pytest.approx(len(page.boxes), rel=0.05)


@pytest.mark.parametrize("angle", [0, 30, 60, 90, -90])
def test_a_turned_line_is_found_with_its_angle(angle):
    upright = pictures.word("Garden Centre", 48, np.full((500, 500, 3), 230, np.uint8)).pixels
    turn = cv2.getRotationMatrix2D((250, 250), angle, 1)
    record = scenetext.detect(cv2.warpAffine(upright, turn, (500, 500), borderValue=(230,) * 3))
    (line,) = record.lines
    assert len(line.words) == 2
    # A line that reads upward is often taken to read downward.
    assert (abs(line.angle) if angle == 90 else line.angle) == pytest.approx(angle, abs=4)


def test_stacked_letters_make_one_upright_word():
    rows = [pictures.word(c, 80, np.full((80, 300, 3), 240, np.uint8)).pixels for c in "HOTEL"]
    (word,) = scenetext.detect(np.pad(np.vstack(rows), ((80, 80), (0, 0), (0, 0)), "edge")).words
    assert len(word.components) == 5
    assert word.angle == pytest.approx(0, abs=4)


def test_fused_gives_each_word_its_characters_and_their_colour():
    page = pictures.word("HOTEL", 90, np.full((300, 500, 3), 235, np.uint8), "#b01020")
    record = scenetext.detect(page.pixels)
    (word,) = record.words
    assert word.components == [c.id for c in sorted(record.components, key=lambda c: c.box)]
    assert len(word.components) == 5
    for character in record.components:
        assert character.color == pytest.approx((0xB0, 0x10, 0x20), abs=12)


@pytest.mark.parametrize("pixels", [pictures.noise(640, 480), pictures.foliage(640, 480)])
def test_texture_holds_no_words(pixels):
    assert scenetext.detect(pixels).words == []


def test_a_picture_of_many_tiles_gives_the_same_bytes_on_any_number_of_cores(sh, tmp_path):
    cv2.imwrite(str(tmp_path / "page.png"), pictures.prose(1400, 1000, 12, leading=5).pixels)
    alone, shared = (sh(f"textmap page.png --detail 1 --jobs {jobs}") for jobs in (1, 3))
    assert len(alone.records[0]["words"]) > 300 and alone.stdout == shared.stdout


def scales_seen(pixels):
    passes = scale_passes(_load("textmap"), Picture.of(pixels), TextmapOptions())
    return sorted({round(each.maps.scale, 2) for each in passes})


def test_a_page_of_small_print_goes_straight_to_its_last_pass():
    assert scales_seen(pictures.prose(760, 1000, 15).pixels) == [0.46, 1.38]


@pytest.mark.parametrize("clockwise", [False, True])
def test_a_turned_network_gives_maps_of_the_picture_as_it_stands(clockwise):
    def sees_level_text(pixels):
        cells = np.zeros((len(Channel), *pixels.shape[:2]), np.float32)
        cells[Channel.CORE], cells[Channel.COSINE] = pixels[..., 0], 1
        return cells

    pixels = pictures.noise(64, 32)
    cells = turned(sees_level_text, clockwise=clockwise)(pixels)
    assert np.array_equal(cells[Channel.CORE], pixels[..., 0])
    # What a clockwise turn makes level had been reading upward.
    assert (cells[Channel.COSINE] == 0).all()
    assert (cells[Channel.SINE] == (-1 if clockwise else 1)).all()


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_page_on_its_side_loses_no_words(quarters):
    page = pictures.prose(700, 400, 15)
    words = scenetext.detect(np.rot90(page.pixels, quarters).copy(), "fast").words
    assert len(words) == pytest.approx(len(page.boxes), rel=0.03)


def test_a_vertical_headline_does_not_turn_a_page():
    cells = np.zeros((len(Channel), 8, 8), np.float32)
    cells[[Channel.TEXT, Channel.SINE]] = 1
    headline, page = [Maps(cells, 0, 0, 0.4)], Picture.of(pictures.prose(600, 200, 11).pixels)
    assert lies_on_its_side(headline, np.zeros((0, 4)))
    assert not lies_on_its_side(headline, stroke_rows(page))


def test_a_short_row_in_a_photograph_is_followed_if_it_is_stark_or_on_plain_ground():
    pixels = pictures.noise(300, 100) // 2
    pixels[20:26, 20:60:4] = pixels[20:26, 21:60:4] = 255
    pixels[:, 200:] = 200
    pixels[20:26, 230:270:2] = 150
    rows = np.array([[20, 20, 60, 26], [100, 20, 140, 26], [230, 20, 270, 26], [20, 70, 120, 76]])
    assert likely_print(rows, Picture.of(pixels), 0.4).tolist() == rows[[0, 2, 3]].tolist()
