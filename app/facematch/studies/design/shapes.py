"""What can be set and how it is typed in, worked out from the settings' own schemas."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from facematch.studies.study_file import MOST_WAVES, StudyFile
from facematch.studies.text import default_text
from facematch.tasks.catalogue import TESTS

Kind = Literal["text", "number", "flag", "choice", "ticks", "lines", "group", "rows", "json"]
Schema = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    kind: Kind
    hint: str = ""
    default: Any = None
    options: tuple[Any, ...] = ()
    children: "tuple[tuple[str, Shape], ...]" = ()  # of a group, or of each row
    keyed: bool = False  # rows that the file stores under their names

    def changed(self, key: str, **changes: Any) -> "Shape":
        children = tuple((k, replace(child, **changes) if k == key else child) for k, child in self.children)
        return replace(self, children=children)


def _shape(schema: Schema, known: Schema) -> Shape:
    # Where a setting may be None, what else it may be.
    given = [option for option in schema.get("anyOf", []) if option.get("type") != "null"]
    schema = _resolved({**given[0], **schema} if len(given) == 1 else schema, known)
    shape = Shape("json", schema.get("description", ""), schema.get("default"))
    kind = schema.get("type", "")
    if "enum" in schema or (kind == "boolean" and given):
        options = tuple(schema.get("enum", (True, False)))
        return replace(shape, kind="choice", options=(None, *options) if given else options)
    if kind == "array" and "items" in schema:
        item = _shape(schema["items"], known)
        lists: dict[Kind, Kind] = {"group": "rows", "choice": "ticks", "text": "lines"}
        return replace(shape, kind=lists.get(item.kind, "json"), options=item.options, children=item.children)
    if kind == "object":
        return _table(shape, schema, known)
    plain: dict[str, Kind] = {"string": "text", "integer": "number", "number": "number", "boolean": "flag"}
    return replace(shape, kind=plain.get(kind, "json"))


def _resolved(schema: Schema, known: Schema) -> Schema:
    return {**known.get(schema.get("$ref", "").rpartition("/")[2], {}), "description": "", **schema}


def _table(shape: Shape, schema: Schema, known: Schema) -> Shape:
    if "properties" in schema:
        children = tuple((key, _shape(child, known)) for key, child in schema["properties"].items())
        return replace(shape, kind="group", children=children)
    if not isinstance(schema.get("additionalProperties"), dict):
        return shape
    value = _shape(schema["additionalProperties"], known)
    if value.kind == "group":
        name = Shape("text", "Lower-case letters, digits, - or _.")
        return replace(shape, kind="rows", keyed=True, children=(("name", name), *value.children))
    if keys := _resolved(schema.get("propertyNames", {}), known).get("enum"):
        value = replace(value, default="" if value.kind == "text" else None)
        return replace(shape, kind="group", children=tuple((key, value) for key in keys))
    return shape


@cache
def _model_shape(model: type[BaseModel]) -> Shape:
    schema = model.model_json_schema()
    return _shape(schema, schema.get("$defs", {}))


@cache
def study_shape() -> Shape:
    strings = tuple((key, Shape("text", default=text)) for key, text in default_text().items())
    hint = "Words in {braces} are filled in. Paragraphs take Markdown."
    return _model_shape(StudyFile).changed("text", kind="group", children=strings, hint=hint)


def row_shape(rows: Shape, path: str, test: str) -> Shape:
    """A test's row has that test's settings, whose defaults are the published ones."""
    row = Shape("group", children=rows.children)
    if path != "tests" or test not in TESTS:
        return row
    settings = _model_shape(TESTS[test].task.settings_model)
    for key, value in TESTS[test].published.items():
        settings = settings.changed(key, default=value)
    row = row.changed("settings", kind="group", children=settings.children, hint="")
    return row.changed("waves", kind="ticks", options=tuple(range(1, MOST_WAVES + 1)))


def below(path: str, key: str) -> str:
    """Paths are spelt as in the study file's error messages: tests[2].settings.rests."""
    return f"{path}.{key}".lstrip(".")
