"""Find the releases under a suite's `{release}` paths, and tell how much of one has been uploaded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ....verifier.outcomes import Code, VerificationError
from ...store import remote
from ...store.locations import list_names
from ...store.store import Store, sha256_of
from ...store.urls import absolute, is_url, redact
from ...suites.plan import Choice, plan_suite, unpack
from ...suites.suite import EVERY_BOUNDARY
from ...suites.suite_file import SuiteFile
from ..history.order import release_order

WAIT_SECONDS = 1800  # for uploads, in one tick; a later tick still takes up what comes after
SETTLE_SECONDS = 30  # without a change, for an upload to count as over; longer than the gap between two files

# Stand-ins for placeholders. No path holds a control character.
_RELEASE, _ANY = "\1", "\2"


def release_patterns(suite: SuiteFile) -> set[str]:
    """The suite's paths of artifacts and of its attempt log, each up to the name that holds the release."""
    paths = [suite.locate(log, ("attempt_log",), release=_RELEASE)] if (log := suite.suite.attempt_log) else []
    for case in suite.suite.cases:
        entry = suite.entry(case.id)
        for artifacts in (entry.artifacts, *(attempt.artifacts for attempt in entry.attempts)):
            for name, artifact in (artifacts or {}).items():
                for boundary in suite.boundaries if name == EVERY_BOUNDARY else [name]:
                    values = {"case": case.id, "boundary": boundary, "request": _ANY, "attempt": _ANY}
                    paths.append(suite.locate(artifact.path, ("cases",), base=None, release=_RELEASE, **values))
    heads = (re.match(f".*?{_RELEASE}[^/]*/?", path, re.DOTALL) for path in paths)
    patterns = {absolute(head[0]).rstrip("/") + "/" * head[0].endswith("/") for head in heads if head}
    if not patterns:
        raise VerificationError(
            Code.INVALID_SUITE,
            f"{suite.document.name} has no {{release}} in its artifact paths, so releases cannot be found. "
            'Add it, as in `artifacts: "s3://bucket/{release}/{case}/{boundary}.png"`, or use `pixelfence run`.',
        )
    return patterns


def find_releases(suite: SuiteFile) -> list[str]:
    """Oldest first. Only the folders on the way to the release names are listed, not what is in the releases."""
    names_in = cache(list_names)
    found = {release for pattern in release_patterns(suite) for release in _releases_at(pattern, names_in)}
    return sorted(found, key=release_order)


def release_places(suite: SuiteFile) -> list[str]:
    """Where `find_releases` looks, to be shown."""
    return sorted(redact(each).replace(_RELEASE, "{release}").replace(_ANY, "*") for each in release_patterns(suite))


def _releases_at(pattern: str, names_in: Callable[[str], list[str]]) -> Iterator[str]:
    split = re.fullmatch(f"([^{_RELEASE}{_ANY}]*/)([^/]*/?)(.*)", pattern, re.DOTALL)
    if split is None or split[1].endswith("://"):
        raise VerificationError(Code.INVALID_SUITE, "a bucket's name holds a placeholder. Move it into the key.")
    folder, wanted, rest = split.groups()
    expression = re.escape(wanted).replace(_RELEASE, "(?P<release>[^/]+)", 1).replace(_RELEASE, "(?P=release)")
    for name in names_in(folder):
        # Hidden names are the store, or what an uploader writes before it renames.
        if not name.startswith(".") and (match := re.fullmatch(expression.replace(_ANY, "[^/]+"), name)):
            yield from _releases_at(folder + name + rest, names_in) if rest else [match["release"]]


@dataclass(frozen=True)
class Upload:
    """A release's files at one moment."""

    begun: bool
    missing: tuple[str, ...]
    fingerprint: str  # differs once any file of the suite is added, removed or written again


def look_at(suite_location: str, store: Store, release: str, tier: str | None) -> Upload:
    try:
        plan = plan_suite(absolute(suite_location), store, release=release, choice=Choice(tier=tier))
    except VerificationError as error:
        if error.code not in {Code.MISSING_ARTIFACT, Code.INVALID_ATTEMPT_LOG}:
            raise
        return Upload(True, ("a readable attempt log",), sha256_of(error.message))  # it is late, or half written
    missing: list[str] = []
    locations: set[str] = set()
    artifacts: set[str | None] = set()
    for case in (case for batch in plan.batches for case in unpack(batch)):
        locations |= {file.location for file in case.files() if file.location}
        artifacts |= {result.artifact.location for _, result in case.results()}
        if not case.attempts:
            missing.append(f"every attempt of {case.id}")
    own = {location for location in artifacts if location and release in location}
    versions = _versions(locations, release)
    # A source that no release brings is not waited for: the run says that it is missing.
    awaited = (location for location in sorted(locations) if release in location or location in artifacts)
    missing += [redact(location) for location in awaited if not versions[location]]
    begun = any(versions[location] for location in own or locations & artifacts)
    return Upload(begun, tuple(missing), sha256_of([plan.sha256, versions]))


def _versions(locations: Iterable[str], release: str) -> dict[str, str]:
    """Empty for what is absent. A release's objects are listed together, a thousand to a request."""
    versions: dict[str, str] = {}
    grouped: dict[str, list[str]] = {}
    for location in locations:
        if not is_url(location):
            versions[location] = _local_version(Path(location))
        elif location.startswith(("http:", "https:")) or "?versionId=" in location:
            versions[location] = "not listed"
        else:
            head = re.match(f".*?://[^/]*/.*?{re.escape(release)}[^/]*/?", location)
            grouped.setdefault(head[0] if head else location, []).append(location)
    for prefix, wanted in grouped.items():
        entries = remote.list_entries(prefix)
        for location in wanted:
            names = [name for name in entries if name.startswith(location)] if location.endswith("/") else [location]
            versions[location] = " ".join(repr(entries[name]) for name in names if name in entries)
    return versions


def _local_version(path: Path) -> str:
    with suppress(OSError, ValueError):
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return " ".join(f"{status.st_size}:{status.st_mtime_ns}" for status in map(Path.stat, files))
    return ""
