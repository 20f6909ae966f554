import csv
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import xlsxwriter
from PIL import Image

from facematch.catalogue import template_files
from facematch.errors import ProblemsError
from facematch.materials.reading import read_materials
from facematch.plugins.matching.formats.gorilla_sheet import item_name

MANIFEST = Path(__file__).parents[1] / "data/orl-manifest.csv"
GORILLA = Path(__file__).parents[1] / "data/gorilla-ofmt-spreadsheet.csv"


def rows_of(path):
    """By row number in the file."""
    return dict(enumerate(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()), 2))


@pytest.fixture
def read(tmp_path, orl_folder):
    def read_rows(rows, **options):
        with (tmp_path / "m.csv").open("w", newline="") as out:
            writer = csv.DictWriter(out, {column: "" for row in rows.values() for column in row})
            writer.writeheader()
            writer.writerows(rows.values())
        return read_materials(tmp_path / "m.csv", orl_folder, **options)

    return read_rows


def problems(reader, *arguments):
    with pytest.raises(ProblemsError) as refusal:
        reader(*arguments)
    return refusal.value.problems


@pytest.mark.parametrize(
    ("original", "row", "change", "cause"),
    [
        (MANIFEST, 3, {"left": "gone.pgm"}, "'gone.pgm' is not in"),
        (MANIFEST, 3, {"right": ""}, "column right is blank"),
        (MANIFEST, 3, {"item": "P001"}, "already in row 2"),
        (MANIFEST, 3, {"left": "s16/6.pgm", "right": "S33/5.pgm"}, "same images as row 2"),
        (MANIFEST, 3, {"left": "s1/1.pgm", "right": "s1/1.pgm"}, "one identical image"),
        (MANIFEST, 3, {"kind": "tset"}, "not test, check or practice"),
        (MANIFEST, 3, {"same": "maybe"}, "column same"),
        (MANIFEST, 3, {"bin": "one"}, "not a whole number"),
        (MANIFEST, 3, {"bin": "21"}, "not between 1 and 20"),
        (MANIFEST, 3, {"bin": "0"}, "not between 1 and 20"),
        (MANIFEST, 3, {"bin": ""}, "has no bin"),
        (MANIFEST, 3, {"similarity": "45"}, "not between 0 and 1"),
        (MANIFEST, 3, {"block": "A"}, "has a block"),
        (MANIFEST, 202, {"right": "s22/1.pgm"}, "its two images differ"),
        (MANIFEST, 202, {"same": "false"}, "marked different"),
        (MANIFEST, 202, {"bin": "3"}, "a check has no bin"),
        (MANIFEST, 202, {"kind": ""}, "column kind is blank"),
        (GORILLA, 3, {"ANSWER": "DIFFERENT PEOPLE"}, "but pairType is same"),
        (GORILLA, 3, {"face2": ""}, "column face2 is blank"),
        (GORILLA, 3, {"newBin": ""}, "column newBin is blank"),
        (GORILLA, 3, {"newBin": "20"}, "newBin.*20"),
    ],
)
def test_one_fault_is_one_problem_at_its_row(read, original, row, change, cause):
    rows = rows_of(original)
    rows[row] |= change
    with pytest.raises(ProblemsError, match=rf"has 1 problem:\n  m.csv, row {row}\b.*{cause}"):
        read(rows)


def test_every_problem_comes_at_once(read):
    rows = rows_of(MANIFEST)
    rows[2]["bin"] = "2"
    rows[50]["left"] = rows[60]["left"] = "gone.pgm"
    rows[70]["similarity"] = "-1"
    rows[203]["same"] = "no"
    found = problems(read, rows)
    causes = ["bin 2 has 5 same and 6 different", "also used in row 60", "row 70", "row 203"]
    assert all(any(cause in problem for problem in found) for cause in causes)


@pytest.mark.parametrize(("original", "column", "shift"), [(MANIFEST, "bin", -1), (GORILLA, "newBin", 1)])
def test_bins_counted_from_the_wrong_end_are_one_problem(read, original, column, shift):
    rows = rows_of(original)
    for row in rows.values():
        row[column] = row[column] and int(row[column]) + shift
    [problem] = problems(read, rows)
    assert "0 to 19" in problem


def test_a_wrong_image_folder_is_one_problem(tmp_path):
    [problem] = problems(read_materials, MANIFEST, tmp_path)
    assert "--images" in problem


def test_a_misnamed_right_column_does_not_leave_one_face_alone(read):
    rows = {2: {"item": "a", "left": "s1/1.pgm", "rigth": "s1/2.pgm", "same": "true"}}
    [problem] = problems(read, rows)
    assert "rigth" in problem


def test_one_picture_pairs_need_no_right_and_no_bin(read):
    loaded = read({2: {"item": "a", "left": "s1/1.pgm", "same": "different", "block": "1.0"}})
    [item] = loaded.materials.items
    assert (len(item.images), item.key, item.bin, item.block, loaded.notes) == (1, "different", None, "1", [])


def test_a_binned_form_without_checks_gets_a_note(read):
    rows = {number: row for number, row in rows_of(MANIFEST).items() if row["kind"] == "test"}
    [note] = read(rows, binning="rank").notes
    assert "no attention checks" in note


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        ("", {}, None),
        ("", {"status": "official"}, "paper"),
        ("rank", {"status": "official"}, "rank"),
        ("rank", {"binning": "paper"}, "paper"),
    ],
)
def test_binning_comes_from_the_option_then_the_column_then_the_status(read, column, options, expected):
    loaded = read({n: row | {"binning": column} for n, row in rows_of(MANIFEST).items()}, **options)
    assert loaded.materials.binning == expected
    assert any("--binning paper" in note for note in loaded.notes) == (expected is None)


def test_the_gorilla_sheet_is_read_as_it_is(orl_folder):
    materials = read_materials(GORILLA, orl_folder).materials
    assert (materials.format, materials.binning) == ("pairs", "paper")
    assert Counter((item.block, item.kind) for item in materials.items) == {
        (block, kind): count for block in "1234" for kind, count in [("test", 50), ("check", 3)]
    }
    first = next(item for item in materials.items if item.name == item_name("s8/9.pgm", "s8/2.pgm"))
    assert (first.name, first.key, first.bin) == ("s8/9.pgm+s8/2.pgm", "same", 11)


def test_one_zip_may_hold_a_workbook_and_its_images(tmp_path, orl_folder):
    folder = shutil.copytree(orl_folder, tmp_path / "all/form")
    (folder / "README.txt").write_text("Our form")
    with xlsxwriter.Workbook(folder / "form.xlsx", {"strings_to_numbers": True}) as workbook:
        sheet = workbook.add_worksheet()
        for number, line in enumerate(MANIFEST.read_text().splitlines()):
            sheet.write_row(number, 0, line.split(","))
    bundle = Path(shutil.make_archive(tmp_path / "bundle", "zip", tmp_path / "all"))
    expected = read_materials(MANIFEST, orl_folder).materials.items
    assert read_materials(bundle).materials.items == expected
    assert read_materials(folder / "form.xlsx").materials.items == expected


@pytest.mark.parametrize(
    ("names", "cause"), [(["a.jpg"], "no manifest"), (["a.csv", "b.csv"], "several manifests")]
)
def test_a_zip_needs_exactly_one_manifest(tmp_path, names, cause):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as archive:
        for name in names:
            archive.write(MANIFEST, name)
    [problem] = problems(read_materials, tmp_path / "bundle.zip")
    assert cause in problem


def test_the_template_imports_once_it_has_photos(tmp_path):
    template = Path(shutil.copy(template_files()["pairs"], tmp_path))
    names = {row[side] for row in rows_of(template).values() for side in ("left", "right")}
    for shade, name in enumerate(names):
        Image.new("L", (30, 40), 20 * shade).save(tmp_path / name)
    assert {item.kind for item in read_materials(template).materials.items} == {"practice", "test", "check"}


def test_a_set_too_large_to_hold_is_refused(tmp_path, draw, monkeypatch):
    for name in "abcd":
        draw(tmp_path / f"{name}.png")
    (tmp_path / "set.csv").write_text("item,left,right,same\n1,a.png,b.png,true\n2,c.png,d.png,false\n")
    size = sum(map(len, read_materials(tmp_path / "set.csv").images.values()))
    monkeypatch.setattr("facematch.materials.image_loading.MAX_STORED_BYTES", size - 1)
    with pytest.raises(ProblemsError, match="MB as stored"):
        read_materials(tmp_path / "set.csv")


def test_a_folders_unreadable_manifest_is_refused_for_its_own_fault(tmp_path):
    (tmp_path / "set.xlsx").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(ProblemsError, match=r"set\.xlsx cannot be read as a workbook"):
        read_materials(tmp_path)
