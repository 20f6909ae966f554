"""The packages of the builder extra, which a plain install lacks."""

from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from facematch.errors import UserError

_MODULES = ("dlib", "face_recognition_models", "onnxruntime", "huggingface_hub")


def require_extra() -> None:
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        raise UserError(
            f"Scoring photos needs the builder extra ({', '.join(missing)} not found). "
            "In facematch's folder, run: pip install '.[builder]'"
        )


def dlib_weights(file: str) -> Path:
    # Importing the package would need pkg_resources, which setuptools has dropped.
    package = distribution("face_recognition_models")
    return Path(str(package.locate_file(f"face_recognition_models/models/{file}")))
