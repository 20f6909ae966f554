import csv
from random import Random

import pytest
from PIL import Image

from facematch.catalogue import template_files
from facematch.demo import orl


@pytest.fixture(scope="session")
def orl_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orl")
    orl.write_photos(folder)
    return folder


@pytest.fixture(scope="session")
def draw():
    """Write a small picture that depends on the file's name alone."""

    def draw_picture(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (8, 8), Random(path.name).randbytes(64)).save(path)

    return draw_picture


@pytest.fixture(scope="session")
def template_pictures(tmp_path_factory, draw):
    folder = tmp_path_factory.mktemp("pictures")
    for template in template_files().values():
        for name in {cell for row in csv.reader(template.read_text().splitlines()) for cell in row}:
            if name.endswith(".jpg"):
                draw(folder / name)
    return folder
