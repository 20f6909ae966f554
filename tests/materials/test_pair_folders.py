import shutil
from pathlib import Path

import pytest

from facematch.catalogue import all_tests
from facematch.errors import ProblemsError
from facematch.materials.reading import read_materials


@pytest.fixture
def folder(tmp_path, draw):
    for key in ("Same", "different"):
        for number in range(20):
            draw(tmp_path / "download/short" / key / f"{key[0]}{number}.jpg")
    (tmp_path / "download/short/Same/Thumbs.db").write_bytes(b"\0\1")
    (tmp_path / "download/read me.txt").write_text("About this test")
    return tmp_path / "download"


def test_the_folder_gives_the_answer_and_a_zip_reads_the_same(folder):
    materials = read_materials(folder).materials
    assert all_tests()["gfmt"].problems(materials, {}) == []
    assert {(item.name.rstrip("0123456789"), item.key) for item in materials.items} == {
        ("same/S", "same"),
        ("different/d", "different"),
    }
    assert read_materials(Path(shutil.make_archive(str(folder), "zip", folder))).materials == materials


def test_damaged_and_repeated_pictures_are_all_named(folder):
    (folder / "short/Same/S1.jpg").write_text("not a picture")
    shutil.copy(folder / "short/Same/S2.jpg", folder / "short/different/copy.jpg")
    with pytest.raises(ProblemsError, match=r"(?s)S1\.jpg is not a readable.*S2\.jpg is the same picture as"):
        read_materials(folder)


def test_two_sets_in_one_download_are_not_merged(folder):
    shutil.copytree(folder / "short", folder / "long")
    with pytest.raises(ProblemsError, match=r"several sets \(long, short\)"):
        read_materials(folder)


def test_both_folders_are_needed(folder):
    shutil.rmtree(folder / "short/different")
    with pytest.raises(ProblemsError, match="no picture in a folder called different"):
        read_materials(folder)
