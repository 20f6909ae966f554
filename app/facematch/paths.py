"""The folder that holds the shipped templates, scripts, migrations and stimuli."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_INSTALLED = _PACKAGE / "_data"

SHIPPED = _INSTALLED if _INSTALLED.exists() else _PACKAGE.parent.parent
