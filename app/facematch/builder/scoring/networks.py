"""Run one scorer's network on one face."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facematch.builder.pair_scores import Floats
from facematch.builder.scoring.faces import Face, aligned, eyes_and_nose
from facematch.builder.scoring.scorers import Scorer
from facematch.errors import UserError

# ArcFace's eye centres at 112 pixels, with the base of the nose in place of its tip.
_ARCFACE = ((38.29, 51.70), (73.53, 51.50), (56.0, 78.0))


def embed(scorer: Scorer, face: Face) -> Floats:
    """Return the face's embedding, scaled to length 1."""
    pixels = network_input(scorer, face)
    try:
        vector = np.asarray(run_network(scorer, pixels), np.float32).ravel()
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise UserError(f"The scorer {scorer.name} cannot be run: {' '.join(str(error).split())}") from None
    length = float(np.linalg.norm(vector))
    if not 0 < length < np.inf:
        raise UserError(f"The scorer {scorer.name} is broken: its output is all zeros, or is not numbers")
    return vector / length


def network_input(scorer: Scorer, face: Face) -> NDArray[Any]:
    image, described = face.image, scorer.description
    if described is None:
        import dlib

        points = [dlib.point(round(point.real), round(point.imag)) for point in face.landmarks]
        shape = dlib.full_object_detection(dlib.rectangle(0, 0, *image.size), points)
        return np.asarray(dlib.get_face_chip(np.asarray(image.convert("RGB")), shape))
    template = np.array(described.landmarks or np.array(_ARCFACE) * described.size / 112) @ [1, 1j]
    chip = aligned(image, eyes_and_nose(face.landmarks), template, (described.size, described.size))
    colour = chip.convert("RGB")
    planes: NDArray[Any] = np.array([colour.getchannel(name) for name in described.channels], np.float32)
    planes -= np.array(described.mean, np.float32).reshape(-1, 1, 1)
    planes /= np.array(described.std, np.float32).reshape(-1, 1, 1)
    return np.ascontiguousarray(planes if described.layout == "NCHW" else planes.transpose(1, 2, 0))[None]


def run_network(scorer: Scorer, pixels: NDArray[Any]) -> Any:
    network = _network(scorer)
    if scorer.description is None:
        return network.compute_face_descriptor(pixels)
    output = scorer.description.output or network.get_outputs()[0].name
    return network.run([output], {network.get_inputs()[0].name: pixels})[0]


@cache
def _network(scorer: Scorer) -> Any:
    if scorer.description is None:
        import dlib

        return dlib.face_recognition_model_v1(str(scorer.weights))
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has a process of its own
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(scorer.weights), options, providers=["CPUExecutionProvider"])
