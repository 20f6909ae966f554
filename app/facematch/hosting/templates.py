"""Fill in the configuration files in templates/hosting."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from facematch.paths import SHIPPED

_FILES = Environment(
    loader=FileSystemLoader(SHIPPED / "templates" / "hosting"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(name: str, **values: object) -> str:
    return _FILES.get_template(name).render(values)
