"""The pretend recruiter's side of a preview: the link as it would be filled in, and each way back."""

import secrets
from dataclasses import dataclass
from urllib.parse import urlencode

from facematch.errors import UserError
from facematch.studies.design.launching import OUTCOMES, possible_outcomes
from facematch.studies.recruiters import Exit
from facematch.studies.study import Study


@dataclass(frozen=True)
class Preview:
    link: str
    params: dict[str, str]
    exits: dict[str, Exit]  # by the outcome's title


def preview(study: Study, wave: int, group: str, only: int | None = None) -> Preview:
    """Each has a new made-up person. `only` is a test's place in the wave's list, from 1."""
    if wave not in study.file.wave_numbers or group not in study.file.group_names:
        raise UserError(f"{study.name} has no such wave or group.")
    recruiter, is_sona = study.recruiter, study.file.recruiter.kind == "sona"
    params = {
        name: str(1_000_000 + secrets.randbelow(9_000_000)) if is_sona else secrets.token_hex(12)
        for name in recruiter.params
    }
    query = urlencode({**params, **({"only": only} if only else {})})
    person = params.get(recruiter.id_param, "")
    return Preview(
        f"{study.link(wave, group, preview=True)}&{query}".rstrip("&"),
        params,
        {OUTCOMES[o]: study.exit("preview", wave, o, person) for o in possible_outcomes(study, wave)},
    )
