import pytest

from mcexp.files.labels import label_key, lookalikes


@pytest.mark.parametrize(
    "spellings",
    [("Left", "left.", "'LEFT'", "ｌｅｆｔ"), ("(13, 2, True)", "[13,2,true]", "13.0; 2; 1"), ("10", "1e1", "+10.")],
)
def test_spellings_of_one_label(spellings):
    assert len(set(map(label_key, spellings))) == 1


def test_labels_that_only_seem_alike():
    names = ["s", "s'", "1", "-1", "1.5", "(1, 5)", ".", "()", "nan", "12345678901234567890", "12345678901234567891"]
    assert list(lookalikes([*names, "S"])) == [("s", "S")]
