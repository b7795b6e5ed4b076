"""Where the face model is. Nothing here downloads it: `pixelfence models download` does."""

from __future__ import annotations

import os
from pathlib import Path

from ...inputs.files import read_file
from ...outcomes import Code, VerificationError

VARIABLE = "PIXELFENCE_FACE_MODEL"
# YuNet as OpenCV publishes it, under the MIT licence.
FILE_NAME = "face_detection_yunet_2023mar.onnx"
URL = f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{FILE_NAME}"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
MAX_BYTES = 64 * 2**20  # YuNet takes a quarter of a megabyte


def downloaded_path() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pixelfence"
    return Path(os.environ.get("PIXELFENCE_HOME") or cache) / "models" / FILE_NAME


def model_path(named: str | None = None) -> Path:
    """The one named, or else the one in the environment, or else the downloaded one."""
    chosen = named or os.environ.get(VARIABLE)
    path = Path(chosen).expanduser() if chosen else downloaded_path()
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        problem = f"The face model {chosen} is no file" if chosen else "Finding faces needs a model, and there is none"
        raise VerificationError(
            Code.MISSING_MODEL,
            f"{problem}. Run `pixelfence models download`, or name a YuNet file with --face-model or {VARIABLE}.",
        )
    return path


def read_model(named: str | None = None) -> bytes:
    return read_file(model_path(named), limit=MAX_BYTES)
