import zipfile

import pytest

from facematch.errors import UserError
from facematch.materials import sources
from facematch.materials.sources import open_source

FILES = ["a.jpg", "old/a.jpg", "s1/1.jpg", "s2/1.jpg", "deep/er/Zoe\u0308.JPG", "__MACOSX/s3/1.jpg"]


@pytest.fixture(params=["folder", "zip", "wrapped zip", "windows zip"])
def source(request, tmp_path):
    path = tmp_path / "photos"
    if request.param == "folder":
        for name in FILES:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_text(name, encoding="utf-8")
    else:
        with zipfile.ZipFile(path, "w") as archive:
            for name in FILES:
                member = name if request.param == "zip" else f"top/{name}"
                archive.writestr(member.replace("/", "\\") if "windows" in request.param else member, name)
    with open_source(path) as opened:
        yield opened


@pytest.mark.parametrize(
    ("name", "file"),
    [("a.jpg", "a.jpg"), ("A.JPG", "a.jpg"), (".\\S1\\1.jpg", "s1/1.jpg"), ("zo\u00eb.jpg", FILES[4])],
)
def test_a_name_finds_its_file_however_it_is_spelled(source, name, file):
    assert source.read(source.find(name)).decode() == file


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("1.jpg", "could be"),
        ("s3/1.jpg", "is not in"),
        ("x" * 5000, "is not in"),
        ("a\0.jpg", "is not in"),
        ("../photos/a.jpg", "outside"),
        ("/a.jpg", "outside"),
        ("C:\\a.jpg", "outside"),
    ],
    ids=range(7),
)
def test_a_doubtful_name_finds_nothing(source, name, message):
    with pytest.raises(UserError, match=message):
        source.find(name)


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    (tmp_path / "private.jpg").write_text("private")
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.jpg").symlink_to(tmp_path / "private.jpg")
    with open_source(tmp_path / "photos") as folder, pytest.raises(UserError, match="link to outside"):
        folder.read(folder.find("a.jpg"))


def test_an_oversized_file_is_not_read(source, monkeypatch):
    monkeypatch.setattr(sources, "MAX_IMAGE_BYTES", 3)
    with pytest.raises(UserError, match="is larger than"):
        source.read(source.find("a.jpg"))


def test_a_zip_bomb_is_refused_from_its_listing(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr("a.jpg", "")
        archive.getinfo("a.jpg").file_size = sources.MAX_UNPACKED_BYTES + 1
    with pytest.raises(UserError, match="holds more than"), open_source(tmp_path / "bomb.zip"):
        pass
