"""What the last page says besides the way out."""

from dataclasses import dataclass
from typing import NamedTuple

from facematch.store.database import Database
from facematch.studies.configured_tests import load_configured_test
from facematch.studies.participation.sitting import Sitting, load_parts
from facematch.tasks.contract import Tally

# Whoever reopens the page later may not be the person who took the test.
SCORE_SHOWN_FOR_S = 300


class NextWave(NamedTuple):
    opens_at: float
    link: str  # empty where the recruiter brings them back
    needs_code: bool


@dataclass(frozen=True)
class Ending:
    scores: dict[int, Tally]  # by the part's number
    next_wave: NextWave | None


def describe_ending(database: Database, sitting: Sitting, just_arrived: bool, now: float) -> Ending:
    study, ended_at = sitting.study, sitting.ended_at or 0
    if sitting.outcome != "finished":
        return Ending({}, None)
    scores = {}
    if study.file.show_score and just_arrived and now - ended_at < SCORE_SHOWN_FOR_S:
        with database.read() as connection:
            for part in load_parts(connection, sitting):
                if tally := load_configured_test(database, connection, part.setup_hash).task.tally(
                    part.scores
                ):
                    scores[part.number] = tally
    wave = sitting.wave + 1
    if wave not in study.file.wave_numbers or sitting.withdrawn_at:
        return Ending(scores, None)
    needs_code = not (sitting.recruiter_id and study.recruiter.id_links_waves)
    needs_link = not sitting.recruiter_id and sitting.source == "live"
    link = f"/s/{study.name}?wave={wave}&code={sitting.participant}" if needs_link else ""
    return Ending(scores, NextWave(study.window(wave, ended_at)[0], link, needs_code))
