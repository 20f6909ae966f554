import io
import os

import pytest
from playwright.sync_api import expect

from facematch.studies.design.draft import draft_of, read_form, to_toml
from facematch.studies.design.fields import fields_of
from facematch.studies.design.starting import starting_file, starting_points
from facematch.studies.library import import_materials
from facematch.studies.study import get_study
from facematch.studies.study_file import parse_study
from facematch.tasks.catalogue import TESTS
from tests.support.accessibility import serious_violations
from tests.support.console import Experimenter, member_link
from tests.support.lab import pairs

UNFOLD = "document.querySelectorAll('details').forEach((folded) => (folded.open = true))"


def form_of(file):
    fields = fields_of(draft_of(file), {test: [] for test in TESTS}, None).walk()
    return {
        f.path: [row.key for row in f.children] if f.kind == "rows" else f.values for f in fields if f.path
    }


@pytest.mark.parametrize("start", starting_points())
def test_an_untouched_form_changes_nothing(start):
    file = starting_file(start)
    assert draft_of(parse_study(to_toml(read_form(form_of(file))))) == draft_of(file)


def test_a_second_editor_is_told_and_both_changes_are_kept(lab, client):
    study = lab.short_study()
    ada, path = Experimenter(client, lab, studies=[study]), f"/studies/{study.name}/design"
    ada.post(path, version=1, **{**form_of(study.file), "title": "Theirs"})
    second = ada.post(path, version=1, **{**form_of(study.file), "contact": "mine@example.org"})
    assert second.status_code == 409
    assert all(text in second.text for text in ('value="Theirs"', 'value="mine@example.org"', "Title: they"))
    assert get_study(lab.database, study.name).version.number == 2


def test_a_file_goes_down_and_up_and_a_copy_has_no_codes(lab, client):
    study = lab.short_study()
    ada = Experimenter(client, lab, studies=[study], materials=[f"{study.name}-set"])
    path = f"/studies/{study.name}/design"
    toml = ada.get(f"{path}/file").data.replace(b"A test", b"Retitled")
    assert "is taken" in ada.post("/new-study", upload="yes", file=(io.BytesIO(toml), "s.toml")).text
    ada.post(f"{path}/file", version=1, file=(io.BytesIO(toml), "s.toml"))
    ada.post(f"{path}/copy", name="again")
    copy = get_study(lab.database, "again").file
    assert (copy.title, copy.tests, copy.recruiter.exits) == ("Retitled", study.file.tests, {})


def test_a_study_is_made_edited_and_opened_in_the_browser(site, visit, tmp_path):
    import_materials(site.lab.database, "designed-set", pairs())
    page = visit(site.url + member_link(site.lab, "designer", materials=["designed-set"])).page

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    def field(label):
        return page.get_by_label(label, exact=True)

    def look(name):
        for width in (375, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(
                path=f"{os.environ.get('SCREENSHOTS', tmp_path)}/{name}-{width}.png", full_page=True
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert serious_violations(page) == []

    page.goto(f"{site.url}/console/new-study?preset=study-2")
    look("new")
    page.goto(f"{site.url}/console/new-study?materials=designed-set")
    field("Study name").fill("designed")
    press("Create study")
    field("Contact").fill("lab@example.org")
    field("Consent").fill("Please\n\nagree.")
    field("Test to add").select_option("questions")
    press("Add test")
    press("Add question")
    question = page.get_by_role("group", name="Question 1", exact=True)
    for label, text in {"Name": "Bad name", "Text": "Which hand?", "Options": "Left\nRight"}.items():
        question.get_by_label(label, exact=True).fill(text)
    press("Move up: Test 2: The study's own questions")
    press("Save")
    expect(page.get_by_role("alert")).to_contain_text("Question 1, Name:")
    look("design")
    question.get_by_label("Name", exact=True).fill("hand")
    for section, noun in (("Groups (0)", "group"), ("Later waves (0)", "wave")):
        page.get_by_text(section).click()
        press(f"Add {noun}")
    page.evaluate(UNFOLD)
    page.get_by_role("group", name="Group 1").get_by_label("Name", exact=True).fill("dp")
    field("answer_same").fill("Gleich")
    field("Exposure (ms)").fill("1500")
    field("Mean").fill("58.5")
    press("Save")
    expect(page.get_by_role("alert")).to_contain_text("Exclusion rules, CFMT norm, SD: is missing")
    field("SD").fill("8")
    page.evaluate(UNFOLD)
    look("unfolded")
    press("Save and go to Launch")
    expect(page.get_by_role("button", name="Open entry")).to_be_disabled()
    look("launch")
    field("Finished, wave 1").fill("DONE1234")
    press("Save codes")
    press("Open entry")
    page.get_by_role("link", name="Preview wave 2 as dp").click()
    look("preview")
    page.get_by_role("link", name="Start the preview").click()
    expect(page.get_by_text("Preview: these answers")).to_be_visible()

    study = get_study(site.lab.database, "designed")
    assert (study.is_open, study.file.consent) == (True, "Please\n\nagree.")
    assert [entry.test for entry in study.file.tests] == ["questions", "ofmt-long"]
    assert study.file.tests[0].settings["questions"][0]["options"] == ["Left", "Right"]

    assert (study.file.text, study.file.tests[1].settings) == (
        {"answer_same": "Gleich"},
        {"exposure_ms": 1500},
    )
    assert (study.file.group_names, study.file.rules.cfmt_norm.mean) == (["control", "dp"], 58.5)

    page.goto(site.link(study))
    press("I agree to take part")
    page.wait_for_url(lambda url: "PROLIFIC_PID" not in url)
    page.goto(f"{site.url}/console/studies/designed/design")
    expect(field("Materials")).to_be_disabled()
    field("Title").fill("Still editable")
    press("Save")
    expect(page.get_by_role("status")).to_contain_text("Saved as version 4")
