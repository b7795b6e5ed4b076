"""Random runs, partial runs, decisions, expiry, gc and purge.

No command may report PASS for pixels that neither passed nor were accepted by someone who saw them.
"""

import random
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

import pytest

from pixelfence.evidence.analysis.reviews import deciding, waivers
from pixelfence.evidence.analysis.reviews.decided import decided
from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.analysis.reviews.newest import open_release
from pixelfence.evidence.store import retention
from pixelfence.evidence.store.purge import purge_pixels
from pixelfence.evidence.store.runs import list_runs, open_run
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.plan import Choice
from pixelfence.reports.ui.open_store import OpenStore, reference_to
from pixelfence.reports.ui.runs_page import run_tally
from pixelfence.verifier.outcomes import VerificationError
from tests.pipelines import LOGO, MASK_BOX, edited, painted, rewrite, save, write_suite
from tests.stored_runs import run_suite

CASES, RELEASES, STEPS = ("plain", "asked"), ("v1", "v2"), 40
# Each has as many changed pixels, and the same worst one. The halves also have the same sum.
BRIGHT = {"speck": (60, 10, 61, 11), "left": (60, 10, 66, 20), "right": (66, 10, 72, 20)}


class Pixels(NamedTuple):
    fill: int
    fault: str | None

    def image(self):
        image = painted(edited(), MASK_BOX, by=self.fill)
        return painted(painted(image, LOGO, by=2), BRIGHT[self.fault], by=98) if self.fault else image


class Said(NamedTuple):
    id: str
    action: str
    case: str
    pixels: Pixels
    expires: datetime | None


class World:
    """The store, beside a plain record of what was delivered and of what people saw."""

    def __init__(self, folder, cli, seed, monkeypatch):
        self.folder, self.cli, self.random = folder, cli, random.Random(seed)
        self.suite = write_suite(folder, {case: [edited()] * 3 for case in CASES})
        cases = [{"id": "plain"}, {"id": "asked", "oracles": ["human"]}]
        own = {"boundaries": ["out"], "cases": [case | {"artifacts": f"{case['id']}.png"} for case in cases]}
        rewrite(self.suite, lambda suite: suite.update(own, release_rules={"drifting": "report"}))
        self.store = Store.open(str(folder / ".pixelfence"), create=True)
        self.app = OpenStore(self.store)
        self.files, self.runs, self.newest = {}, {}, {release: {} for release in RELEASES}
        self.said, self.withdrawn, self.later, self.passes = [], set(), timedelta(0), Counter()

        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + self.later

        self.clock = Clock
        for module in (deciding, waivers, retention):
            monkeypatch.setattr(module, "datetime", Clock)

    def run(self):
        for case in CASES:
            if case not in self.files or self.random.random() < 0.5:
                self.files[case] = Pixels(self.random.choice((0, 9)), self.random.choice((None, None, *BRIGHT)))
                save(self.folder / f"{case}.png", self.files[case].image())
        release, cases = self.random.choice(RELEASES), self.random.choice((CASES, CASES, CASES[:1], CASES[1:]))
        summary = run_suite(self.suite, release, choice=Choice(cases=cases)).summary
        self.runs[summary.run_id] = {case: self.files[case] for case in cases}
        self.newest[release] |= self.runs[summary.run_id]
        self.hold("run", summary.status, self.runs[summary.run_id])

    def decide(self):
        for info in list_runs(self.store)[self.random.randrange(2) :][:1]:
            run = open_run(self.store, info.run_id)
            case = self.random.choice(run.summary.cases)
            action = self.random.choice(("waive" if case.status == "FAIL" else "approve",) * 4 + ("reject", "withdraw"))
            signed = {
                "reviewer": self.random.choice(("Ada", "Bo")),
                "note": "seen",
                "overrule": self.random.random() < 0.5,
            }
            with suppress(VerificationError):
                [made] = decide(run, [case.id], action, expires="2d" if action == "waive" else None, **signed)
                self.said.append(Said(made.id, action, case.id, self.runs[info.run_id][case.id], made.expires))
                self.withdrawn |= set(made.replaces if action == "withdraw" else ())

    def wait(self):
        self.later += timedelta(2)

    def collect(self):
        for info in list_runs(self.store):
            retention.set_pin(self.store, info.run_id, pinned=self.random.random() < 0.4)
        retention.collect_garbage(self.store, timedelta(0))
        for release in set(RELEASES) - {info.release for info in list_runs(self.store)}:
            self.newest[release] = {}

    def purge(self):
        purge_pixels(self.store, case_id=self.random.choice(CASES), shared=True)

    def is_fine(self, case, pixels, *, today):
        """The history is of its own day, so it may rest on what has since expired or been withdrawn."""
        said = [one for one in self.said if one.case == case and one.action != "withdraw"]
        if today:
            said = [one for one in said if one.id not in self.withdrawn]
            if [one.action for one in said if one.pixels == pixels][-1:] == ["reject"]:
                return False
            said = [one for one in said if not one.expires or one.expires > self.clock.now(one.expires.tzinfo)]
        waived = any(one.action == "waive" and one.pixels.fault == pixels.fault for one in said)
        seen = any(one.action != "reject" and one.pixels == pixels for one in said)
        return (waived or not pixels.fault) and (seen or case == "plain")

    def hold(self, command, status, delivered, *, today=True):
        if status == "PASS":
            self.passes[command] += any(case == "asked" or pixels.fault for case, pixels in delivered.items())
            unseen = {case: pixels for case, pixels in delivered.items() if not self.is_fine(case, pixels, today=today)}
            assert not unseen, f"{command} says PASS after {self.said}"

    def ask_every_command(self):
        for release in (release for release in RELEASES if self.newest[release]):
            newest, run = self.newest[release], open_release(self.store, release)
            self.hold("show", self.cli("show", release, "--json").json["status"], newest)
            for case in decided(run).summary.cases:
                self.hold("today", case.weight, {case.id: newest[case.id]})
            self.hold("app", run_tally(self.app, reference_to(run.summary)).status, newest)
            for base in (base for base in RELEASES if self.newest[base] and base != release):
                self.hold("compare", self.cli("compare", base, release, "--json").json["status"], newest)
        for listed in self.cli("history", "--json").json.get("releases", ()):
            counts = listed["counts"]
            status = "PASS" if counts["PASS"] == sum(counts.values()) else "FAIL"
            self.hold("history", status, self.newest[listed["release"]], today=False)


@pytest.mark.parametrize("seed", range(2))
def test_no_command_passes_pixels_that_nobody_accepted(tmp_path, cli, monkeypatch, seed):
    world = World(tmp_path, cli, seed, monkeypatch)
    steps = {world.run: 7, world.decide: 10, world.wait: 1, world.collect: 1, world.purge: 1}
    for step in (world.run, *world.random.choices(list(steps), list(steps.values()), k=STEPS)):
        step()
        if step == world.run or world.random.random() < 0.3:
            world.ask_every_command()
    assert world.passes["today"], "no decision ever made a case pass, so nothing was tested"
