"""Price a draft, create it on Prolific once, and keep it in agreement with the study.

Prolific has no idempotency key. A listing's row is stored before the call, which keeps a second click out,
and the draft's internal name is always the same, by which one whose reply was lost is found again.
"""

import base64
import html
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil

from sqlalchemy import delete, insert, update

from facematch.errors import UserError
from facematch.hosting.reachability import reachability_problem
from facematch.rules.settings import CONTROL
from facematch.store.database import Database
from facematch.store.schema import prolific_listings, sittings
from facematch.studies.access.audit import log, log_now
from facematch.studies.design import launching
from facematch.studies.design.versions import save_codes
from facematch.studies.loading import get_study, load_study
from facematch.studies.prolific import listings
from facematch.studies.prolific.api import (
    ALLOWLIST_FILTER,
    Json,
    ProlificError,
    ProlificStudy,
    UncertainError,
)
from facematch.studies.prolific.listings import Listing, Slot
from facematch.studies.prolific.money import LEAST_HOURLY, format_money, parse_reward
from facematch.studies.prolific.tokens import Account
from facematch.studies.recruiters import Outcome, resolve_exit
from facematch.studies.study import Study

# Until this long after it was sent, Prolific may still make a draft whose reply was lost.
SETTLING_S = 180
MOST_PLACES, MOST_MINUTES, LONGEST_DESCRIPTION = 100_000, 1440, 10_000
_WAIT_FOR_FIRST_CLICK_S = 30
_LOST = (
    "Prolific's reply was lost, and no draft has appeared there yet. If one does, it is used. "
    "If not, you can create it again after three minutes."
)
_DEVICES = {"computer": "desktop", "tablet": "tablet", "phone": "mobile"}
# Each outcome's type of code, and the reason for asking for a return. No code pays by itself.
_CODES: dict[Outcome, tuple[str, str]] = {
    "finished": ("COMPLETED", ""),
    "screened_out": ("SCREENED_OUT", ""),
    "no_consent": ("NO_CONSENT", "You did not consent to take part."),
    "incompatible": ("INCOMPATIBLE_DEVICE", "The study cannot run on your device."),
    "full": ("OTHER", "The study was full when you arrived."),
}


@dataclass(frozen=True)
class Terms:
    """What an experimenter chooses for a draft."""

    workspace: str
    project: str
    description: str
    places: int
    minutes: int
    reward: int
    skips_excluded: bool

    @property
    def hourly(self) -> int:
        return self.reward * 60 // self.minutes


def require_ready(database: Database, study: Study, slot: Slot, public_address: str) -> None:
    """Refuse a draft whose participants could not take part or get back."""
    study.require_available()
    if slot not in listings.slots_of(study):
        raise UserError(f"{study.name} has no such link for Prolific.")
    if reason := reachability_problem(public_address, database):
        raise UserError(f"No draft can be made yet. {reason}")
    if study.file.recruiter.pretend:
        raise UserError("Switch off the pretend recruiter under Design, or nobody would get back to be paid.")
    if study.file.exits(slot.wave).get("finished") and "finished" not in _codes(study, slot.wave):
        raise UserError("The Finished address holds no Prolific code. Clear it, and a code will be made.")


def quota_of(study: Study, slot: Slot) -> int | None:
    """Return the most people who can come in by a link, if the study limits that."""
    group = study.file.groups.get(slot.group) if slot.wave == 1 else None
    return min(filter(None, (study.file.quota, group.quota if group else None)), default=None)


def list_projects(account: Account) -> dict[str, str]:
    """Return the titles of the account's projects, each under "WORKSPACE/PROJECT"."""
    return {
        f"{workspace.id}/{project.id}": f"{workspace.title}: {project.title}"
        for workspace in account.api.workspaces()
        for project in account.api.projects(workspace.id)
    }


def read_terms(study: Study, slot: Slot, typed: Mapping[str, str], currency: str) -> Terms:
    """Check the form's values against Prolific's least pay and the study's quota."""
    workspace, _, project = typed.get("project", "").partition("/")
    description = typed.get("description", "").strip()
    if not (workspace and project):
        raise UserError("Choose a project.")
    if not 0 < len(description) <= LONGEST_DESCRIPTION:
        raise UserError(f"Describe the study, in at most {LONGEST_DESCRIPTION:,} characters.")
    terms = Terms(
        workspace,
        project,
        description,
        _count(typed, "places", MOST_PLACES),
        _count(typed, "minutes", MOST_MINUTES),
        parse_reward(typed.get("reward", "")),
        slot.wave > 1 and bool(typed.get("skips_excluded")),
    )
    if (quota := quota_of(study, slot)) and terms.places > quota:
        raise UserError(f"The quota is {quota:,}. Ask for no more places, or raise the quota under Design.")
    if terms.hourly < (least := LEAST_HOURLY.get(currency, min(LEAST_HOURLY.values()))):
        amounts = (terms.hourly, least, ceil(least * terms.minutes / 60))
        hourly, limit, enough = (format_money(amount, currency) for amount in amounts)
        raise UserError(f"That is {hourly} an hour, and Prolific's least is {limit}. Pay {enough} or more.")
    return terms


def _count(typed: Mapping[str, str], name: str, most: int) -> int:
    with suppress(ValueError):
        if 1 <= (count := int(typed.get(name, ""))) <= most:
            return count
    raise UserError(f"The {name} must be a whole number from 1 to {most:,}.")


def create_draft(
    database: Database, study: Study, slot: Slot, terms: Terms, account: Account, public_address: str
) -> bool:
    """See that the link has one study on Prolific, and tell whether that study has these terms."""
    require_ready(database, study, slot, public_address)
    if earlier := listings.get_listings(database, study).get(slot):
        owner = listings.owner_of(database, study, earlier)
        try:
            settle(database, study, earlier, owner or account)
            listings.refresh(database, earlier, owner or account)  # It may have been deleted a moment ago.
        except ProlificError:  # Another member's dead token must not hold this one up for good.
            settle(database, study, earlier, account)
    if listing := _claim(database, study, slot, terms, account):
        draft = _find_or_create(database, study, listing, terms, account, public_address)
        _connect(database, study, listing, draft)
    else:
        draft = _wait_for_first_click(database, study, slot)
    theirs = (draft.total_available_places, draft.estimated_completion_time, draft.reward)
    return theirs == (terms.places, terms.minutes, terms.reward)


def _find_or_create(
    database: Database, study: Study, listing: Listing, terms: Terms, account: Account, public_address: str
) -> ProlificStudy:
    slot = listing.slot
    try:
        study = _add_missing_codes(database, study, slot.wave)
        fields = _fields(study, slot, terms, public_address)
        # After a restore or a disconnection, Prolific has a draft that this database does not know of.
        found = account.api.find_study(name := _internal_name(study, slot))
        if slot.wave > 1:
            note = "Kept by facematch, which undoes any changes."
            group = account.api.find_or_create_group(terms.workspace, name, note)
            listings.change(database, listing, allowlist_id=group)
            fields["filters"] = [{"filter_id": ALLOWLIST_FILTER, "selected_values": [group]}]
    except UserError:
        _release(database, listing)
        raise
    return found or _send(database, study, listing, account, fields)


def _claim(database: Database, study: Study, slot: Slot, terms: Terms, account: Account) -> Listing | None:
    """Store a listing with no draft yet. None if the link has a listing already."""
    with database.write() as connection:
        load_study(database, connection, study.name, lock=True)
        if earlier := listings.load_listings(connection, study).get(slot):
            if not earlier.is_deleted:
                return None
            connection.execute(delete(prolific_listings).where(earlier.row))
        row = {
            "study_id": study.id,
            "wave": slot.wave,
            "group_name": slot.group,
            "user_name": account.user,
            "currency": account.currency,
            "sent_at": time.time(),
            "copies": [],
            "skips_excluded": terms.skips_excluded,
        }
        connection.execute(insert(prolific_listings), row)
        # Those who came from an earlier listing cannot be checked against this one.
        waiting = (sittings.c.submission_check == "pending") & listings.came_by(study, slot)
        connection.execute(update(sittings).where(waiting).values(submission_check=None))
        return listings.load_listings(connection, study)[slot]


def _release(database: Database, listing: Listing) -> None:
    same_try = (prolific_listings.c.sent_at == listing.sent_at) & prolific_listings.c.seen.is_(None)
    with database.write() as connection:
        connection.execute(delete(prolific_listings).where(listing.row, same_try))


def _wait_for_first_click(database: Database, study: Study, slot: Slot) -> ProlificStudy:
    deadline = time.monotonic() + _WAIT_FOR_FIRST_CLICK_S
    while (listing := listings.get_listings(database, study).get(slot)) and not listing.seen:
        if listing.problem or time.monotonic() > deadline:
            raise UserError(_LOST)
        time.sleep(0.1)
    if listing is None or listing.seen is None:
        raise UserError("No draft was made. Try again, with one click, to see why.")
    return listing.seen


def _send(
    database: Database, study: Study, listing: Listing, account: Account, fields: Json
) -> ProlificStudy:
    try:
        return account.api.create_draft(fields)
    except UncertainError:
        listings.change(database, listing, problem=_LOST, sent_at=time.time())
        with suppress(ProlificError):
            if found := account.api.find_study(_internal_name(study, listing.slot)):
                return found
        raise UserError(_LOST) from None
    except ProlificError:
        _release(database, listing)
        raise


def _connect(database: Database, study: Study, listing: Listing, draft: ProlificStudy) -> None:
    listings.remember(database, listing, draft, problem="")
    action = f"connected the link {listing.slot.label} to Prolific's study {draft.id}"
    log_now(database, "study", study.name, action)


def settle(database: Database, study: Study, listing: Listing, account: Account) -> None:
    """Look for the draft of a listing that got no reply, and give the listing up once none can appear."""
    is_overdue = time.time() > listing.sent_at + SETTLING_S
    if listing.seen or not (listing.problem or is_overdue):
        return
    if found := account.api.find_study(_internal_name(study, listing.slot)):
        _connect(database, study, listing, found)
    elif is_overdue:
        _release(database, listing)


def _internal_name(study: Study, slot: Slot) -> str:
    group = "" if slot.group == CONTROL else f", {slot.group}"
    return f"{study.name}, wave {slot.wave}{group} (facematch {study.key('prolific')[:8]})"


def _codes(study: Study, wave: int) -> dict[Outcome, str]:
    exits = study.file.exits(wave)
    codes = {outcome: resolve_exit("prolific", exits.get(outcome, ""), "").code for outcome in _CODES}
    return {outcome: code for outcome, code in codes.items() if code}


def _add_missing_codes(database: Database, study: Study, wave: int) -> Study:
    """Make a code for each outcome that lacks one. They follow from the study's secret, as its links do."""
    study = get_study(database, study.name)
    made = {
        f"{wave}-{outcome}": "C"
        + base64.b32encode(bytes.fromhex(study.key(f"code/{wave}/{outcome}"))).decode()[:7]
        for outcome in launching.possible_outcomes(study, wave)
        if not study.file.exits(wave).get(outcome)
    }
    return save_codes(database, study, made, study.version.number)


def _completion_codes(study: Study, wave: int, theirs: list[Json]) -> list[Json]:
    """Return Prolific's list with the study's codes in it, keeping any actions that were set there."""
    ours, entries = _codes(study, wave), [dict(entry) for entry in theirs]
    for outcome, code in ours.items():
        if any(entry.get("code") == code for entry in entries):
            continue
        kind, reason = _CODES[outcome]
        outdated = [e for e in entries if e.get("code_type") == kind and e.get("code") not in ours.values()]
        if outdated and kind != "OTHER":
            outdated[0]["code"] = code
        else:
            action = {"action": "REQUEST_RETURN", "return_reason": reason} if reason else None
            entries.append(
                {"code": code, "code_type": kind, "actions": [action or {"action": "MANUALLY_REVIEW"}]}
            )
    return entries


def _devices(study: Study) -> list[str]:
    return [theirs for ours, theirs in _DEVICES.items() if ours in study.file.display.devices]


def _fields(study: Study, slot: Slot, terms: Terms, public_address: str) -> Json:
    paragraphs = filter(None, map(str.strip, terms.description.splitlines()))
    return {
        "name": study.file.title,
        "internal_name": _internal_name(study, slot),
        "description": "".join(f"<p>{html.escape(text, quote=False)}</p>" for text in paragraphs),
        "external_study_url": public_address + study.link(*slot),
        "prolific_id_option": "url_parameters",
        "completion_codes": _completion_codes(study, slot.wave, []),
        "device_compatibility": _devices(study),
        "total_available_places": terms.places,
        "estimated_completion_time": terms.minutes,
        "reward": terms.reward,
        "project": terms.project,
    }


def unknown_codes(study: Study, listing: Listing) -> dict[Outcome, str]:
    """Return the study's codes that Prolific, as last seen, does not have. A blank Finished code counts."""
    if listing.seen is None or listing.wave not in study.file.wave_numbers:
        return {}
    theirs = {entry.get("code") for entry in listing.seen.completion_codes}
    ours: dict[Outcome, str] = {"finished": "", **_codes(study, listing.wave)}
    return {outcome: code for outcome, code in ours.items() if code not in theirs}


def differences(study: Study, listing: Listing, public_address: str) -> list[str]:
    """Return where the study on Prolific, as last seen, would not work with the study here."""
    seen, slot = listing.seen, listing.slot
    if seen is None or listing.is_deleted:
        return []
    if slot not in listings.slots_of(study):
        return ["The study no longer has this link. Stop the study on Prolific, and disconnect it."]
    found = []
    if seen.external_study_url != public_address + study.link(*slot):
        found.append("Prolific sends people to another address than this link.")
    found += [
        f"Prolific does not know the {launching.OUTCOMES[outcome]} code, {code or 'which is blank here'}."
        for outcome, code in unknown_codes(study, listing).items()
    ]
    if (quota := quota_of(study, slot)) and seen.total_available_places > quota:
        found.append(f"Prolific has {seen.total_available_places:,} places, but the quota is {quota:,}.")
    if unfit := set(seen.device_compatibility or _DEVICES.values()).difference(_devices(study)):
        found.append(f"Prolific invites devices that the study turns away: {', '.join(sorted(unfit))}.")
    if listing.allowlist_id and seen.filters is not None and listing.allowlist_id not in seen.allowed_groups:
        found.append(f"On Prolific, screen it by the participant group “{_internal_name(study, slot)}”.")
    return found


def update_draft(
    database: Database, study: Study, listing: Listing, account: Account, public_address: str
) -> None:
    """Send an unpublished draft the study's present link, codes and devices. It never adds places."""
    slot = listing.slot
    require_ready(database, study, slot, public_address)
    seen = _read_again(database, listing, account)
    if not seen.is_draft:
        raise UserError("The study has been published, so Prolific no longer lets it change.")
    study = _add_missing_codes(database, study, slot.wave)
    fields: Json = {
        "external_study_url": public_address + study.link(*slot),
        "completion_codes": _completion_codes(study, slot.wave, seen.completion_codes),
        "device_compatibility": _devices(study),
    }
    if (quota := quota_of(study, slot)) and seen.total_available_places > quota:
        fields["total_available_places"] = quota
    listings.remember(database, listing, account.api.update_draft(seen.id, fields))
    with database.write() as connection:
        log(connection, "study", study.name, f"updated Prolific's draft {seen.id}")


def adopt_codes(database: Database, study: Study, listing: Listing, account: Account) -> None:
    """Replace each code here that Prolific does not know with Prolific's own for that outcome, or none."""
    seen = _read_again(database, listing, account)
    by_type = {entry.get("code_type"): entry.get("code") for entry in reversed(seen.completion_codes)}
    typed = {
        f"{listing.wave}-{outcome}": by_type.get(_CODES[outcome][0]) or ""
        for outcome in unknown_codes(study, replace(listing, seen=seen))
    }
    save_codes(database, study, typed, study.version.number)


def _read_again(database: Database, listing: Listing, account: Account) -> ProlificStudy:
    if listing.seen is None:
        raise UserError("There is no draft yet.")
    listings.remember(database, listing, seen := account.api.study(listing.seen.id))
    return seen
