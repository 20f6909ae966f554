"""Starting points for a study file."""

import tomlkit

from facematch.errors import UserError
from facematch.paths import SHIPPED
from facematch.studies.recruiters import RecruiterKind
from facematch.studies.study_file import parse_study

_FOLDER = SHIPPED / "stimuli" / "presets"


def preset_names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("[a-z]*.toml"))


def preset_title(preset: str) -> str:
    """Its opening comment, or else its name."""
    first = (_FOLDER / f"{preset}.toml").read_text("utf-8").partition("\n")[0]
    return first.strip("# .") if first.startswith("#") else preset


def new_study_file(
    name: str, preset: str, recruiter: RecruiterKind | None = None, materials: str | None = None
) -> str:
    """The shared opening and the preset's design, with their comments kept."""
    if preset not in preset_names():
        raise UserError(f"There is no preset called {preset!r}. The presets are {', '.join(preset_names())}.")
    opening, design = ((_FOLDER / f"{part}.toml").read_text("utf-8") for part in ("_opening", preset))
    document = tomlkit.parse(f"{opening}\n{design}")
    document["name"] = name
    document["recruiter"]["kind"] = recruiter or ("lab" if preset == "study-1" else "prolific")
    for entry in document["tests"]:
        if materials and entry["test"].startswith("ofmt"):
            entry["materials"] = materials
    toml = tomlkit.dumps(document)
    parse_study(toml, "The new study")
    return toml
