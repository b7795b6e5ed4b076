"""`pixelfence calibrate`: a proposed contract from reviewed examples."""

from __future__ import annotations

import textwrap
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
import yaml

from ... import flows
from ...evidence.analysis.calibration.fitting import Calibration, calibrate, own_probe
from ...evidence.analysis.calibration.folder_examples import find_examples
from ...evidence.analysis.calibration.stored_examples import SuiteCalibration, Unreviewed, calibrate_runs
from ...evidence.analysis.history.timeline import releases_in
from ...evidence.analysis.reviews.newest import joined, open_release
from ...evidence.analysis.wording import counted, some
from ...evidence.store.runs import StoredRun
from ...evidence.store.store import DEFAULT_STORE, Store
from ...evidence.suites.suite_file import SuiteFile
from ...verifier.edit.contract import Contract
from ...verifier.outcomes import Code, VerificationError
from .. import running, terminal
from ..edit_options import ColorOption, MaskConventionOption, MaskFitOption

_WIDTH = 110


def command(
    examples: Annotated[
        list[str],
        typer.Argument(
            help="A suite, a run or a release. Or good examples: folders with source.*, candidate.* and mask.*."
        ),
    ],
    bad: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Bad examples. May be repeated.")] = None,
    contract: Annotated[
        str | None, typer.Option(metavar="FILE", help="Keep this contract's rules and settings, and fit its limits.")
    ] = None,
    channel_tolerance: Annotated[
        int | None, typer.Option(metavar="N", help="Use this tolerance instead of choosing one.")
    ] = None,
    margin: Annotated[float, typer.Option(metavar="F", help="Room beyond the worst good example (0 to 0.9).")] = 0.25,
    unreviewed: Annotated[
        Unreviewed, typer.Option(help="Which of a run's cases count as good without a decision.")
    ] = "passing",
    boundary: Annotated[str | None, typer.Option(metavar="NAME", help="Fit only this boundary of a run.")] = None,
    release: running.ReleaseOption = None,
    mask_convention: MaskConventionOption = None,
    mask_fit: MaskFitOption = None,
    color: ColorOption = None,
    store: terminal.StoreOption = DEFAULT_STORE,
    as_json: terminal.JsonOption = False,
) -> None:
    """Propose contracts from edits that people have judged. The output is YAML to keep."""
    if not 0 <= margin <= 0.9:
        raise VerificationError(Code.USAGE, f"--margin is {margin:g}. Give a share from 0 to 0.9, such as 0.25.")
    given = {"channel_tolerance": channel_tolerance, "color": color}
    values = {key: value for key, value in given.items() if value is not None}
    base = Contract.from_file(contract) if contract else None
    if runs := not (bad or examples[1:]) and _runs_named(examples[0], release, store):
        fitted = calibrate_runs(runs, base, values, margin, unreviewed=unreviewed, boundary=boundary)
        terminal.finish(fitted, as_json, lambda: _show_suite(fitted, alone=boundary is not None))
    if boundary or release or unreviewed != "passing":
        raise VerificationError(
            Code.USAGE, "--boundary, --release and --unreviewed are for a suite or a run. Drop them."
        )
    # Elsewhere a folder without a mask is more likely a mistake than an edit that was given none.
    maskless = bool(base and (base.reframe or base.changes))
    find = partial(find_examples, convention=mask_convention, fit=mask_fit, maskless=maskless)
    rejected = find(bad or [])
    accepted = find([Path(folder) for folder in examples])
    if both := {example.folder.resolve() for example in accepted} & {example.folder.resolve() for example in rejected}:
        raise VerificationError(Code.USAGE, f"{min(both)} is given as good and as bad. Keep it in one of the two.")
    probe = base.with_values(values) if base else own_probe(accepted, values)
    found = calibrate(accepted, rejected, probe, margin, given=base is not None)

    def show() -> None:
        _explain(found)
        _say_yaml(_written(found))

    terminal.finish(found, as_json, show)


def _runs_named(name: str, release: str | None, store: str) -> list[StoredRun]:
    """Oldest first, and none for a folder of examples. A release may share its name with its folder of artifacts."""
    if name.lower().partition("?")[0].endswith((".yaml", ".yml", ".json")) or Path(name).is_file():
        return _runs_of_suite(name, release, store)
    if Path(name).is_dir() and any(file.stem.lower() == "candidate" for file in Path(name).rglob("*")):
        return []
    try:
        return [open_release(Store.open(store), name)]
    except VerificationError as error:
        if error.code is not Code.UNKNOWN_RUN:
            raise
        if Path(name).is_dir():
            return []
        raise VerificationError(Code.MISSING_ARTIFACT, f"{name} is not a folder or a suite, and {error}") from None


def _runs_of_suite(location: str, release: str | None, store: str) -> list[StoredRun]:
    """The suite is evaluated now, unless its paths need a release and none is named. Then the stored ones serve."""
    suite, opened = SuiteFile(location, release), Store.open(store, create=True)
    if release or not ("{release}" in suite.document.text or suite.suite.generate):
        with running.flow_session():
            return [StoredRun(opened, flows.evaluate(location, release, store=opened.url))]
    if runs := [run for each in releases_in(opened, suite.suite.name) if (run := joined(opened, each.runs))]:
        return runs
    raise VerificationError(Code.UNKNOWN_RUN, f"{opened.name} holds no run of {location}. Name one with --release.")


def _show_suite(found: SuiteCalibration, *, alone: bool) -> None:
    """One boundary with one contract is printed as a contract file, and anything more as a part of a suite."""
    _comment(
        f"{found.suite}: {found.good_examples} good and {found.bad_examples} bad edits, up to run {found.runs[-1]}."
    )
    if found.left_out:
        _comment(f"Left out, with no label or no contract: {some(found.left_out)}.")
    for reason in found.not_fitted:
        _comment(f"Not fitted: {reason}")
    for each in found.boundaries:
        terminal.say("#")
        _comment(f"== `{each.name}`, for {counted(len(each.cases), 'case')} at {each.boundary}: {some(each.cases)}")
        _explain(each)
    for judge in found.judges:
        terminal.say("#")
        _comment(f"== The judge {judge.name}, against {judge.reviewed} decisions on edits without a mask")
        for kind in judge.kinds:
            _comment(
                f"- {kind.kind}: it would pass {kind.good_passed} and fail {kind.good_failed} of {kind.good} good "
                f"edits, and pass {kind.bad_passed} and fail {kind.bad_failed} of {kind.bad} bad ones. "
                f"{'Trust it' if kind.earned else 'Do not trust it'}: {kind.reason}."
            )
    if alone and len(found.boundaries) == 1:
        _say_yaml(_written(found.boundaries[0]))
        return
    terminal.say("#")
    _comment("Add these to the suite, and name each as the `contract` of its boundary or of its cases.")
    proposed = {"judge": found.judges[-1].proposed.model_dump(mode="json", exclude_none=True)} if found.judges else {}
    _say_yaml({"contracts": {each.name: _written(each) for each in found.boundaries}} | proposed)


def _written(found: Calibration) -> dict[str, object]:
    return found.contract.model_dump(mode="json", exclude_defaults=True)


def _say_yaml(content: object) -> None:
    terminal.say(yaml.safe_dump(content, sort_keys=False).rstrip())


def _explain(found: Calibration) -> None:
    """In comments, so that the output can be saved as it is."""
    count = found.good_examples
    _comment(
        f"Proposed from {count} good and {found.bad_examples} bad examples, with a margin of {found.margin * 100:g}%. "
        f"Before the margin, a new good edit is worse than all {count} on a given measure about 1 time in {count + 1}."
    )
    terminal.say("#")
    width = max((len(spread.rule) for spread in found.spreads), default=0)
    rows: list[tuple[str, ...]] = [("good examples", "minimum", "median", "maximum", "limit", "bad caught")]
    for spread in found.spreads:
        values = spread.minimum, spread.median, spread.maximum, spread.limit
        figures = (f"{value:.4g}" if value < 1000 else f"{value:.0f}" for value in values)
        rows.append((" ".join(spread.rule.split()), *figures, str(spread.bad_caught)))
    for name, *cells in rows:
        terminal.say(f"# {name:<{width}}" + "".join(f"{cell:>12}" for cell in cells))
    terminal.say("#")
    _comment("It lets through:")
    for line in (*found.lets_through, *(f"the bad example {name}" for name in found.bad_not_failed)):
        _comment(f"- {line}")
    if found.bad_examples:
        _comment(f"It stops {found.bad_examples - len(found.bad_not_failed)} of {found.bad_examples} bad examples.")


def _comment(text: str) -> None:
    for line in textwrap.wrap(" ".join(text.split()), _WIDTH, subsequent_indent="  " * text.startswith("-")):
        terminal.say(f"# {line}")
