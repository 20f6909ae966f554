"""A form as the manifest and pictures that an import reads."""

from io import BytesIO

from PIL import Image

from facematch.builder.built import Built, as_text
from facematch.builder.forms.assembly import Form
from facematch.builder.photos import Photo
from facematch.materials.sources import ImageSource
from facematch.tasks.items import Binning

_COLUMNS = ("item", "kind", "left", "right", "same", "bin", "similarity", "binning")


def form_set(form: Form, pictures: ImageSource, method: Binning, *, own_names: bool) -> Built:
    built, names = Built(_COLUMNS), dict[Photo, str]()
    for number, trial in enumerate([*form.tests, *form.checks], 1):
        for photo in (trial.left, trial.right):
            if photo not in names:
                data = pictures.read(photo.file)
                name = photo.file if own_names else f"images/{len(names) + 1:03}.{_suffix(data)}"
                built.pictures[name], built.origins[name] = data, photo.file
                names[photo] = as_text(name)
        built.rows.append(
            {
                "item": f"p{number:03}",
                "kind": "test" if trial.bin else "check",
                "left": names[trial.left],
                "right": names[trial.right],
                "same": str(trial.same).lower(),
                "bin": str(trial.bin or ""),
                "similarity": "" if trial.similarity is None else f"{trial.similarity:.4f}",
                "binning": method,
            }
        )
    return built


def _suffix(data: bytes) -> str:
    return str(Image.open(BytesIO(data)).format).lower()
