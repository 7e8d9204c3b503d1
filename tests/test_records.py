import io
import json
from pathlib import Path

import numpy as np
import pytest
from handmade import store_masks
from hypothesis import given, settings
from hypothesis import strategies as st

from scenetext.core.arrays import pack
from scenetext.core.errors import InputError
from scenetext.core.masks import Mask, load_features, load_masks, store_features
from scenetext.core.records import Component, Record
from scenetext.io.jsonl import parse_record, read_records, record_line, snapshot
from scenetext.io.record_files import open_records

BASE = {"version": 1, "recipe": "fused", "image": "a.png", "width": 100, "height": 50}
STORED = Path(__file__).parent / "stored"
ELL = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 1]], bool)

json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
unknown_fields = st.dictionaries(st.sampled_from(["note", "extra", "über"]), json_values)


def parsed(**fields):
    return parse_record(json.dumps(BASE | fields), "f.jsonl:3")


def with_masks():
    record = Record(**BASE)
    record.components = [Component(id=record.new_id(), box=(x, 5, x + 3, 8)) for x in (10, 20)]
    store_masks(record, {0: Mask(ELL, 10, 5, 1.0), 1: Mask(ELL.T, 20, 5, 1.0)})
    store_features(record, "gradfeat", [0, 1], np.array([[1, 2], [3, 4]], np.float32))
    return record


@settings(derandomize=True, max_examples=50, deadline=None)
@given(unknown_fields, unknown_fields)
def test_unknown_fields_pass_through(of_record, of_item):
    item = {"box": [1, 2, 3, 4]} | of_item
    line = record_line(parsed(**of_record, components=[item], words=[item], lines=[item]))
    written = json.loads(line)
    assert of_record.items() <= written.items()
    assert all(item.items() <= written[k][0].items() for k in ("components", "words", "lines"))
    assert record_line(parse_record(line)) == line


def test_items_added_by_hand_are_completed():
    words = [{"box": [-5, 2.5, 30.2, 400]}, {"polygon": [[5, 5], [20, 8], [9, 30]], "score": None}]
    boxed, outlined = parsed(words=words, next_id=9).words
    assert (boxed.id, boxed.box, boxed.angle) == (9, (0, 2, 31, 50), 0)
    assert boxed.polygon == [(0, 2), (31, 2), (31, 50), (0, 50)]
    assert (outlined.id, outlined.box) == (10, (5, 5, 20, 30))


def test_ids_are_never_reused():
    word = {"id": 4, "box": [1, 1, 9, 9]}
    assert [word.id for word in parsed(words=[word, word]).words] == [4, 5]
    assert parsed(words=[word], next_id=20).new_id() == 20


def test_removing_an_item_is_safe():
    fields = json.loads(record_line(with_masks()))
    del fields["components"][0]
    fields["words"] = [{"id": 2, "box": [1, 1, 30, 9], "components": [0, 1]}]
    fields["lines"] = [{"id": 4, "box": [1, 1, 30, 9], "words": [2, 3]}]
    record = parse_record(json.dumps(fields))
    assert (record.words[0].components, record.lines[0].words) == ([1], [2])
    assert (load_masks(record)[1].pixels == ELL.T).all()
    assert load_features(record, "gradfeat", [1]).tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"version": 1, "recipe": "fu', "not a whole record"),
        ('{"name": "somebody else\'s"}', "not a scenetext record"),
        ("[1, 2]", "not a scenetext record"),
        (BASE | {"version": 2}, "version 2"),
        (BASE | {"width": "wide"}, "width"),
        (BASE | {"height": 0}, "height"),
        (BASE | {"words": [{"id": 1}]}, "box or a polygon"),
        (BASE | {"words": [{"box": [30, 10, 20, 40]}]}, "left, top, right, bottom"),
        (BASE | {"words": [{"box": [1, 2, 3]}]}, "length 4"),
        (BASE | {"stages": [{}]}, "name"),
        (BASE | {"source": {"region": "all"}}, "region"),
        (BASE | {"arrays": {"../up": {"npz": ""}}}, "cannot name"),
    ],
)
def test_damage_names_the_file_and_line(tmp_path, line, cause):
    text = line if isinstance(line, str) else json.dumps(line)
    (tmp_path / "r.jsonl").write_text(f"{json.dumps(BASE)}\n\n{text}\n")
    with pytest.raises(InputError, match=rf"r\.jsonl:3: .*{cause}"):
        list(read_records([tmp_path / "r.jsonl"]))


def test_files_as_windows_saves_and_concatenates_them(tmp_path):
    (tmp_path / "r.jsonl").write_bytes(f"\ufeff{json.dumps(BASE)}\r\n\r\n".encode() * 2)
    assert list(read_records([tmp_path / "r.jsonl"])) == [Record(**BASE)] * 2


def test_arrays_are_undated_npz_and_decoded_only_on_demand():
    content = pack({"a": np.arange(6).reshape(2, 3).T})
    assert [i.date_time[0] for i in np.load(io.BytesIO(content)).zip.infolist()] == [1980]
    record = parsed(arrays={"masks": {"npz": "AAAA"}})
    assert json.loads(record_line(record))["arrays"] == {"masks": {"npz": "AAAA"}}
    with pytest.raises(InputError, match=r"f\.jsonl:3: the `masks` arrays are damaged"):
        load_masks(record)


def test_changes_to_a_bundle_that_was_read_are_written():
    record = parse_record(record_line(with_masks()))
    record.arrays["gradfeat"]["values"] = np.zeros((2, 1))
    assert load_features(parse_record(record_line(record)), "gradfeat", [0]).tolist() == [[0]]


def test_stale_and_missing_array_files(tmp_path):
    with open_records(tmp_path / "r.jsonl") as output:
        output.write(snapshot(with_masks()))
    assert list(read_records([tmp_path / "r.jsonl"])) == [with_masks()]
    file = tmp_path / "r.jsonl.arrays" / "000001-masks.npz"
    assert np.load(file)["ids"].tolist() == [0, 1]
    for damage, cause in ((lambda: np.savez(file, ids=[7]), "changed"), (file.unlink, "No such")):
        damage()
        with pytest.raises(InputError, match=rf"r\.jsonl:1: .*{cause}"):
            load_masks(next(read_records([tmp_path / "r.jsonl"])))


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    with open_records(tmp_path / "r.jsonl") as output:
        output.write(snapshot(with_masks()))
    with pytest.raises(KeyboardInterrupt), open_records(tmp_path / "r.jsonl") as output:
        other = with_masks()
        store_masks(other, {})
        output.write(snapshot(other))
        raise KeyboardInterrupt
    assert list(read_records([tmp_path / "r.jsonl"])) == [with_masks()]


def test_stored_version_1_records_keep_opening():
    """These files stand for users' archives. If this fails, mend the reader, not the files."""
    beside, inside = read_records([STORED / "version-1.jsonl"], STORED)
    for record in (beside, inside):
        assert [component.box for component in record.components] == [
            (10, 5, 13, 8),
            (20, 5, 23, 8),
        ]
        assert (record.words[0].components, record.lines[0].words) == ([0, 1], [2])
        assert load_masks(record)[0].pixels.tolist() == ELL.tolist()
        assert load_features(record, "gradfeat", [1]).tolist() == [[3, 4]]


def test_indented_records_from_jq_without_c(tmp_path):
    record = json.dumps(BASE | {"words": [{"box": [1, 2, 3, 4]}]}, indent=2)
    (tmp_path / "r.jsonl").write_text(f"{record}\n{record}")
    assert [len(record.words) for record in read_records([tmp_path / "r.jsonl"])] == [1, 1]


def test_resuming_a_run_that_stopped_between_its_renames(tmp_path):
    with open_records(tmp_path / "r.jsonl") as output:
        output.write(snapshot(with_masks()))
    (tmp_path / "r.jsonl").rename(tmp_path / "r.jsonl.partial")
    with open_records(tmp_path / "r.jsonl") as output:
        output.keep(1)
    assert list(read_records([tmp_path / "r.jsonl"])) == [with_masks()]


def test_a_record_of_thousands_of_items_is_written_and_read_whole():
    record = Record(recipe="fused", image="x", width=5000, height=9)
    record.components = [Component(id=record.new_id(), box=(x, 0, x + 1, 9)) for x in range(2001)]
    record.components[1500].extra = {"note": "mine"}
    line = record_line(record)
    assert json.loads(line)["components"][1500] == {
        "id": 1500,
        "box": [1500, 0, 1501, 9],
        "note": "mine",
    }
    assert parse_record(line) == record
