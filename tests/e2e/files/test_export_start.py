"""A start frame in a format that has none."""

from deploy.running import BVH

from .takes import write


def test_bvh_warns_that_it_leaves_out_a_start_frame(client, tmp_path):
    client.import_files(write(tmp_path / "take.bvh", BVH))

    def warnings(name, **options):
        result = client.export("animation/take", tmp_path / name, **options)
        return [text for text in result.warnings if "start frame" in text]

    assert warnings("plain.bvh") == []
    assert warnings("late.glb", start_frame=48) == []
    (warning,) = warnings("late.bvh", start_frame=48)
    assert "BVH has no start frame, so the clip begins on the file's first" in warning
    assert (tmp_path / "late.bvh").read_text() == (tmp_path / "plain.bvh").read_text()
