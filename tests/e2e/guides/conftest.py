"""The folder and the files that a guide's reader starts with."""

import pytest


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """An empty working folder."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def takes(shared, work):
    """Saves CMU's captures in takes/: `takes(walk="02_01_walk")`."""

    def save(**captures):
        (work / "takes").mkdir()
        for name, capture in captures.items():
            contents = (shared / f"files/bvh/cmu_{capture}.bvh").read_bytes()
            (work / f"takes/{name}.bvh").write_bytes(contents)

    return save
