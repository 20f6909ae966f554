import pytest

from facematch.errors import UserError
from facematch.studies.design.versions import save_study, set_open
from facematch.studies.library import import_materials, list_materials
from facematch.studies.participation.simulation import simulate
from tests.support.http import Bot, prolific_link
from tests.support.lab import pairs


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"qouta": 5}, "qouta: there is no such setting"),
        ({"name": "My Study"}, "name: must start with a letter"),
        ({"tests": [{"test": "ofmt"}]}, r"tests\[1\]: there is no test called 'ofmt'"),
        ({"tests": [{"test": "ofmt-long", "materials": "none"}]}, "no materials are called 'none'"),
        (
            {"tests": [{"test": "ofmt-long", "settings": {"exposure": 5}}]},
            "settings.exposure: there is no such",
        ),
        ({"text": {"contine": "Weiter"}}, "did you mean continue"),
        ({"text": {"part": "Teil {nummer}"}}, "cannot fill in {nummer}"),
        ({"text": {"key_same": "j"}}, "no two the same"),
        (
            {"recruiter": {"kind": "prolific", "exits": {"finished": "https://app.prolific.co/x"}}},
            "no longer works",
        ),
        ({"recruiter": {"exits": {"finished": "javascript:alert(1)"}}}, "starts with https://"),
        ({"recruiter": {"kind": "prolific", "exits": {"finished": "A", "no_consent": "A"}}}, "give it away"),
    ],
)
def test_a_faulty_file_is_refused_by_name(any_lab, change, message):
    with pytest.raises(UserError, match=message):
        any_lab.save({**any_lab.study_file(), **change})


def test_broken_toml_names_its_line(any_lab):
    with pytest.raises(UserError, match=r"s\.toml is not valid TOML.*line 2"):
        save_study(any_lab.database, 'name = "a"\ntitle = oops\n', "s.toml")


def test_the_ofmt_refuses_materials_without_its_bins(any_lab):
    with pytest.raises(UserError, match="no pair has a bin"):
        any_lab.open_study(materials=pairs(40))


def test_live_data_freezes_what_participants_do_but_not_words_codes_or_rules(lab, client):
    file = lab.study_file()
    study = set_open(lab.database, lab.save(file).name, True)
    Bot(client, prolific_link(study))
    [test] = file["tests"]
    import_materials(lab.database, "other", pairs(checks=12))

    for change, message in [
        ({"tests": [{**test, "settings": {"exposure_ms": 900}}]}, "settings of ofmt-long"),
        ({"tests": [{**test, "materials": "other"}]}, "materials of ofmt-long"),
        ({"tests": [test, {**test, "test": "ofmt-short"}]}, "tests or their order"),
        ({"display": {"face_height_px": 200}}, "size of the faces"),
        ({"text": {"answer_same": "Different people"}}, "the string answer_same"),
    ]:
        with pytest.raises(UserError, match=message):
            lab.save({**file, **change})
    edited = {
        **file,
        "consent": "New.",
        "quota": 9,
        "rules": {"attention_errors": 3},
        "recruiter": {"kind": "prolific", "exits": {"finished": "NEWCODE"}},
        "tests": [{**test, "instructions": "Look closely."}],
    }
    assert lab.save(edited).version.number == 2


@pytest.mark.parametrize("reworded", [0, 1])
def test_live_data_freezes_each_of_two_sets_of_own_questions(any_lab, any_client, reworded):
    questions = [{"name": name, "text": "How old?", "type": "number"} for name in ("you", "computer")]
    file = any_lab.study_file([{"test": "questions", "settings": {"questions": [q]}} for q in questions])
    Bot(any_client, prolific_link(set_open(any_lab.database, any_lab.save(file).name, True)))
    questions[reworded]["text"] = "How heavy?"
    with pytest.raises(UserError, match="settings of questions"):
        any_lab.save(file)


def test_simulated_sittings_freeze_nothing_and_keep_their_own_design(lab):
    file = lab.study_file()
    list(simulate(lab.database, lab.save(file).name, 1, seed=1))
    study = lab.save({**file, "tests": [{**file["tests"][0], "test": "ofmt-short"}]})
    [row] = lab.export(study, "simulated")["participants"]
    assert int(row["ofmt_long_correct"]) > 100
    assert row["ofmt_short_trials"] == ""


def test_materials_never_change_under_their_name(lab):
    assert [import_materials(lab.database, "set", pairs()) for _ in range(2)] == [True, False]
    with pytest.raises(UserError, match="never change"):
        import_materials(lab.database, "set", pairs(checks=12))
    assert [listing.materials for listing in list_materials(lab.database)] == [pairs().materials]
