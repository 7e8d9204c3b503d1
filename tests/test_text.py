import pytest

from scenetext.core.text import letters_and_digits, terminal_safe


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone\x07", r"\x1b[2Jgone\x07"),
        ("a\r\nb\tc\x9b", r"a\r\nb\tc\x9b"),
        ("\u202etxt.exe\u2028\udcff", r"\u202etxt.exe\u2028\udcff"),
        ("C:\\Việt 二 می\u200cخواهم", "C:\\Việt 二 می\u200cخواهم"),
    ],
)
def test_control_codes_are_spelt_out_and_nothing_else_changes(text, shown):
    assert terminal_safe(text) == shown


def test_letters_and_digits_have_no_case_accents_or_marks():
    assert letters_and_digits("Straße, LƯỢNG ﬁ-2.0™") == "strasseluongfi20tm"
