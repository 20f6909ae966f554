from facematch.studies.design.launching import launch_warnings
from facematch.studies.loading import get_study
from tests.support.console import Experimenter
from tests.support.http import Bot, agree, prolific_link
from tests.support.lab import pairs


def test_pausing_stops_new_entries_only(lab, client):
    study = lab.short_study()
    inside = Bot(client, prolific_link(study))
    Experimenter(client, lab, studies=[study]).post(f"/studies/{study.name}/launch", entry="pause", version=1)
    assert "not open" in agree(client, prolific_link(study, "late")).text
    assert "DONE1234" in inside.answer().page().text


def test_a_refused_code_stays_in_the_form(lab, client):
    study, dead = lab.short_study(), "https://app.prolific.co/submissions/complete?cc=X"
    ada = Experimenter(client, lab, studies=[study])
    page = ada.post(f"/studies/{study.name}/launch", version=1, **{"1-finished": dead}).text
    assert "no longer works" in page
    assert f'value="{dead}"' in page
    assert get_study(lab.database, study.name).version.number == 1


def test_only_a_preview_can_run_one_test_and_it_ends_by_showing_the_address(lab, client):
    study = lab.open_study([{"test": "demographics"}, "pairs"], materials=pairs(4, 0), settings={"rests": 0})
    ada = Experimenter(client, lab, studies=[study])
    previewer = Bot(client, ada.get(f"/studies/{study.name}/launch/preview?only=2").location).answer()
    assert len(previewer.given) == 4
    pretend = (
        "/pretend-recruiter/" + previewer.page().text.split('href="/pretend-recruiter/')[1].split('"')[0]
    )
    shown = client.get(pretend.replace("&amp;", "&")).text.replace("<wbr>", "")
    assert "https://app.prolific.com/submissions/complete?cc=DONE1234" in shown
    assert len(lab.export(study, "preview")["participants"]) == 1
    assert "gender" in str(Bot(client, f"{prolific_link(study)}&only=2").state()["part"])


def test_a_sound_study_has_no_warning_and_each_flaw_has_one(any_lab):
    sound = any_lab.open_study(settings={}, contact="lab@example.org", debrief="Thanks.", rules={"off": []})
    assert launch_warnings(sound) == []
    flawed = any_lab.short_study(later_waves=[{}], recruiter={"exits": {"finished": "DONE"}})
    said = " ".join(launch_warnings(flawed))
    for words in ("attention checks", "No consent", "Wave 2 stays closed", "exposure_ms is 50"):
        assert words in said
