"""Where the face model is. Nothing here downloads it: `pixelfence models download` does."""

from __future__ import annotations

import os
from pathlib import Path

from ...inputs.hub_model import HubModel
from ...outcomes import Code, VerificationError

VARIABLE = "PIXELFENCE_FACE_MODEL"
# As OpenCV publishes it, under the MIT licence.
YUNET = HubModel(
    name="faces",
    repository="opencv/face_detection_yunet",
    revision="3cc26e7f1014a5ee5d74a42acee58bafc9d0a310",
    files={"face_detection_yunet_2023mar.onnx": "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"},
    max_bytes=64 * 2**20,  # it takes a quarter of a megabyte
)


def model_path(named: str | None = None) -> Path:
    """The one named, or else the one in the environment, or else the downloaded one."""
    chosen = named or os.environ.get(VARIABLE)
    path = Path(chosen).expanduser() if chosen else YUNET.weights
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        problem = f"The face model {chosen} is no file" if chosen else "Finding faces needs a model, and there is none"
        raise VerificationError(
            Code.MISSING_MODEL,
            f"{problem}. Run `pixelfence models download`, or name a YuNet file in {VARIABLE}.",
        )
    return path
