"""Who is let in on what proof, which page everyone else gets, and their way back to the recruiter."""

import html
import re

import pytest

from facematch.studies.design.versions import set_open
from facematch.studies.loading import get_study
from tests.support.http import Bot, agree, heading, prolific_link
from tests.support.lab import pairs

SONA = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id={}&survey_code=XXXX"
CONNECT = "https://connect.cloudresearch.com/participant/project/{}/complete"
FINISHED = {"prolific": "DONE{}", "sona": SONA, "connect": CONNECT, "open": "DONE{}", "lab": "DONE{}"}
WAY_BACK = {"prolific": "return your submission", "sona": "back to SONA", "connect": "back to Connect"}
ELIGIBLE, INELIGIBLE = ("yes", "yes", "no"), ("no", "yes", "no")
CONSENT, ASKS_FOR_CODE = "the consent form", "Your participant ID"


def two_waves(lab, kind="prolific", after_days=14, **top):
    """With a finished exit for each wave, and no other."""
    first, second = ({"finished": FINISHED[kind].format(wave)} for wave in (1, 2))
    return lab.open_study(
        [{"test": "eligibility"}, "pairs"],
        materials=pairs(2, 0),
        recruiter={"kind": kind, "exits": first},
        later_waves=[{"after_days": after_days, "exits": second}],
        **top,
    )


def link_for(study, person, wave=1):
    """The link that Launch gives, as the recruiter fills it in or the experimenter completes it."""
    link = study.link(wave).replace("{{%PROLIFIC_PID%}}", person).replace("{{%STUDY_ID%}}", "s")
    link = link.replace("{{%SESSION_ID%}}", f"{person}{wave}").replace("%SURVEY_CODE%", f"{person}{wave}")
    added = {"connect": f"participantId={person}", "lab": f"id={person}"}.get(study.file.recruiter.kind, "")
    return f"{link}{'&' if '?' in link else '?'}{added}"


def code_of(bot):
    return re.search(r"\bP[A-Z2-9]{9}\b", bot.page().text)[0]


def one_in_each_state(lab, client, study, wait):
    """Afterwards `late` has missed wave 2, `due` may take it, and `finished` is early for it."""
    people = {}
    for name, days_ago in (("late", 10), ("due", 15), ("finished", 0)):
        people[name] = Bot(client, link_for(study, name)).fill(*ELIGIBLE).answer()
        wait(days=days_ago)
    people["screened"] = Bot(client, link_for(study, "screened")).fill(*INELIGIBLE)
    for name in ("underway", "withdrawn"):
        people[name] = Bot(client, link_for(study, name)).fill(*ELIGIBLE).answer(1)
    codes = {name: code_of(bot) for name, bot in people.items()}
    lab.run("participant", "withdraw", study.name, codes["withdrawn"])
    return people, codes


def shown(reply, kind):
    """The page's heading, and whether it says what to do at the recruiter."""
    assert reply.status_code == 200
    way_back = re.search(r'id="way-back">(.*?)</div>', reply.text, re.DOTALL)
    if way_back:
        assert kind in way_back[1].lower()
    return CONSENT if 'id="consent-form"' in reply.text else heading(reply), bool(way_back)


@pytest.mark.parametrize("state", ["open", "closed", "full"])
@pytest.mark.parametrize("kind", FINISHED)
def test_every_state_of_a_person_gets_its_page_and_its_way_back(any_lab, any_client, wait, kind, state):
    lab, client, recruited = any_lab, any_client, kind in WAY_BACK
    study = two_waves(lab, kind)
    people, codes = one_in_each_state(lab, client, study, wait)
    set_open(lab.database, study.name, state != "closed")
    if state == "full":
        lab.edit(study, quota=4)

    newcomer = {
        "open": (CONSENT, False),
        "closed": ("This study is not open", recruited),
        "full": ("This study is full", recruited),
    }[state]
    reply = client.get(link_for(study, "new"))
    assert shown(reply, kind) == newcomer
    assert not newcomer[1] or WAY_BACK[kind] in reply.text

    # The study's link again, in a browser that remembers nothing.
    for name, bot in people.items():
        reply = client.get(link_for(study, name))
        if kind == "prolific":
            assert reply.location == bot.address
        else:
            again = newcomer if kind == "open" else ("You have already started", recruited)
            assert shown(reply, kind) == again
            assert "data-remembered" in reply.text

    own_pages = {
        name: shown(people[name].page(), kind) for name in ("finished", "screened", "underway", "withdrawn")
    }
    assert own_pages == {
        "finished": ("Thank you", False),
        "screened": ("Thank you for your time", recruited),
        "underway": (study.file.title, False),
        "withdrawn": ("You have been withdrawn from this session", recruited),
    }
    has_code = {
        name for name, bot in people.items() if re.search(r"DONE1|experiment_id=1|project/1", bot.page().text)
    }
    assert has_code == {"finished", "due", "late"}

    def second(name):
        by_code = f"&code={codes[name]}" if kind in ("sona", "open") else ""
        return client.get(link_for(study, name, 2) + by_code)

    not_invited = ("This is a follow-up session", recruited)
    assert {name: shown(second(name), kind) for name in people} == {
        "due": (CONSENT, False),
        "finished": ("You are a little early", recruited),
        "late": ("This session has closed", recruited),
        **dict.fromkeys(("screened", "underway", "withdrawn"), not_invited),
    }


@pytest.mark.parametrize("kind", ["prolific", "connect", "lab"])
def test_an_id_alone_gets_one_page_however_the_sitting_went(any_lab, any_client, wait, kind):
    study = two_waves(any_lab, kind)
    people, _ = one_in_each_state(any_lab, any_client, study, wait)
    Bot(any_client, link_for(study, "retested")).fill(*ELIGIBLE).answer()
    wait(days=14)
    Bot(any_client, link_for(study, "retested", 2)).answer()

    def pages(names, more):
        links = {
            name: f"/s/{study.name}?{study.recruiter.id_param}={name}&SESSION_ID=guess{more}"
            for name in names
        }
        replies = [
            (name, ask(link))
            for name, link in links.items()
            for ask in (any_client.get, lambda to: agree(any_client, to))
        ]
        return {re.sub(rf'[0-9a-f]{{32}}|value="{name}"', "", reply.text) for name, reply in replies}

    [first_wave] = pages([*people, "retested"], "")
    assert "You have already started" in first_wave
    for guess in ("", "&key=guess", "&code=PGUESS", f"&earlier={'0' * 32}"):
        [second_wave] = pages([*people, "retested", "nobody"], f"&wave=2{guess}")
        assert "participant code" in second_wave
    assert len(any_lab.export(study)["participants"]) == len(people) + 2


def test_each_proof_begins_a_later_wave_but_only_for_its_own_person(lab, client):
    study = two_waves(lab, after_days=0)
    first = {name: Bot(client, link_for(study, name)).fill(*ELIGIBLE).answer() for name in "abc"}
    proofs = {
        "a": f"key={study.wave_key(2)}",
        "b": f"code={code_of(first['b']).lower()}",
        "c": f"earlier={first['c'].address.rpartition('/')[2]}",
    }

    def link(name, proof, session="second"):
        return f"{prolific_link(study, name, session)}&wave=2&{proofs[proof]}"

    assert {heading(agree(client, link("a", other))) for other in "bc"} == {ASKS_FOR_CODE}
    second = {name: Bot(client, link(name, name)) for name in first}
    assert [row["wave"] for row in lab.export(study)["participants"]] == ["1", "2"] * 3
    # Everyone in the wave has its key, so only the personal proofs reopen a sitting.
    assert heading(client.get(link("a", "a", "other"))) == "You have already started"
    assert [client.get(link(name, name, "other")).location for name in "bc"] == [
        second[name].address for name in "bc"
    ]


def test_people_invited_by_email_have_a_link_to_a_later_wave_that_waits_for_no_completion_code(lab, client):
    study = lab.short_study(2, groups={"dp": {}}, later_waves=[{"after_days": 0}])
    links = study.links()
    code = code_of(Bot(client, links["Group dp, by email"]).answer())
    assert "participant code" in client.get(links["Wave 2, by email"]).text
    assert "Thank you" in Bot(client, f"{links['Wave 2, by email']}&code={code}").answer().page().text
    assert [(row["participant"], row["group"]) for row in lab.export(study)["participants"]] == [
        (code, "dp")
    ] * 2


def test_someone_recruited_who_comes_back_by_code_alone_is_asked_for_their_id(any_lab, any_client):
    study = two_waves(any_lab, after_days=0)
    code = code_of(Bot(any_client, link_for(study, "a")).fill(*ELIGIBLE).answer())
    assert 'name="PROLIFIC_PID"' in agree(any_client, f"/s/{study.name}?wave=2&code={code}").text


def test_declining_a_later_wave_does_not_deny_the_earlier_answers(any_lab, any_client):
    study = two_waves(any_lab, after_days=0)
    Bot(any_client, link_for(study, "a")).fill(*ELIGIBLE).answer()
    for decision in ("decline", "incompatible"):
        page = any_client.post(
            link_for(study, "a", 2), data={"decision": decision}, follow_redirects=True
        ).text
        assert ("Nothing about you" in page, "from this visit" in page) == (False, True)


def test_a_refusal_counts_once_however_its_form_is_sent_or_its_page_reloaded(lab, client):
    study = lab.short_study()
    for nonce in "aab":
        reply = client.post(prolific_link(study), data={"decision": "decline", "nonce": nonce * 16})
        assert all("cc=DECLINED" in client.get(reply.location).text for _ in range(2))
    assert get_study(lab.database, study.name).refusals == 2


def test_sona_can_credit_a_screen_out(any_lab, any_client):
    exits = dict.fromkeys(("finished", "screened_out"), SONA.format(1))
    study = any_lab.open_study([{"test": "eligibility"}], recruiter={"kind": "sona", "exits": exits})
    assert "survey_code=1234" in Bot(any_client, f"/s/{study.name}?id=1234").fill(*INELIGIBLE).page().text


@pytest.mark.parametrize("ampersand", ["&amp;", "&amp;amp;", "&amp%3B"])
def test_a_link_whose_ampersands_were_escaped_is_read_whole(any_lab, any_client, ampersand):
    study = any_lab.short_study(groups={"dp": {}})
    link = f"{prolific_link(study, 'abc', 'mine')}&group={study.key('group/dp')}"
    bot = Bot(any_client, link.replace("&", ampersand))
    assert any_client.get(link).location == bot.address
    assert any_lab.export(study)["participants"][0]["group"] == "dp"


@pytest.mark.parametrize("ending", ["/" + "0" * 32, "/token/more/still", ".", "?wave=9"])
def test_a_broken_link_speaks_the_studys_language(any_lab, any_client, ending):
    study = any_lab.short_study(language="de", text={"bad_link_title": "Dieser Link geht nicht"})
    reply = any_client.get(f"/s/{study.name}{ending}")
    assert (reply.status_code, heading(reply)) == (404, "Dieser Link geht nicht")


@pytest.mark.parametrize(
    ("language", "seconds"), [("en", "1.6"), ("de", "1,6"), ("pt-BR", "1,6"), ("xx-YY", "1.6")]
)
def test_instructions_use_the_languages_decimal_mark(any_lab, any_client, language, seconds):
    study = any_lab.short_study(settings={}, language=language)
    instructions = Bot(any_client, prolific_link(study)).state()["part"]["instructions"]
    assert f"{seconds} seconds" in html.unescape(instructions)
