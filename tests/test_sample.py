from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/pictures"


def test_it_writes_the_checkouts_picture_and_labels_but_over_no_other_file(sh, tmp_path):
    written = sh("scenetext sample").stdout.split()
    assert written == ["examples/pictures/gt_signs.txt", "examples/pictures/signs.jpg"]
    for name in written:
        assert (tmp_path / name).read_bytes() == (EXAMPLES / Path(name).name).read_bytes()
    (tmp_path / written[1]).write_text("mine")
    assert "another file" in sh("scenetext sample", status=2).stderr
    assert (tmp_path / written[1]).read_text() == "mine"
