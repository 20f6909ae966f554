"""A draft: every setting of a study as plain values, valid or not, between the form and the file."""

import json
import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit

from facematch.catalogue import find_test
from facematch.errors import UserError
from facematch.studies.design.form_schema import FieldSchema, child_path, row_schema, study_schema
from facematch.studies.study_file import StudyFile

Draft = dict[str, Any]
FormData = Mapping[str, list[str]]


def draft_of(file: StudyFile) -> Draft:
    values = file.model_dump(mode="json")
    for entry, dumped in zip(file.tests, values["tests"], strict=True):
        dumped["settings"] = entry.definition.settings(entry.settings).model_dump(mode="json")
    draft: Draft = _with_defaults(study_schema(), values, "")
    return draft


def _with_defaults(field: FieldSchema, value: Any, path: str) -> Any:
    """Return the value with its default wherever nothing is set."""
    value = field.default if value is None else value
    if field.kind == "group":
        return {
            key: _with_defaults(sub, (value or {}).get(key), child_path(path, key))
            for key, sub in field.children
        }
    if field.kind == "rows":
        rows = [{"name": name, **row} for name, row in (value or {}).items()] if field.keyed else value or []
        return [
            _with_defaults(row_schema(field, path, row.get("test", "")), row, f"{path}[]") for row in rows
        ]
    return value


def read_form(form: FormData) -> Draft:
    draft: Draft = _read(study_schema(), form, "")
    return draft


def _read(field: FieldSchema, form: FormData, path: str) -> Any:
    sent = form.get(path, [])
    if field.kind == "group":
        return {key: _read(child, form, child_path(path, key)) for key, child in field.children}
    if field.kind == "rows":  # Each row sends one marker, which for a test is its name.
        return [_read(row_schema(field, path, test), form, f"{path}[{n}]") for n, test in enumerate(sent, 1)]
    if field.kind == "flag":
        return bool(sent)
    if field.kind == "ticks":
        options = {str(option): option for option in field.options}
        return [options.get(value, value) for value in sent]
    return _parse_value(field, sent[0].replace("\r\n", "\n")) if sent else field.default


def _parse_value(field: FieldSchema, text: str) -> Any:
    """Parse a field's text.

    What cannot be read stays as it was typed, for the study file's checks to name.
    """
    if field.kind == "text":
        return text
    if field.kind == "lines":
        return [line.strip() for line in text.split("\n") if line.strip()]
    if field.kind == "choice":
        return next((option for option in field.options if str(option) == text), text or None)
    with suppress(ValueError, RecursionError):
        if field.kind == "strings":
            return tomllib.loads(text)
        if field.kind == "json":
            return json.loads(text)
        if math.isfinite(number := float(text)):
            return int(number) if number.is_integer() else number
    return text.strip() or (None if field.default is None else "")  # A cleared field is not its default.


def to_toml(draft: Draft) -> str:
    return tomlkit.dumps(_without_defaults(study_schema(), draft, ""))


def _without_defaults(field: FieldSchema, value: Any, path: str) -> Any:
    """Return the value without whatever is at its default."""
    if field.kind == "group":
        kept = {}
        for key, child in field.children:
            given = (value or {}).get(key)
            if given is None:
                continue
            brief = _without_defaults(child, given, child_path(path, key))
            if brief != _without_defaults(child, child.default, child_path(path, key)):
                kept[key] = brief
        return kept
    if field.kind != "rows":
        return value
    rows = [
        _without_defaults(row_schema(field, path, row.get("test", "")), row, f"{path}[]")
        for row in value or []
    ]
    if not field.keyed:
        return rows
    named = {row.pop("name", ""): row for row in rows}
    if len(named) < len(rows):
        raise UserError(f"{path}: two have the same name")
    return named


def _lists(field: FieldSchema, value: Any, path: str) -> Iterator[tuple[str, FieldSchema, list[Draft]]]:
    """Yield every list of rows in the draft, with its path."""
    if field.kind == "rows":
        yield path, field, value
        for n, row in enumerate(value, 1):
            yield from _lists(row_schema(field, path, row.get("test", "")), row, f"{path}[{n}]")
    elif field.kind == "group":
        for key, child in field.children:
            yield from _lists(child, value[key], child_path(path, key))


class Rearranged(NamedTuple):
    path: str  # of what to show
    notes: Sequence[str] = ()  # on what else changed with it


def rearrange(draft: Draft, action: str, test: str = "") -> Rearranged:
    """Add, remove or move a row: `action` is "add PATH", or "remove", "up" or "down" with "PATH[N]"."""
    verb, _, target = action.partition(" ")
    for path, field, rows in _lists(study_schema(), draft, ""):
        places = {f"{path}[{at + 1}]": at for at in range(len(rows))}
        if verb == "add" and target == path:
            start = {"test": find_test(test).name} if path == "tests" else {}
            rows.append(_with_defaults(row_schema(field, path, test), start, f"{path}[]"))
            return Rearranged(f"{path}[{len(rows)}]")
        if target in places:
            row = rows.pop(places[target])
            if verb != "remove":
                rows.insert(max(places[target] + (-1 if verb == "up" else 1), 0), row)
            elif path == "later_waves":
                return Rearranged(path, _close_gap(draft, places[target] + 2))
            return Rearranged(path)
    return Rearranged("")


def _close_gap(draft: Draft, removed: int) -> list[str]:
    """Take a removed wave's own tests out with it, and keep the later waves' tests with their waves."""
    gone = [entry for entry in draft["tests"] if entry["waves"] == [removed]]
    draft["tests"] = [entry for entry in draft["tests"] if entry not in gone]
    for entry in draft["tests"]:
        entry["waves"] = [n - (n > removed) for n in entry["waves"] if isinstance(n, int) and n != removed]
    notes = [f"{find_test(entry['test']).title} goes with wave {removed}, its only wave." for entry in gone]
    if removed <= len(draft["later_waves"]) + 1:
        notes.append(
            f"Wave {removed + 1} becomes wave {removed}, with its own tests and codes but that wave's link."
        )
    return notes


def differences(before: Any, after: Any, path: str = "") -> list[str]:
    """Return the paths of the settings that differ."""
    if isinstance(before, dict) and isinstance(after, dict):
        return [
            found
            for key in after
            for found in differences(before.get(key), after[key], child_path(path, key))
        ]
    return [] if before == after else [path]


def merged(base: Any, mine: Any, theirs: Any) -> Any:
    """Merge both people's changes to `base`. Mine wins where both changed the same thing."""
    if all(isinstance(each, dict) for each in (base, mine, theirs)):
        return {key: merged(base.get(key), mine[key], theirs.get(key)) for key in mine}
    return theirs if mine == base else mine
