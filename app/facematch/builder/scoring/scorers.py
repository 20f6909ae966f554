"""Find a scorer by its name or path: the description of its input, and its weights."""

import hashlib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from facematch.errors import ProblemsError, UserError
from facematch.paths import SHIPPED

DEFAULT_SCORERS = ("dlib", "sface", "auraface")
_SHIPPED = SHIPPED / "stimuli" / "scorers"
_Point = tuple[float, float]
_Spread = Annotated[float, Field(gt=0)]
_MODULES = ("dlib", "face_recognition_models", "onnxruntime", "huggingface_hub")


class Description(BaseModel):
    """What an ONNX model takes in. docs/building.md explains each key."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    file: str
    hub: str | None = None
    revision: str | None = None
    licence: str = "not stated"
    size: int = Field(ge=16, le=1024)
    landmarks: tuple[_Point, _Point, _Point] | None = None
    layout: Literal["NCHW", "NHWC"] = "NCHW"
    channels: Literal["RGB", "BGR"] = "RGB"
    mean: float | tuple[float, float, float]
    std: _Spread | tuple[_Spread, _Spread, _Spread]
    output: str | None = None


@dataclass(frozen=True)
class Scorer:
    name: str
    weights: Path
    sha256: str
    description: Description | None  # None for dlib's ResNet

    def provenance(self) -> dict[str, object]:
        described = self.description.model_dump(mode="json", exclude_none=True) if self.description else {}
        return {
            "name": self.name,
            "licence": "CC0-1.0",
            **described,
            "file": self.weights.name,
            "sha256": self.sha256,
        }


def find_scorers(wanted: Sequence[str]) -> list[Scorer]:
    """Find each scorer by its name, .toml description or .onnx model. None at all means the defaults."""
    scorers = [_find(text) for text in wanted or DEFAULT_SCORERS]
    for place, scorer in enumerate(scorers):
        for other in scorers[:place]:
            if scorer.name == other.name:
                raise UserError(f"Two scorers are named {scorer.name}; drop one, or rename its description")
    return scorers


def _find(text: str) -> Scorer:
    if text.casefold() == "dlib":
        return _scorer("dlib", dlib_weights("dlib_face_recognition_resnet_model_v1.dat"), None)
    path = Path(text).expanduser()
    if path.suffix.lower() == ".onnx":
        return _from_model(path)
    shipped = {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}
    if path.suffix.lower() != ".toml":
        if text.casefold() not in shipped:
            names = ", ".join(name for name, file in shipped.items() if _read(file).hub)
            raise UserError(f"No scorer is named {text}. Give dlib, {names}, or a .toml or .onnx file.")
        path = shipped[text.casefold()]
    description = _read(path)
    if path.parent == _SHIPPED and not description.hub:
        raise UserError(f"{path.stem} is on no model hub; give the path of your copy of {description.file}")
    weights = _download(description.hub, description) if description.hub else path.parent / description.file
    return _scorer(path.stem, weights, description)


def _from_model(weights: Path) -> Scorer:
    if (beside := weights.with_suffix(".toml")).is_file():
        return _scorer(weights.stem, weights, _read(beside))
    for file in _SHIPPED.glob("*.toml"):
        if (description := _read(file)).file == weights.name:
            return _scorer(file.stem, weights, description.model_copy(update={"hub": None}))
    raise UserError(f"{weights} needs a description of its input in {beside.name}; see docs/building.md")


def _read(path: Path) -> Description:
    try:
        return Description.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise UserError(f"{path} cannot be opened: {error.strerror}") from None
    except ValidationError as error:
        problems = [f"{problem['loc'][0]}: {problem['msg']}" for problem in error.errors()]
        raise ProblemsError(f"{path.name} does not describe a scorer:", problems) from None
    except ValueError as error:
        raise UserError(f"{path.name} is not valid TOML: {error}") from None


def _download(hub: str, description: Description) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(hub, description.file, revision=description.revision))
    except Exception as error:  # the client's errors, and its HTTP library's, share no base class
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{description.file} could not be fetched from {hub} on Hugging Face ({cause}). "
            "Download it another way and give its path as the scorer, or choose other scorers."
        ) from None


def _scorer(name: str, weights: Path, description: Description | None) -> Scorer:
    try:
        with weights.open("rb") as file:
            return Scorer(name, weights, hashlib.file_digest(file, "sha256").hexdigest(), description)
    except OSError as error:
        raise UserError(f"The model {weights} cannot be opened: {error.strerror}") from None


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
