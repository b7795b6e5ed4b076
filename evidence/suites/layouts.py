"""Recognise cases in a folder, in the ways that people lay such files out."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...verifier.media.clips import is_named_as_video
from ...verifier.outcomes import Code, VerificationError
from .attempt_joining import natural_order

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".avif", ".tif", ".tiff", ".heic", ".heif", ".gif", ".bmp"}
_GAP = re.compile(r"(?<=.)[-_. ](?=.)")
_TARGET_SUFFIXES = {".csv", ".xml", ".json", ".txt"}
_FIXTURE_WORDS = {
    "source": ("source", "src", "original", "orig", "input", "in", "before", "reference", "ref", "image"),
    "mask": ("mask",),
    "targets": ("target", "annotation", "gt"),
}
# Only a first guess at the order of a pipeline; the suite asks the user to check it.
MODELS, SMALL_COPIES = ("raw", "model", "service", "editor"), ("preview", "thumb")
_EARLY = ("upload", *MODELS, "candidate", "edit", "inpaint", "composite", "blend", "post")
_LATE = ("export", "output", "result", "final", "deliver", "cdn", *SMALL_COPIES)
STAGE_WORDS = (*_EARLY, *_LATE)


@dataclass
class FoundCase:
    id: str
    fixture: dict[str, Path] = field(default_factory=dict)
    attempts: dict[str, dict[str, Path]] = field(default_factory=lambda: defaultdict(dict))
    editor: str | None = None
    instruction: str | None = None

    @property
    def files(self) -> list[Path]:
        return [*self.fixture.values(), *(path for found in self.attempts.values() for path in found.values())]

    @property
    def is_coverage(self) -> bool:
        return "targets" in self.fixture

    @property
    def is_video(self) -> bool:
        return is_named_as_video(self.fixture["source"].name)

    @property
    def is_maskless(self) -> bool:
        return not ("mask" in self.fixture or self.is_coverage)


@dataclass(frozen=True)
class Layout:
    cases: list[FoundCase]
    boundaries: list[str]
    unused: list[Path]


Filing = tuple[str, str, str]
"""A file's case, attempt and role."""


def written_from(base: Path, file: Path) -> str:
    return Path(os.path.relpath(file.parent.resolve() / file.name, base.resolve())).as_posix()


def find_cases(folder: Path) -> Layout:
    if not folder.is_dir():
        raise VerificationError(Code.MISSING_ARTIFACT, f"{folder} is not a folder. Name the one that holds your files.")
    files = [
        path
        for path in sorted(_paths_under(folder), key=lambda path: natural_order(str(path)))
        if (path.suffix.lower() in IMAGE_SUFFIXES | _TARGET_SUFFIXES or is_named_as_video(path.name))
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    files = _with_mask_folders(folder, files)
    ways = _folder_per_case, _role_in_name, _folder_per_role, _folder_per_editor
    readings = [_group(folder, files, read) for read in ways]
    cases = max(readings, key=lambda cases: sum(len(case.files) for case in cases))
    if not cases:
        raise VerificationError(
            Code.NO_CASES,
            f"{folder} holds no source with an output. Lay files out in one of these ways; masks are optional:\n"
            "cup/source.png, cup/mask.png, cup/output.png\n"
            "cup.png, cup_mask.png, cup_output.png\n"
            "sources/cup.png, masks/cup.png, outputs/cup.png",
        )
    attempts = [found for case in cases for found in case.attempts.values()]
    if len({role for found in attempts for role in found}) > 1 and all(len(found) == 1 for found in attempts):
        for found in attempts:  # one boundary under several names
            found["output"] = found.popitem()[1]
    used = {path for case in cases for path in case.files}
    unused = [path for path in files if path not in used and path.suffix.lower() not in _TARGET_SUFFIXES]
    return Layout(cases, sorted({role for found in attempts for role in found}, key=_pipeline_order), unused)


def _paths_under(folder: Path) -> list[Path]:
    """Links to folders elsewhere are followed. One that leads back here would list its cases twice."""
    paths, root = list(folder.rglob("*")), folder.resolve()
    links = {path: path.resolve() for path in paths if path.is_symlink() and path.is_dir()}
    away = (link for link, to in links.items() if not (to.is_relative_to(root) or root.is_relative_to(to)))
    return [*paths, *(path for link in away for path in link.rglob("*"))]


def _with_mask_folders(folder: Path, files: list[Path]) -> list[Path]:
    """A video's folder of numbered masks, such as cup/masks/ or masks/cup/, stands as one file."""
    videos = [path for path in files if is_named_as_video(path.name)]
    homes, names = {path.parent for path in videos}, {path.stem for path in videos}

    def whole(path: Path) -> Path:
        parent = path.parent
        beside = parent.parent in homes and _role_at_end(parent.name) == "mask"
        named = parent.name in names and _fixture_role(parent.parent.name) == "mask"
        is_frame = path.suffix.lower() in IMAGE_SUFFIXES and path.stem[-1].isdigit() and path.stem not in names
        return parent if is_frame and parent != folder and (beside or named) else path

    return list(dict.fromkeys(map(whole, files)))


def _group(folder: Path, files: list[Path], read: Callable[[Path, set[Path]], Filing]) -> list[FoundCase]:
    cases: dict[str, FoundCase] = {}
    stems = [path.relative_to(folder).with_suffix("") for path in files]
    marked = {stem for stem in stems if _GAP.search(stem.name) and _role_at_end(stem.name)}
    fixtures = {stem.parent for stem in stems if _fixture_role(stem.name) == "source"}
    fixtures |= {stem.with_name(re.sub(r"[-_. ][^-_. ]*$", "", stem.name) or stem.name) for stem in marked}
    if read is _role_in_name and not fixtures:  # cup.png beside cup_flux.png, with no mask to tell which is the source
        fixtures = set(stems) & {
            stem.with_name(stem.name[: gap.start()]) for stem in stems for gap in _GAP.finditer(stem.name)
        }
    for path, stem in zip(files, stems, strict=True):
        case_id, attempt, word = read(stem, fixtures)
        case_id = folder.resolve().name if case_id in {"", "."} else case_id
        case, role = cases.setdefault(case_id, FoundCase(case_id)), _fixture_role(word)
        if (role == "targets") != (path.suffix.lower() in _TARGET_SUFFIXES):
            continue
        if role and not attempt:
            case.fixture.setdefault(role, path)
        elif not role:
            case.attempts[attempt].setdefault(word, path)
    return [case for case in cases.values() if "source" in case.fixture and case.attempts]


def _folder_per_case(stem: Path, fixtures: set[Path]) -> Filing:
    """cup/source.png, cup/mask.png, and cup/export.png or, with retries, cup/1/export.png."""
    if stem.parent not in fixtures and stem.parent.parent in fixtures:
        return stem.parent.parent.as_posix(), stem.parent.name, stem.name
    return stem.parent.as_posix(), "", stem.name


def _role_in_name(stem: Path, fixtures: set[Path]) -> Filing:
    """cup.png or cup_source.png, cup_mask.png and cup_export.png."""
    if stem in fixtures:
        return stem.as_posix(), "", "source"
    for separator in reversed(list(_GAP.finditer(stem.name))):
        if (case := stem.with_name(stem.name[: separator.start()].rstrip(".") or "_")) in fixtures:
            return case.as_posix(), "", stem.name[separator.end() :]
    return stem.as_posix(), "", "source"


def _folder_per_role(stem: Path, fixtures: set[Path]) -> Filing:
    """sources/cup.png, masks/cup.png and exports/cup.png."""
    role = stem.parent.name
    name = re.sub(rf"[-_. ]{re.escape(role.removesuffix('s'))}$", "", stem.name)
    return (stem.parent.parent / name).as_posix(), "", role


def _folder_per_editor(stem: Path, fixtures: set[Path]) -> Filing:
    """sources/cup.png, and outputs/flux/cup.png beside outputs/qwen/cup.png."""
    return (stem.name, "", stem.parent.name) if len(stem.parts) in {2, 3} else (stem.as_posix(), "", "source")


def _fixture_role(word: str) -> str | None:
    return next((role for role, words in _FIXTURE_WORDS.items() if word.lower().removesuffix("s") in words), None)


def _role_at_end(name: str) -> str | None:
    return _fixture_role(re.split(r"[-_. ]", name)[-1])


def _pipeline_order(name: str) -> tuple[int, list[tuple[int, str]]]:
    words = (*_EARLY, "\0", *_LATE)
    known = next((index for index, word in enumerate(words) if name.lower().startswith(word)), len(_EARLY))
    return known, natural_order(name)
