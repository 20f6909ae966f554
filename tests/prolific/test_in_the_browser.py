from playwright.sync_api import expect
from sqlalchemy import update

from facematch.store.schema import prolific_listings
from facematch.studies.design.versions import set_open
from facematch.studies.loading import get_study
from tests.install.support import CHECKOUT
from tests.support.console import member_link
from tests.support.desk import Desk
from tests.support.server import Server

ADDRESS = "https://lab.example.org"  # only ever written into links


def test_from_a_token_to_a_draft_a_participant_and_an_approval(any_lab, prolific, visit, tmp_path):
    study = any_lab.short_study(2, quota=20, later_waves=[{"after_days": 0}])
    set_open(any_lab.database, study.name, False)
    any_lab.edit(study, recruiter={"kind": "prolific", "redirect_after_s": 600})
    (start_up := tmp_path / "start-up").mkdir()
    (start_up / "sitecustomize.py").write_text("import tests.support.https as s; s.trust_addresses(setattr)")
    with Server(any_lab, {"FACEMATCH_PUBLIC_URL": ADDRESS, "PYTHONPATH": f"{start_up}:{CHECKOUT}"}) as server:
        desk = Desk(page := visit(server.url + member_link(any_lab, studies=[study])).page)
        page.goto(f"{server.url}/console/studies/{study.name}/launch")
        desk.look("prolific-launch-before")
        desk.press("Set up a draft on Prolific: Participants", "link")
        desk.look("prolific-token")
        desk.field("API token").fill(prolific.token)
        desk.submit("Save the token")
        for wave in (1, 2):
            desk.field("Minutes").fill("20")
            desk.field("Reward").fill("3.00")
            desk.field("Description").fill("Decide whether two photos show the same person.")
            desk.submit("Show the cost")
            expect(page.get_by_text("£84.00")).to_be_visible()
            if wave == 2:
                desk.look("prolific-cost")
            page.get_by_role("button", name="Create the draft on Prolific").dblclick()
            expect(page.get_by_text("The draft is on Prolific.")).to_be_visible()
            if wave == 1:
                desk.submit("Open entry")
                desk.press("Set up a draft on Prolific: Wave 2", "link")
        first, second = map(prolific.publish, list(prolific.studies))
        desk.submit("Refresh: Participants")
        desk.look("prolific-launch")

        arrival = prolific.start(first)
        link = arrival.link.replace(ADDRESS, server.url)
        impostor = visit(link.replace(arrival.person, "madeup"))
        impostor.page.click("#agree")
        impostor.sees("We could not confirm your place")
        Desk(impostor.page).look("prolific-turned-away")
        participant = visit(link).agree()
        participant.answer()
        participant.sees(code := get_study(any_lab.database, study.name).file.exits(1)["finished"])
        prolific.submit(arrival, code)

        desk.press("Payment", "link")
        desk.submit("Read wave 1's submissions")
        desk.look("prolific-bill")
        desk.submit("Approve 1 and pay £3.00")
        expect(page.get_by_role("heading", name="Approved on Prolific: 1 of 1")).to_be_visible()
        desk.look("prolific-result")
        assert prolific.payments == {arrival.submission: 1}

        with any_lab.database.write() as connection:  # Make the server's next round due now.
            connection.execute(update(prolific_listings).values(synced_at=0))
        for _ in range(300):
            if prolific.allowlist(second):
                break
            page.wait_for_timeout(100)
        assert prolific.allowlist(second) == {arrival.person}
    assert server.log.read_text() == ""
