"""Where the embedded model's files are, and what they hash to."""

from __future__ import annotations

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..inputs.files import file_sha256
from ..inputs.hub_model import HubModel
from ..outcomes import Code, VerificationError, missing_extra

VARIABLE = "PIXELFENCE_JUDGE_MODEL"
SMOLVLM = HubModel(  # under the Apache 2.0 licence
    name="judge",
    repository="HuggingFaceTB/SmolVLM-500M-Instruct",
    revision="753c1752602b5e739af7a7fa6947a635051897a3",
    files={
        "model.safetensors": "d05b567eeaf534e83d375551f068ed57b5f52d37c657197f644af5ef9db091a2",
        "config.json": "daacbbca6af3c34e50466c72aed2df4553a08084f6a0551d4ae420a241cb66c6",
        "tokenizer.json": "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a",
    },
    max_bytes=2**30,
    subfolder="judge",
)


def model_folder(named: str | None = None) -> Path:
    """The one named, or else the one in the environment, or else the downloaded one."""
    if not (chosen := named or os.environ.get(VARIABLE)):
        return SMOLVLM.downloaded().parent
    folder = Path(chosen).expanduser()
    if absent := [name for name in SMOLVLM.files if not os.path.isfile(folder / name)]:  # noqa: PTH113 - never raises
        raise VerificationError(
            Code.MISSING_MODEL,
            f"The judge's model {chosen} is no folder that holds {', '.join(absent)}. Name a copy of "
            f"{SMOLVLM.repository}, or name none and run `pixelfence models download judge`.",
        )
    return folder


def weights_path() -> Path:
    return model_folder() / "model.safetensors"


def require_runtime() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "rapidocr", "tokenizers"))):
        error = missing_extra("judge", "Judging an instruction")
        raise VerificationError(error.code, f"{error.message} && pixelfence models download judge")


@cache
def hashes_of(folder: Path) -> tuple[str, ...]:
    try:
        return tuple(file_sha256(folder / name) for name in SMOLVLM.files)
    except OSError as error:
        raise VerificationError(
            Code.MISSING_MODEL, f"{error.filename} cannot be read: {error.strerror}. Check its permissions."
        ) from None
