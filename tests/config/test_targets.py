import re

from mcexp.files.places import BUILT_IN


def test_no_target_hides_an_import_from_the_contracts():
    """The contracts put these below config, which imports whatever a `_target_` names."""
    texts = [file.read_text(encoding="utf-8") for file in BUILT_IN.rglob("*.yaml")]
    folders = {folder for text in texts for folder in re.findall(r"_target_: (\w+\.\w+)", text)}
    assert folders == {f"mcexp.{name}" for name in ("envs", "features", "learning", "metrics", "policies")}
