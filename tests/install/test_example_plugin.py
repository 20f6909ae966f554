"""The example plug-in, installed beside facematch in a clean environment, and then taken away again."""

import csv
import json
import re

import numpy as np
import pytest
import tomlkit

from tests.install.support import clean_environment, copy_project, free_port, install, run, serving
from tests.support.accessibility import serious_violations
from tests.support.browser import click_away

STUDY = {
    "name": "marks",
    "title": "Marking faces",
    "consent": "Agree?",
    "tests": [{"test": "landmarks", "materials": "faces"}],
    "rules": {"cutoffs": [{"score": "landmarks_mean_error", "at_least": 0.3, "reason": "careless"}]},
}


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def mark(visitor, points):
    page = visitor.reach_response().page
    box = page.locator(".faces img").bounding_box()
    for x, y in points:
        page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


def mark_and_send(visitor, points):
    mark(visitor, points)
    click_away(visitor.page, "text=Done")


@pytest.mark.timeout(400)
def test_it_runs_from_import_to_report_and_its_data_outlast_it(tmp_path, visit):
    copy_project(tmp_path / "source")
    example = tmp_path / "source" / "examples" / "facematch-landmarks"
    programs = install(tmp_path / "source", tmp_path / "venv")
    environment = clean_environment(FACEMATCH_DATA=str(tmp_path / "data"))
    package = next((tmp_path / "venv").glob("lib/*/site-packages/facematch"))

    def facematch(*arguments):
        return run(programs / "facematch", *arguments, cwd=tmp_path, env=environment)

    def pip(*arguments):
        run(programs / "python", "-m", "pip", *arguments, cwd=tmp_path)

    def package_files():
        return {
            file: file.read_bytes()
            for file in package.rglob("*.*")
            if file.suffix != ".pyc" and file.is_file()
        }

    before = package_files()
    pip("install", "--no-build-isolation", "--no-deps", example)
    assert package_files() == before
    facematch("materials", "demo-photos", "photos")
    (tmp_path / "faces.csv").write_text(facematch("materials", "template", "landmarks"))
    assert "keeps the contract" in facematch(
        "plugins", "check", "landmarks", "faces.csv", "--images", "photos"
    )
    facematch("materials", "import", "faces.csv", "--images", "photos")
    (tmp_path / "marks.toml").write_text(tomlkit.dumps(STUDY))
    facematch("study", "add", "marks.toml")
    facematch("study", "open", "marks")
    facematch("simulate", "marks", "-n", "8", "--seed", "1")

    port, near = free_port(), [(0.33, 0.46), (0.7, 0.46), (0.52, 0.62)]
    link, serve = f"http://127.0.0.1:{port}/s/marks", [programs / "facematch", "serve", "--port", str(port)]
    with serving(serve, port, tmp_path, environment):
        visitor = visit(link).agree()
        mark(visitor, [(0.9, 0.9)])
        visitor.page.click("text=Undo")
        assert serious_violations(visitor.page) == []
        mark_and_send(visitor, near)
        visitor.await_saved().page.reload()
        mark_and_send(visitor, near)
        visitor.reach_response()
        for key in ("ArrowLeft", " ", "ArrowRight", "ArrowRight", " ", "ArrowDown", " "):
            visitor.page.keyboard.press(key)
        visitor.page.click("text=Done")
        visitor.sees("Thank you")

        stranded = visit(link).agree()
        mark(stranded, near)
        address, answers = stranded.page.url, f"{stranded.page.url}/answers"
        for data in (
            None,
            {"points": near[:2]},
            {"points": [*near[:2], [2, 0]]},
            {"points": near, "x": "x" * 10_000},
        ):
            sent = {"position": 0, "tab": 1, "response": "marked", "data": data}
            assert stranded.page.request.post(answers, data=sent).status == 422

    facematch("export", "marks", "--out", "with")
    trials, [person, _] = (read(tmp_path / "with" / f"{name}.csv") for name in ("trials", "participants"))
    points = [json.loads(trial["data"])["points"] for trial in trials]
    assert np.allclose(points[:2], [near, near], atol=0.005)
    assert points[2] == [[0.49, 0.5], [0.51, 0.5], [0.51, 0.51]]
    assert (person["landmarks_hits"], person["status"]) == ("6", "included")
    facematch("report", "marks", "--source", "simulated", "--out", "report.html")
    report = (tmp_path / "report.html").read_text()
    assert re.search(r"Distance from mark to landmark.*?0\.0\d\d \[", report, re.DOTALL)
    assert "people marked both eyes and the nose on each of 3 faces" in report

    pip("uninstall", "--yes", "facematch-landmarks")
    facematch("export", "marks", "--out", "without")
    for name in ("participants", "trials", "codebook"):
        assert read(tmp_path / "without" / f"{name}.csv") == read(tmp_path / "with" / f"{name}.csv")
    facematch("export", "marks", "--format", "sharing", "--out", "without")
    facematch("report", "marks", "--source", "simulated", "--out", "report.html")
    facematch("backup", "backup.sqlite3")
    with pytest.raises(AssertionError, match="its plug-in landmarks is not installed"):
        facematch("simulate", "marks", "-n", "1")
    with serving(serve, port, tmp_path, environment):
        visit(link).sees("One of its tests is missing")
        with stranded.page.expect_response(answers) as postponed:
            stranded.page.click("text=Done")
        assert postponed.value.status == 503
        assert stranded.page.request.get(address).status == 503

    pip("install", "--no-build-isolation", "--no-deps", example)
    with serving(serve, port, tmp_path, environment):
        stranded.await_saved()
    facematch("export", "marks", "--out", "again")
    assert len(read(tmp_path / "again" / "trials.csv")) == 4

    installed = package.with_name("facematch_landmarks")
    script = installed / "static" / "controls.js"
    script.write_text(script.read_text().replace("points.pop();", 'text("unheard");'))
    (installed / "report.py").write_text("SECTIONS = [")
    with pytest.raises(AssertionError, match=r"(?s)SyntaxError.*no string called unheard"):
        facematch("plugins", "check", "landmarks", "faces.csv", "--images", "photos")
    preview = re.search(r"/s/\S*preview\S*", facematch("study", "links", "marks"))[0]
    with serving(serve, port, tmp_path, environment):
        author = visit(f"http://127.0.0.1:{port}{preview}").agree()
        mark(author, near[:1])
        author.page.click("text=Undo")
        author.sees("There is no string called unheard")
        assert "unheard" in str(author.errors.pop())
