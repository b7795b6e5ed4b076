"""What an oracle is, what it is given and what it returns."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NamedTuple, TypeAlias

from pydantic import ConfigDict, Field, JsonValue

from ..measures import Measure
from ..outcomes import Box, Record, Settings

if TYPE_CHECKING:
    from ..imaging.masks import Mask
    from ..media import ImageInput, Picture

LazyImage: TypeAlias = "ImageInput | Callable[[], ImageInput]"


class FileSetting:
    """Marks a setting as the path of a file."""


OracleFile = Annotated[str, Field(min_length=1), FileSetting]
"""The type of a setting that names a file. The oracle never opens it: it reads `given.files[setting name]`."""


class OracleTarget(NamedTuple):
    id: str
    box: Box


class OracleInput:
    """One artifact to judge. An image, or a function that returns one, is decoded when it is first asked for."""

    def __init__(
        self,
        *,
        source: LazyImage,
        candidate: LazyImage,
        candidate_sha256: str,
        mask: Mask | None = None,
        files: Mapping[str, bytes] | None = None,
        targets: Iterable[tuple[str, Box]] = (),
    ) -> None:
        self._source = source
        self._candidate = candidate
        self.candidate_sha256 = candidate_sha256
        self.mask = mask
        self.files = dict(files or {})
        self.targets = tuple(OracleTarget(*target) for target in targets)

    @cached_property
    def source(self) -> Picture:
        return _picture(self._source, "source")

    @cached_property
    def candidate(self) -> Picture:
        return _picture(self._candidate, "candidate")

    def picture(self, setting: str) -> Picture:
        """The image that a file setting names."""
        return _picture(self.files[setting], setting)


class LabelledBox(Record):
    """A place to look at, in the candidate's pixels."""

    label: str
    bbox: Box


class OracleVerdict(Record):
    model_config = ConfigDict(extra="forbid")  # users' oracles write these

    outcome: Literal["pass", "fail", "unsure"]
    message: str
    measures: tuple[Measure, ...] = ()
    boxes: tuple[LabelledBox, ...] = ()
    evidence: dict[str, JsonValue] = Field(default_factory=dict)  # figures that no limit applies to


class Oracle(Settings):
    """Subclass it: the fields are the oracle's settings, and `judge` is its work.

    `judge` gives one verdict for one input, may be called from several threads, and raises when it cannot run.
    """

    claim: ClassVar[str] = "task"  # what a pass is evidence of
    needs_pixels: ClassVar[bool] = True

    @abstractmethod
    def judge(self, given: OracleInput) -> OracleVerdict: ...


def _picture(image: LazyImage, role: str) -> Picture:
    from ..media import load_picture

    return load_picture(image() if callable(image) else image, role)
