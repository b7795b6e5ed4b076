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
"""The type of an oracle's setting that names a file.

The value is the path or URL as the suite gives it. pixelfence fetches the file, stores it and locks it with the case,
so the oracle never opens it: it reads `given.files[name]` or `given.picture(name)`. A file that cannot be read makes
the case an ERROR. Write `OracleFile | None = None` for an optional one, and give each file a setting of its own.

Example:
    >>> class SameAsApproved(Oracle):
    ...     approved: OracleFile
    ...
    ...     def judge(self, given):
    ...         same = given.picture("approved").pixel_sha256 == given.candidate.pixel_sha256
    ...         return OracleVerdict(outcome="pass" if same else "fail", message="compared with the approved picture")
"""


class OracleTarget(NamedTuple):
    id: str
    box: Box


class OracleInput:
    """What an oracle is given: one candidate, with its source. Make one yourself to test an oracle.

    Args:
        source: The picture before the edit: a path, bytes, a Pillow image, an array, or a function that returns one.
        candidate: The picture to judge, in the same forms. Each is decoded when it is first asked for, and is then an
            upright picture with `pixels`, `size`, `rgb8()` and `alpha8()`. Do not write to them.
        candidate_sha256: The hash of the candidate's file.
        mask: The case's mask, with `requested` (booleans) and `levels` (0 to 255), or None.
        files: The bytes of each `OracleFile` setting, by the setting's name.
        targets: The id and the box of each target on this frame.
        delivered: If the contract aligned or resized the pair, a function that returns it as it was before.

    Raises:
        VerificationError: When `source`, `candidate` or `picture()` is read and that image cannot be decoded.

    Example:
        >>> import numpy as np
        >>> black = np.zeros((48, 64, 3), np.uint8)
        >>> OracleInput(source=black, candidate=black + 9).candidate.size
        (64, 48)
    """

    def __init__(
        self,
        *,
        source: LazyImage,
        candidate: LazyImage,
        candidate_sha256: str = "",
        mask: Mask | None = None,
        files: Mapping[str, bytes] | None = None,
        targets: Iterable[tuple[str, Box]] = (),
        delivered: Callable[[], tuple[Picture, Picture]] | None = None,
    ) -> None:
        self._source = source
        self._candidate = candidate
        self._delivered = delivered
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

    def as_delivered(self) -> OracleInput:
        """The same input before any aligning or resizing, for an oracle that judges size or framing."""
        if self._delivered is None:
            return self
        source, candidate = self._delivered()
        return OracleInput(
            source=source,
            candidate=candidate,
            candidate_sha256=self.candidate_sha256,
            mask=self.mask,
            files=self.files,
            targets=self.targets,
        )

    def picture(self, setting: str) -> Picture:
        """The image that a file setting names."""
        return _picture(self.files[setting], setting)


class LabelledBox(Record):
    """A place to look at, in the candidate's pixels."""

    label: str
    bbox: Box


class OracleContent(Record):
    """Something that an oracle read in a picture, such as a name or an account number.

    It is as sensitive as the picture: it is kept only where pixels are, a purge removes it, and Prefect never sees it.

    Args:
        label: What was read, in words that give nothing away.
        text: What it says.
        bbox: Where it is, as left, top, right and bottom in the candidate's pixels.

    Example:
        >>> OracleContent(label="account number", text="4417 0932").bbox is None
        True
    """

    label: str
    text: str
    bbox: Box | None = None


class OracleVerdict(Record):
    """What `Oracle.judge` returns.

    Args:
        outcome: `pass`, `fail` or `unsure`. The oracle's gate decides what a failure does; `unsure` is always REVIEW.
        message: Why, in one line. It reaches logs, summaries and Prefect, so it must not quote the picture.
        measures: Measurements beside their limits, each with `rule`, `value`, `limit`, `held` and `gate`.
        boxes: Places to look at, each with a `label` and a `bbox` in the candidate's pixels.
        evidence: Figures that no limit applies to.
        notes: Things worth knowing that do not change the outcome. Each becomes a finding under the gate `report`.
        content: Whatever was read in a picture, as `OracleContent`. If another field repeats one of these texts,
            it is cut out there.

    Raises:
        pydantic.ValidationError: For an unknown key or outcome. In a run, that is an `ORACLE_ERROR`.

    Example:
        >>> read = OracleContent(label="price", text="79.99")
        >>> OracleVerdict(outcome="fail", message="the price is wrong", content=[read]).outcome
        'fail'
    """

    model_config = ConfigDict(extra="forbid")  # users' oracles write these

    outcome: Literal["pass", "fail", "unsure"]
    message: str
    measures: tuple[Measure, ...] = ()
    boxes: tuple[LabelledBox, ...] = ()
    evidence: dict[str, JsonValue] = Field(default_factory=dict)
    notes: tuple[str, ...] = ()
    content: tuple[OracleContent, ...] = ()


class Oracle(Settings):
    """A judge of whether the job was done. Subclass it: its fields are its settings, and `judge` is its work.

    Attributes:
        claim: A class variable that says what a pass is evidence of, such as `task` or `integrity`.
        needs_pixels: A class variable. Set it to False if `judge` never looks at a picture; otherwise the oracle runs
            at every boundary, and on each target frame of a video.

    Raises:
        pydantic.ValidationError: For a setting that is unknown or of the wrong type. A suite reports it with its line.

    Example:
        >>> class WideEnough(Oracle):
        ...     min_width: int = 1024
        ...
        ...     def judge(self, given):
        ...         width = given.candidate.width
        ...         return OracleVerdict(outcome="pass" if width >= self.min_width else "fail", message=f"{width} px")
        >>> import numpy as np
        >>> small = np.zeros((48, 64, 3), np.uint8)
        >>> WideEnough(min_width=100).judge(OracleInput(source=small, candidate=small)).outcome
        'fail'
    """

    claim: ClassVar[str] = "task"
    needs_pixels: ClassVar[bool] = True

    @abstractmethod
    def judge(self, given: OracleInput) -> OracleVerdict:
        """Judge one candidate. It must give one verdict for one input, and may be called from several threads.

        Args:
            given: The source, the candidate, the mask and the files.

        Returns:
            The verdict. Raise if there can be none: the result is then an `ORACLE_ERROR`, under any gate.
        """


def _picture(image: LazyImage, role: str) -> Picture:
    from ..media import load_picture

    return load_picture(image() if callable(image) else image, role)
