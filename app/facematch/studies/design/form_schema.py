"""The Design form's schema: what can be set and how it is typed in, from the settings' own schemas."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from facematch.catalogue import all_tests
from facematch.studies.study_file import MOST_WAVES, StudyFile
from facematch.studies.text import default_text

Kind = Literal["text", "number", "flag", "choice", "ticks", "lines", "group", "rows", "json", "strings"]
JsonSchema = dict[str, Any]
_OWN_STRINGS = 'Strings to replace in this test alone, one a line, as in: practice = "Try it out"'


@dataclass(frozen=True)
class FieldSchema:
    kind: Kind
    hint: str = ""
    default: Any = None
    options: tuple[Any, ...] = ()
    children: "tuple[tuple[str, FieldSchema], ...]" = ()  # of a group, or of each row
    keyed: bool = False  # rows that the file stores under their names

    def changed(self, key: str, **changes: Any) -> "FieldSchema":
        children = tuple((k, replace(child, **changes) if k == key else child) for k, child in self.children)
        return replace(self, children=children)


def _field_schema(json_schema: JsonSchema, known: JsonSchema) -> FieldSchema:
    # Where a setting may be None, what else it may be.
    given = [option for option in json_schema.get("anyOf", []) if option.get("type") != "null"]
    json_schema = _resolved({**given[0], **json_schema} if len(given) == 1 else json_schema, known)
    field = FieldSchema("json", json_schema.get("description", ""), json_schema.get("default"))
    kind = json_schema.get("type", "")
    if "enum" in json_schema or (kind == "boolean" and given):
        options = tuple(json_schema.get("enum", (True, False)))
        return replace(field, kind="choice", options=(None, *options) if given else options)
    if kind == "array" and "items" in json_schema:
        item = _field_schema(json_schema["items"], known)
        lists: dict[Kind, Kind] = {"group": "rows", "choice": "ticks", "text": "lines"}
        return replace(field, kind=lists.get(item.kind, "json"), options=item.options, children=item.children)
    if kind == "object":
        return _table(field, json_schema, known)
    plain: dict[str, Kind] = {"string": "text", "integer": "number", "number": "number", "boolean": "flag"}
    return replace(field, kind=plain.get(kind, "json"))


def _resolved(json_schema: JsonSchema, known: JsonSchema) -> JsonSchema:
    return {**known.get(json_schema.get("$ref", "").rpartition("/")[2], {}), "description": "", **json_schema}


def _table(field: FieldSchema, json_schema: JsonSchema, known: JsonSchema) -> FieldSchema:
    if "properties" in json_schema:
        children = tuple(
            (key, _field_schema(child, known)) for key, child in json_schema["properties"].items()
        )
        return replace(field, kind="group", children=children)
    if not isinstance(json_schema.get("additionalProperties"), dict):
        return field
    value = _field_schema(json_schema["additionalProperties"], known)
    if value.kind == "group":
        name = FieldSchema("text", "Lower-case letters, digits, - or _.")
        return replace(field, kind="rows", keyed=True, children=(("name", name), *value.children))
    if keys := _resolved(json_schema.get("propertyNames", {}), known).get("enum"):
        value = replace(value, default="" if value.kind == "text" else None)
        return replace(field, kind="group", children=tuple((key, value) for key in keys))
    return field


@cache
def _model_schema(model: type[BaseModel]) -> FieldSchema:
    json_schema = model.model_json_schema()
    return _field_schema(json_schema, json_schema.get("$defs", {}))


@cache
def study_schema() -> FieldSchema:
    strings = tuple((key, FieldSchema("text", default=text)) for key, text in default_text().items())
    hint = "Words in {braces} are filled in. Paragraphs take Markdown."
    return _model_schema(StudyFile).changed("text", kind="group", children=strings, hint=hint)


def row_schema(rows: FieldSchema, path: str, test: str) -> FieldSchema:
    """Return the schema of one row.

    A test's row has that test's settings, whose defaults are the published ones.
    """
    row = FieldSchema("group", children=rows.children)
    if path != "tests" or test not in all_tests():
        return row
    settings = _model_schema(all_tests()[test].task.settings_model)
    for key, value in all_tests()[test].published.items():
        settings = settings.changed(key, default=value)
    row = row.changed("settings", kind="group", children=settings.children, hint="")
    row = row.changed("text", kind="strings", hint=_OWN_STRINGS)
    return row.changed("waves", kind="ticks", options=tuple(range(1, MOST_WAVES + 1)))


def child_path(path: str, key: str) -> str:
    """Return a child's path, spelt as in the study file's error messages: tests[2].settings.rests."""
    return f"{path}.{key}".lstrip(".")
