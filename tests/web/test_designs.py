"""Screening, questions, waves and groups, as participants meet them and exports show them."""

import re
import time
import zipfile
from collections import Counter

import pytest

from facematch.errors import UserError
from facematch.studies.participation.simulation import simulate
from facematch.studies.study import DAY_S
from tests.support.designs import entry
from tests.support.http import Bot, agree, heading, prolific_link
from tests.support.lab import pairs
from tests.support.running import OWN_QUESTIONS

TWO_WAVES = {"later_waves": [{"exits": {"finished": "SECOND"}}]}


def short(lab, *tests, **top):
    return lab.open_study([*tests, "pairs"], materials=pairs(2, 0), **top)


def test_a_screen_out_is_stored_before_any_test_and_cannot_be_retaken(lab, client):
    study = short(lab, {"test": "eligibility"})
    bot = Bot(client, prolific_link(study)).fill("yes", "yes", "yes")

    assert bot.state()["part"] is None
    assert "cc=SCREENED" in bot.page().text
    assert "DONE1234" not in bot.page().text
    assert agree(client, prolific_link(study)).location == bot.address
    assert bot.save(2, "no", rating=None).status_code == 409
    [row] = lab.export(study)["participants"]
    assert (row["status"], row["reasons"], row["eligible"]) == ("excluded", "ineligible", "false")


def test_a_stated_age_under_18_is_ineligible(lab, client):
    study = short(lab, {"test": "eligibility"}, {"test": "demographics"})
    Bot(client, prolific_link(study)).fill("yes", "yes", "no", "17", "female").answer()
    assert lab.export(study)["participants"][0]["reasons"] == "ineligible"


def test_answers_are_exported_with_their_points_and_free_text_stays_text(lab, client):
    study = short(lab, entry(lab, "pi20"), {"test": "questions", "settings": {"questions": OWN_QUESTIONS}})
    Bot(client, prolific_link(study)).fill(*"1" * 20).fill("Left", "-2", "7.5", '=A1,"b"\nc').answer()
    export = lab.export(study)

    [row] = export["participants"]
    assert (row["pi20_total"], row["questions_tired"], row["questions_sleep"]) == ("40", "-2", "7.5")
    assert "questions_comments" not in row
    assert [a["item"] for a in export["answers"] if a["points"] == "5"] == ["8", "9", "13", "17", "19"]
    assert export["answers"][-1]["answer"] == '\'=A1,"b"\nc'
    assert {trial["test"] for trial in export["trials"]} == {"pairs"}


def test_a_retest_is_linked_by_person_within_its_window_and_has_its_own_code(lab, client, wait):
    study = short(lab, **TWO_WAVES)
    for person in ("keen", "late"):
        assert "next session opens" in Bot(client, prolific_link(study, person)).answer().page().text
    Bot(client, prolific_link(study, "unfinished"))

    def second(person):
        return prolific_link(study, person, "session2", wave=2)

    wait(days=13.99)
    early = agree(client, second("keen"))
    assert heading(early) == "You are a little early"
    assert time.strftime("%Y-%m-%d", time.gmtime(time.time() + 0.01 * DAY_S)) in early.text
    wait(days=0.02)
    last_page = Bot(client, second("keen")).answer().page().text
    assert ("SECOND" in last_page, "DONE1234" in last_page) == (True, False)
    assert {heading(client.get(second(p))) for p in ("stranger", "unfinished")} == {
        "This is a follow-up session"
    }
    wait(days=7)
    assert heading(client.get(second("late"))) == "This session has closed"
    first, again = lab.export(study)["participants"][:2]
    assert (first["participant"], first["wave"], again["wave"]) == (again["participant"], "1", "2")


def test_without_a_recruiters_id_the_participant_code_links_the_waves(lab, client, wait):
    study = short(lab, recruiter={"kind": "open"}, **TWO_WAVES)
    last_page = Bot(client, f"/s/{study.name}").answer().page().text
    link = re.search(r'href="http://localhost(.*?)"', last_page)[1].replace("&amp;", "&")
    wait(days=15)

    assert "could not find that code" in client.get(f"/s/{study.name}?wave=2&code=PNOBODY").text
    second = Bot(client, link).answer()
    assert len({row["participant"] for row in lab.export(study)["participants"]}) == 1
    assert client.get(link).location == second.address


def test_a_later_wave_can_use_a_parallel_form(any_lab):
    lab = any_lab
    forms = [entry(lab, "pairs", pairs(count, 0), f"form{n}", waves=[n]) for n, count in ((1, 2), (2, 4))]
    study = lab.open_study(forms, **TWO_WAVES)
    list(simulate(lab.database, study.name, 1, seed=1))
    assert Counter(row["wave"] for row in lab.export(study, "simulated")["trials"]) == {"1": 2, "2": 4}


def test_a_groups_link_is_unguessable_and_a_plain_visitor_never_sees_the_recruiters_code(lab, client):
    study = short(lab, groups={"dp": {"quota": 1}})
    link = study.link(group="dp").partition("&")[0]
    assert client.get(f"/s/{study.name}?group=dp").status_code == 404
    assert "DONE1234" not in Bot(client, link).answer().page().text
    assert heading(client.get(link)) == "This study is full"
    Bot(client, prolific_link(study, "abc"))
    assert [row["group"] for row in lab.export(study)["participants"]] == ["dp", "control"]

    lab.run("participant", "group", study.name, "abc", "DP")
    assert [row["group"] for row in lab.export(study)["participants"]] == ["dp", "dp"]
    with pytest.raises(UserError, match="exempt = true or false"):
        short(lab, groups={"autism": {}})


def test_the_score_is_shown_only_if_asked_for_only_on_finishing_and_never_a_questionnaires(lab, client, wait):
    silent = Bot(client, prolific_link(short(lab))).answer()
    assert "correct" not in client.get(f"{silent.address}?done").text
    bot = Bot(client, prolific_link(short(lab, entry(lab, "pi20"), show_score=True))).fill(*"1" * 20).answer()

    assert re.findall("part .*? correct", client.get(f"{bot.address}?done").text) == [
        "part 2): 2 of 2 correct"
    ]
    assert "correct" not in bot.page().text
    wait(days=0.01)
    assert "correct" not in client.get(f"{bot.address}?done").text


def test_overrides_need_a_note_and_never_undo_a_withdrawal(lab, client):
    study = short(lab)
    Bot(client, prolific_link(study, "abc")).answer()

    def after(*arguments, fails=False):
        lab.run("participant", arguments[0], study.name, "abc", *arguments[1:], fails=fails)
        [row] = lab.export(study)["participants"]
        return row["status"], row["reasons"], row["override_note"]

    assert after("override", "excluded", fails=True) == ("included", "", "")
    assert after("override", "excluded", "--note", "Was helped") == ("excluded", "manual", "Was helped")
    assert after("override", "rules") == ("included", "", "")
    assert after("override", "included", "--note", "Fine") == ("included", "", "Fine")
    assert after("withdraw") == ("excluded", "withdrawn", "")


def test_attached_scores_feed_the_rules(lab, client, tmp_path):
    study = short(lab)
    for person in ("aaa", "bbb", "ccc"):
        Bot(client, prolific_link(study, person)).answer()
    file = tmp_path / "scores.csv"
    file.write_text("participant,aq50_total,famous_faces\nAAA,31,12.5\nbbb,32,40\nnobody,1,1\n")
    assert "1 id matched nobody: nobody" in lab.run("attach", study.name, file).stderr

    rows = lab.export(study)["participants"]
    assert [(r["status"], r["reasons"], r["aq50_total"], r["famous_faces"]) for r in rows] == [
        ("included", "", "31", "12.5"),
        ("excluded", "aq50", "32", "40"),
        ("pending", "", "", ""),
    ]
    file.write_text("participant,pairs_correct\naaa,1\n")
    assert "fills pairs_correct itself" in lab.run("attach", study.name, file, fails=True).stderr


def test_a_code_in_the_link_is_no_way_past_the_recruiter(lab, client):
    assert heading(agree(client, f"/s/{short(lab).name}?code=x")) == "Your participant ID"


def test_a_sona_retest_tells_people_to_keep_their_code_and_outlasts_recruitment(lab, client):
    credit = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id={}&survey_code=XXXX"
    later = [{"after_days": 0, "exits": {"finished": credit.format(2)}}]
    study = short(lab, recruiter={"kind": "sona", "exits": {"finished": credit.format(1)}}, later_waves=later)
    last_page = Bot(client, f"/s/{study.name}?id=1001").answer().page().text
    code = re.search("write down <strong>(.*?)<", last_page)[1]
    assert "data-wait-s" not in last_page

    lab.run("study", "close", study.name)
    assert (
        "survey_code=2002" in Bot(client, f"/s/{study.name}?wave=2&id=2002&code={code}").answer().page().text
    )
    assert "in wave 1, 2" in lab.run("erase", study.name, "2002", "--yes").stdout
    with pytest.raises(UserError, match="whom to credit"):
        short(lab, recruiter={"kind": "sona", "exits": {"finished": credit.partition("&")[0]}})


def test_attached_scores_reach_neither_the_wrong_wave_the_wrong_person_nor_the_public(lab, client, tmp_path):
    study = short(lab, **TWO_WAVES)
    Bot(client, prolific_link(study, "1")).answer()
    file = tmp_path / "scores.csv"
    for text, cause in [("id,wave,x\n1,2,70", "rows of wave 2"), ("participant,x\n1,70", "ids are 1, 2, 3")]:
        file.write_text(text)
        assert cause in lab.run("attach", study.name, file, fails=True).stderr
    file.write_text("id,phone,aq50_total\n1,7700900123,0")
    lab.run("attach", study.name, file)
    lab.run("export", study.name, "--format", "sharing", "--out", tmp_path)
    with zipfile.ZipFile(tmp_path / "sharing.zip") as package:
        shared = b"".join(map(package.read, package.namelist()))
    assert (b"aq50_total" in shared, b"7700900123" in shared) == (True, False)
