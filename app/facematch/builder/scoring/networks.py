"""Run one scorer's network on one face."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facematch.builder.pair_scores import Floats, Points
from facematch.builder.scoring.faces import Face, aligned, eyes_and_nose, fit_similarity
from facematch.builder.scoring.scorers import Description, Scorer, unusable_model
from facematch.errors import UserError

# At 112 pixels, as in InsightFace and OpenCV: the eyes, the tip of the nose and the corners of the mouth.
ARCFACE = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]
)
_ARCFACE_NOSE_BASE = np.array([*ARCFACE[:2], 56 + 78j])  # for dlib's landmarks, which lack the mouth
_YUNET_SIDE, _YUNET_STRIDES = 640, (8, 16, 32)
_YUNET_EYES = np.array([285 + 300j, 355 + 300j])
_MAX_EYE_ERROR = 0.25  # between the two detectors, in eye distances


def embed(scorer: Scorer, face: Face) -> Floats:
    """Return the face's embedding, scaled to length 1."""
    vector = _output(scorer, face)
    length = float(np.linalg.norm(vector))
    if not 0 < length < np.inf:
        raise UserError(f"The scorer {scorer.name} is broken: its output is all zeros, or is not numbers")
    return vector / length


def check_networks(scorers: Sequence[Scorer]) -> None:
    """Run each ONNX model on a blank picture, so that one that cannot run is found before any work."""
    picture = BytesIO()
    Image.new("L", (100, 100)).save(picture, "JPEG")
    blank = Face(picture.getvalue(), np.array([70, 60, 30, 40, 50 + 20j]) + 40j)
    for scorer in scorers:
        if scorer.description:
            _output(scorer, blank)
    _session.cache_clear()  # the workers load their own


def _output(scorer: Scorer, face: Face) -> Floats:
    try:
        return np.asarray(run_network(scorer, network_input(scorer, face)), np.float32).ravel()
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        cause = " ".join(str(error).split()).rstrip(".")
        raise unusable_model(f"The scorer {scorer.name} cannot be run: {cause}. Check its files.") from None


def network_input(scorer: Scorer, face: Face) -> NDArray[Any]:
    """Return the face, aligned and scaled as the scorer's network takes it."""
    image, described = face.image, scorer.description
    if described is None:
        import dlib

        points = [dlib.point(round(point.real), round(point.imag)) for point in face.landmarks]
        shape = dlib.full_object_detection(dlib.rectangle(0, 0, *image.size), points)
        return np.asarray(dlib.get_face_chip(np.asarray(image.convert("RGB")), shape))
    chip = aligned(image, *_alignment(described, scorer.detector, face), (described.size, described.size))
    planes = _planes(chip, described.channels)
    planes -= np.array(described.mean, np.float32).reshape(-1, 1, 1)
    planes /= np.array(described.std, np.float32).reshape(-1, 1, 1)
    return np.ascontiguousarray(planes if described.layout == "NCHW" else planes.transpose(1, 2, 0))[None]


def _planes(image: Image.Image, channels: str) -> NDArray[Any]:
    colour = image.convert("RGB")
    return np.array([colour.getchannel(name) for name in channels], np.float32)


def _alignment(described: Description, detector: Path | None, face: Face) -> tuple[Points, Points]:
    """Return the face's landmarks, and where they belong in the network's input."""
    if isinstance(described.landmarks, tuple):
        return eyes_and_nose(face.landmarks), np.array(described.landmarks) @ [1, 1j]
    if detector and (five := _yunet_landmarks(detector, face)) is not None:
        return five, ARCFACE * described.size / 112
    return eyes_and_nose(face.landmarks), _ARCFACE_NOSE_BASE * described.size / 112


def _yunet_landmarks(detector: Path, face: Face) -> Points | None:
    """Return YuNet's five landmarks, read as OpenCV's FaceDetectorYN does; None if it misses this face."""
    eyes, session = eyes_and_nose(face.landmarks)[:2], _session(detector)
    canvas = aligned(face.image, eyes, _YUNET_EYES, (_YUNET_SIDE, _YUNET_SIDE))
    names = [f"{output}_{stride}" for stride in _YUNET_STRIDES for output in ("cls", "obj", "kps")]
    outputs = session.run(names, {session.get_inputs()[0].name: _planes(canvas, "BGR")[None]})
    found = []
    for at, stride in enumerate(_YUNET_STRIDES):
        is_face, is_object, offsets = outputs[3 * at : 3 * at + 3]
        scores = (is_face.clip(0, 1) * is_object.clip(0, 1)).ravel()
        row, column = divmod(cell := int(scores.argmax()), _YUNET_SIDE // stride)
        points = offsets.reshape(-1, 5, 2)[cell] @ [1, 1j] + complex(column, row)
        found.append((scores[cell], stride * points))
    zoom, shift = fit_similarity(_YUNET_EYES, eyes)
    five = np.asarray(zoom * max(found, key=lambda each: each[0])[1] + shift)
    return five if abs(five[:2] - eyes).max() <= _MAX_EYE_ERROR * abs(eyes[1] - eyes[0]) else None


def run_network(scorer: Scorer, pixels: NDArray[Any]) -> Any:
    if scorer.description is None:
        return _dlib_network(scorer.weights).compute_face_descriptor(pixels)
    session = _session(scorer.weights)
    output = scorer.description.output or session.get_outputs()[0].name
    return session.run([output], {session.get_inputs()[0].name: pixels})[0]


@cache
def _dlib_network(weights: Path) -> Any:
    import dlib

    return dlib.face_recognition_model_v1(str(weights))


@cache
def _session(weights: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has a process of its own
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
