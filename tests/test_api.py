import copy
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from media import sign, write_clip
from PIL import Image

import scenetext
from scenetext.core.geometry import box_corners, outline
from scenetext.core.picture import Picture
from scenetext.recipes import RECIPES
from scenetext.run.pipeline import recipe_calls, run_recipe


@pytest.fixture
def path(tmp_path):
    sign().save(tmp_path / "sign.png")
    return tmp_path / "sign.png"


def test_python_gives_the_commands_record(path, sh):
    record = scenetext.detect(path)
    assert isinstance(record.words[0], scenetext.Word)
    assert scenetext.record_line(record).decode() == sh(f"scenetext detect {path} --arrays").stdout


def test_every_kind_of_source_gives_the_same_words(path):
    rgb = np.asarray(sign())
    sources = [
        str(path),
        path.read_bytes(),
        Image.open(path),
        sign().convert("RGBA"),
        rgb,
        np.asfortranarray(rgb),
        rgb / 255,
        rgb.astype(np.uint16) * 257,
    ]
    detector = scenetext.Detector("fast")
    expected = detector(path).words
    assert expected
    assert [record.words for record in detector.batch(sources)] == [expected] * len(sources)


@pytest.mark.parametrize("shape", [(3,), (3, 64, 64), (0, 5, 3), (5, 5, 0), (2, 8, 8, 3)])
def test_arrays_that_are_not_pictures(shape):
    with pytest.raises(scenetext.InputError):
        scenetext.detect(np.zeros(shape, np.uint8), "fast")


def test_one_image_raises_but_a_batch_goes_on(path):
    with pytest.raises(scenetext.InputError, match=r"missing\.png"):
        scenetext.detect("missing.png")
    records = scenetext.Detector("fast").batch(["missing.png", b"junk", path])
    assert [record.error is None for record in records] == [False, False, True]


def test_a_clip_needs_a_batch(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [np.asarray(sign())] * 5)
    detector = scenetext.Detector("fast", reading=scenetext.Reading(every=2))
    assert [record.frame for record in detector.batch(clip)] == [0, 2, 4]
    with pytest.raises(scenetext.InputError, match="batch"):
        detector(clip)


@pytest.mark.parametrize("recipe", ["fused", "stroke", "cold"])
def test_threads_may_share_a_detector(recipe):
    detector, images = scenetext.Detector(recipe), [sign(f"ROOM {n}") for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detector, images)) == [detector(image) for image in images]


def test_stages_one_by_one(path):
    record, picture = scenetext.open_image(path, "stroke")
    for step in RECIPES["stroke"]:
        scenetext.run_stage(step.stage.name, record, picture)
    assert record == scenetext.detect(path, "stroke")


def test_a_region_hides_the_rest(path):
    both = np.vstack([np.asarray(sign())] * 2)
    words = scenetext.detect(both, reading=scenetext.Reading(region="0,120,999,999")).words
    assert words and all(word.box[1] >= 120 for word in words)


@pytest.mark.parametrize("recipe", ["fused", "stroke", "cold"])
def test_pixels_are_freed_without_waiting_for_the_garbage_collector(path, recipe):
    scenetext.detect(path, recipe)  # Compiling kernels makes cycles of its own.
    gc.disable()
    try:
        picture = Picture.of(np.array(sign()))
        alive = weakref.ref(picture)
        run_recipe(picture, recipe)
        del picture
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("recipe", ["stroke", "cold"])
def test_a_word_added_before_grouping_joins_those_that_are_found(path, recipe):
    record, picture = scenetext.open_image(path, recipe)
    stages = [call.stage.name for call in recipe_calls(recipe)]
    for stage in stages[: stages.index("group-lines")]:
        scenetext.run_stage(stage, record, picture)
    plain = scenetext.run_stage("group-lines", copy.deepcopy(record), picture)
    shape = outline(box_corners((1, 1, 21, 9)), 0, record.width, record.height)
    record.words.append(scenetext.Word(id=record.new_id(), **shape))
    scenetext.run_stage("group-lines", record, picture)
    assert plain.words
    assert {word.box for word in record.words} == {(1, 1, 21, 9), *(w.box for w in plain.words)}
    items = [*record.components, *record.words, *record.lines]
    assert len({item.id for item in items}) == len(items)


@pytest.mark.parametrize("recipe", ["fused", "stroke", "cold"])
def test_margins_stop_at_the_region(path, recipe):
    right = scenetext.detect(path, recipe).lines[0].box[2]
    reading = scenetext.Reading(region=f"0,0,{right - 1},999")
    words = scenetext.detect(path, recipe, reading=reading).words
    assert max(word.box[2] for word in words) <= right - 1
