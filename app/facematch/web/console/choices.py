"""What a request chooses, where several pages offer the same choice."""

from typing import cast, get_args

from flask import abort, g, request

from facematch.studies.study import Source


def chosen_source() -> Source:
    source = request.values.get("source", "live")
    return cast(Source, source) if source in get_args(Source) else abort(404)


def chosen_wave() -> int:
    wave = request.values.get("wave", 1, int)
    return wave if wave in g.study.file.wave_numbers else abort(404)


def edited_version() -> int:
    """The version of the study that the form was showing."""
    version = request.form.get("version", 0, int)
    return version if version > 0 else abort(400)
