"""Hold the protected area to the rules for a still.

Mapping every frame would take ten times as long as decoding it. So a run of frames that went through the same thing
as a whole is made into one picture, in which each tile comes from the frame where it differs most. That picture is
judged as a still is, and whatever place stands out in it is then mapped on every frame of the run.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np

from ..change.frame import FrameFit
from ..change.network import EDGE, score_cells
from ..change.places import find_places
from ..change.planes import CELL, CHROMA, FINE, cells_of, decode, read_cells, touched
from ..coverage.frames import Planes
from ..edit.comparison import hold
from ..edit.contract import Contract
from ..edit.normalization import NormalizedPair
from ..edit.place_rules import is_bold_and_apart
from ..edit.survey import Asked, Survey
from ..edit.surveying import survey_pair
from ..edit.zones import Zones
from ..imaging.masks import Mask
from ..imaging.shapes import bounding_box, padded, window
from ..outcomes import Box, Status
from .framing import picture_of, rgb_of
from .residual import Residual, rank
from .sightings import Sighting, Sightings
from .tracks import OpenTrack, TrackLog

LOCAL = "max_local_change"
_COLOR = {"max_color_change", "max_saturation_change"}
WHOLE = {*_COLOR, "min_detail_kept", "max_compression_damage"}
HALO = {"halo.max_foreign_area", "halo_things", "halo_ring"}

_TILE = 16  # cells a side
_CONTEXT = 32  # pixels round a tile that its scores depend on
_SUSPECT = 0.75  # of the limit: the seams between tiles may take this much off a score
# The map knows an editor's noise on stills, and a starved video codec leaves more. Where three quarters of the tiles
# peak above the first figure, the limit rises in step with them, by up to the second: H.264 at CRF 28 needs 2.2.
_USUAL_PEAK, _NOISIEST = 1.2, 2.5
_IN_MOTION = 1.4  # the factor on those two limits; H.264 at CRF 28 comes within a tenth of both
_EDGES_KEPT = 0.88  # of the contrast at half size; a Gaussian blur of 1 px keeps about 0.8
_MOST_EXCESS = 3  # that one cell counts for, since a codec's specks can score very high
_SAME_TONE, _SAME_DETAIL, _SAME_GRAIN = 2.0, 1.2, 1.8  # in levels, and as factors, from the first frame of a run
_APART = 3  # times the heat of the calmest frame of a run
_FAINT_GRAIN = 0.5  # levels
_BOLD = 12  # levels of error in a cell of the halo; a foreign patch there has moved by twice that


def runs_of(frames: Sequence[Residual]) -> Iterator[list[Residual]]:
    """Consecutive frames that one fit of tone, sharpness and noise describes."""
    run: list[Residual] = []
    for frame in frames:
        if run and not (frame.number == run[-1].number + 1 and _alike(run[0], frame)):
            yield run
            run = []
        run.append(frame)
    if run:
        yield run


def _alike(first: Residual, other: Residual) -> bool:
    detail, grain = first.detail / other.detail, (first.grain + _FAINT_GRAIN) / (other.grain + _FAINT_GRAIN)
    return (
        first.tone_step(other) <= _SAME_TONE
        and max(detail, 1 / detail) <= _SAME_DETAIL
        and max(grain, 1 / grain) <= _SAME_GRAIN
    )


def _parted(run: Sequence[Residual]) -> list[list[Residual]]:
    """A few bad frames give a run's picture most of its tiles. They are set apart, to spare the others."""
    energy = {one: float((one.heat[one.layout.protected_cells] - one.loudest).clip(0).sum()) for one in run}
    least, most = min(energy.values()), max(energy.values())
    middle = (least + most) / 2 if most > _APART * least else np.inf
    return [list(part) for _, part in groupby(run, lambda one: energy[one] > middle)]


def _in_motion(contract: Contract, frame: Residual) -> Contract:
    """A video codec smears faint texture more than a still's does, and keeps strong edges. A blur keeps neither."""
    damage, detail = contract.max_compression_damage, contract.min_detail_kept
    eased = {
        "max_compression_damage": damage and round(damage * _IN_MOTION, 2),
        "min_detail_kept": detail and round(detail / _IN_MOTION, 2) if frame.detail > _EDGES_KEPT else detail,
    }
    return contract.model_copy(update=eased)


class Protected:
    def __init__(self, contract: Contract, log: TrackLog, sightings: Sightings, *, whole: bool) -> None:
        """Unless the frame is judged as a `whole`, places are only listed."""
        self._contract, self._log, self._sightings, self._whole = contract, log, sightings, whole
        self._keys = {limit.key for limit in contract.limits()}
        self.highest_limit = 0.0

    def judge_run(self, run: Sequence[Residual]) -> Survey | None:
        """It gives the survey of the run's picture, whose fit the requested area is judged by too."""
        choice = _hottest(run)
        zones = _zones_of(run, choice)
        if not (zones.protected.any() and self._keys & {LOCAL, *WHOLE}):
            return None
        shot = run[0].shot
        sides = (_tiled([getattr(one.shot, side) for one in run], choice) for side in ("before", "after"))
        before, after = (picture_of(rgb_of(side, matrix)) for side, matrix in zip(sides, shot.reading, strict=True))
        survey = self.survey(NormalizedPair(before, after), shot.layout.mask, zones)
        limit, first, last = self._contract.max_local_change, run[0].number, run[-1].number
        places = hold(survey, self._contract, {LOCAL})[1]
        as_a_whole = self._whole and bool(places) and places[0].area is None
        if as_a_whole and len(parts := _parted(run)) > 1:
            return [self.judge_run(part) for part in parts][-1]
        found = self._judge_whole(run, survey) if self._whole else set()
        if as_a_whole:
            calm = replace(survey, change=lambda: replace(survey.change(), scores=0 * survey.change().scores))
            found |= self.note(calm, {LOCAL}, first, last)
        if limit and Status.FAIL not in found:  # or its places would only say so again
            self._follow(run, choice, survey, limit)
        return survey

    def _judge_whole(self, run: Sequence[Residual], tiled: Survey) -> set[Status]:
        """On real frames, since each tile at its worst would overstate what a codec did.

        A run has one tone, so a change of colour that a second frame lacks is the noise of a few coloured blocks.
        """
        frames = sorted((one for one in run if one.layout.zones.protected.any()), key=lambda one: one.detail)
        first, last, keys = run[0].number, run[-1].number, set(WHOLE)
        softest = replace(self.survey_of(frames[0]), change=tiled.change) if run[1:] else tiled
        found = set()
        if frames[1:] and hold(softest, self._contract, _COLOR)[0].findings:
            other, keys = replace(self.survey_of(frames[len(frames) // 2]), change=tiled.change), keys - _COLOR
            found = self.note(other, _COLOR, first, last)
        return found | self.note(softest, keys, first, last, _in_motion(self._contract, frames[0]))

    def judge_halo(self, run: Sequence[Residual]) -> None:
        """On the frames with the boldest and the widest change in it, and if those break a rule, on each."""
        keys, broken = self._keys & HALO, {}
        errors = {one: one.error[cells] for one in run if keys and (cells := one.layout.halo_cells).any()}
        bold = {one: (np.count_nonzero(error > _BOLD), error.max()) for one, error in errors.items()}
        wide = {one: rank(error, 0.75) for one, error in errors.items()}
        for frame in dict.fromkeys(max(by, key=by.__getitem__) for by in (bold, wide) if by):
            broken.update(self.broken(self.survey_of(frame), keys, 0, 0))
        for frame in errors if broken else ():
            self.note(self.survey_of(frame), broken, frame.number, frame.number)

    def survey_of(self, frame: Residual) -> Survey:
        return self.survey(NormalizedPair(*frame.shot.pictures()), frame.layout.mask, frame.layout.zones)

    def survey(self, pair: NormalizedPair, mask: Mask, zones: Zones) -> Survey:
        """A frame on which a moving mask is empty has nothing requested, which is not the same as having no mask."""
        return survey_pair(pair, replace(mask, stated=True), zones, self._contract)

    def note(
        self, survey: Survey, keys: Collection[str], first: int, last: int, contract: Contract | None = None
    ) -> set[Status]:
        """Hold a survey to some of the contract's rules, on behalf of these frames."""
        broken = list(self.broken(survey, keys, first, last, contract))
        for key, track in broken:
            self._log.add(track, key)
        return {track.status for _, track in broken}

    def broken(
        self, survey: Survey, keys: Collection[str], first: int, last: int, contract: Contract | None = None
    ) -> Iterator[tuple[str, OpenTrack]]:
        ruling, places = hold(survey, contract or self._contract, keys)
        findings, limits = iter(ruling.findings), {limit.key: limit for limit in self._contract.limits()}
        for measure in ruling.measures:
            rule, _, limit, _, region = limits[measure.rule]
            self._log.measure(measure, at_least=rule.at_least)
            if not measure.held:
                finding, asked = next(findings), Asked(limit, region, [place.bbox for place in places])
                box = (rule.failing and bounding_box(rule.failing(survey, asked))) or self._log.whole
                score = measure.limit - measure.value if rule.at_least else measure.value
                yield measure.rule, OpenTrack.over(first, last, finding.code, finding.gate, finding.message, box, score)

    def _follow(self, run: Sequence[Residual], choice: np.ndarray, survey: Survey, limit: float) -> None:
        change, size = survey.change(), survey.source.size
        scores, fit = change.scores * touched(survey.zones.protected), change.fits[0]
        peaks, confirmed = _by_tile(scores), np.zeros(choice.shape, np.uint8)
        usual = float(np.quantile(peaks[_by_tile(touched(survey.zones.protected))], 0.75))
        least = max(limit, min(limit, EDGE) * min(usual / _USUAL_PEAK, _NOISIEST))
        self.highest_limit = max(self.highest_limit, least)
        for row, column in np.argwhere(peaks > _SUSPECT * least).tolist():
            box, frame = _tiles_box(column, row, 1, 1, size), run[choice[row, column]]
            confirmed[row, column] = peaks[row, column] > 2 * least or _mapped(frame, box, *fit)[0].max() > least
        extents = cv2.connectedComponentsWithStats(confirmed)[2][1:].tolist()
        boxes = [_tiles_box(x, y, across, down, size) for x, y, across, down, _ in extents]
        for frame in run if boxes else ():
            self._sightings.add(frame.number, _sighted(frame, boxes, fit, least, survey.least_severity))


def _sighted(
    frame: Residual, boxes: Sequence[Box], fit: tuple[FrameFit, np.ndarray], least: float, severe: float
) -> list[Sighting]:
    size = frame.shot.before.size
    scores, contrast = np.zeros_like(frame.heat), np.zeros_like(frame.heat)
    for box in (padded(box, _CONTEXT // 2, size) for box in boxes):
        scores[cells_of(box)], contrast[cells_of(box)] = _mapped(frame, box, *fit)
    places = find_places(scores, contrast, least, size)
    over = scores > least
    excess = np.bincount(places.labels[over], np.minimum(scores[over] / least - 1, _MOST_EXCESS))
    return [
        Sighting(
            one.bbox,
            one.area,
            one.score,
            one.severity >= severe or is_bold_and_apart(one, frame.layout.zones.protected, least),
            float(excess[one.label]),
        )
        for one in places.found
    ]


def _mapped(frame: Residual, box: Box, fit: FrameFit, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores and the contrast of one box of one frame, under the run's fit."""
    size = frame.shot.before.size
    x, y, _, _ = near = padded(box, _CONTEXT, size)
    before, after = frame.shot.rgb(near)
    before = fit.tone.apply(before, x, y, size)
    cells = read_cells(
        lambda piece: (before[window(piece)], after[window(piece)]),
        np.ascontiguousarray(frame.layout.zones.protected[window(near)]),
        fit.optics.kernel if fit.optics.visible else None,
    )
    own = cells_of((box[0] - x, box[1] - y, box[2] - x, box[3] - y))
    return score_cells(cells, noise)[own], decode(cv2.max(*cells.planes[[FINE + 2, CHROMA + 2]]))[own]


def _hottest(run: Sequence[Residual]) -> np.ndarray:
    """For each tile, the index of the frame where its protected cells differ most."""
    return np.argmax([_by_tile(one.heat * one.layout.protected_cells) for one in run], axis=0)


def _by_tile(cells: np.ndarray) -> np.ndarray:
    rows = np.maximum.reduceat(cells, np.arange(0, cells.shape[0], _TILE), axis=0)
    return np.maximum.reduceat(rows, np.arange(0, cells.shape[1], _TILE), axis=1)


def _tiles_box(column: int, row: int, across: int, down: int, size: tuple[int, int]) -> Box:
    side = _TILE * CELL
    return column * side, row * side, min((column + across) * side, size[0]), min((row + down) * side, size[1])


def _from_tiles(planes: Sequence[np.ndarray], choice: np.ndarray, side: int = _TILE * CELL) -> np.ndarray:
    if all(plane is planes[0] for plane in planes):
        return planes[0]
    tiled = np.empty(planes[0].shape, planes[0].dtype)
    for (row, column), index in np.ndenumerate(choice):
        tile = np.s_[row * side : (row + 1) * side, column * side : (column + 1) * side]
        tiled[tile] = planes[index][tile]
    return tiled


def _tiled(frames: Sequence[Planes], choice: np.ndarray) -> Planes:
    red, blue = (
        _from_tiles([getattr(one, name) for one in frames], choice, _TILE * CELL // 2) for name in ("red", "blue")
    )
    return Planes(_from_tiles([one.luma for one in frames], choice), red, blue, frames[0].limited)


def _zones_of(run: Sequence[Residual], choice: np.ndarray) -> Zones:
    protected = _from_tiles([one.layout.zones.protected for one in run], choice)
    return Zones(~protected, protected)
