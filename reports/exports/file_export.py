"""Copy the exact files of a run out of the store."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from ...evidence.records.cases import Case, File
from ...evidence.store.store import Store
from ..file_names import safe_name
from ..output_folder import OutputFolder


def export_files(store: Store, cases: Iterable[Case], folder: OutputFolder) -> int:
    """A folder for each case, and a SHA256SUMS that `sha256sum -c` reads and that names what the store lacks."""
    lines, count = [], 0
    for case in cases:
        for stem, file in _files(case):
            suffix = ".zip" if file.folder else PurePosixPath(file.name).suffix
            name = f"{safe_name(case.id)}/{stem}{suffix if re.fullmatch(r'[.][A-Za-z0-9]{1,5}', suffix) else ''}"
            if not (file.sha256 and store.has(file.sha256)):
                lines.append(f"# not in the store: {name}")
                continue
            with store.local_file(file.sha256, file.name) as blob, folder.creating(name) as path:
                shutil.copyfile(blob, path)
            lines.append(f"{file.sha256}  {name}")
            count += 1
    folder.write("SHA256SUMS", "".join(f"{line}\n" for line in lines))
    return count


def _files(case: Case) -> Iterator[tuple[str, File]]:
    yield from ((safe_name(role), file) for role, file in case.fixture.files().items())
    if case.fixture.mask and case.fixture.mask.converted:
        yield "converted-mask", File(name="mask.png", sha256=case.fixture.mask.converted)
    for attempt in case.attempts:
        place = f"{safe_name(attempt.request)}.{attempt.number}"
        yield from ((f"{place}/{safe_name(result.boundary)}", result.artifact) for result in attempt.boundaries)
        yield from ((f"{place}/editor.{safe_name(role)}", file) for role, file in attempt.exchange.items())
