"""Seeded histories of runs, kills, resumptions, reviews, locks, sweeps and purges, against a model of the store."""

import hashlib
import random
from datetime import timedelta

import pytest

from pixelfence.evidence.analysis.reviews.deciding import decide
from pixelfence.evidence.store.integrity import verify_store
from pixelfence.evidence.store.leases import lease
from pixelfence.evidence.store.purge import purge_pixels
from pixelfence.evidence.store.retention import collect_garbage, set_pin
from pixelfence.evidence.store.runs import open_run
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.lock import update_lock
from pixelfence.evidence.suites.suite_file import SuiteFile
from tests.pipelines import edited, rewrite, save, source, write_suite
from tests.staged import killed_at, run, verdicts

CASES = ("ask", "plain")
EPISODES = 8
WRITES = 36  # in a run of this suite, roughly


class World:
    """The model is the fields: what the files are, what people decided, and what must and must not be stored."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.seeds = folder, random.Random(seed), iter(range(1, 1000))
        self.suite = write_suite(folder, {case: [edited()] * 3 for case in CASES}, boundaries=["export"])
        entries = [{"id": case, "source": f"{case}-in.png", "artifacts": f"{case}-out.png"} for case in CASES]
        rewrite(self.suite, lambda suite: suite.update(cases=[entries[0] | {"oracles": ["human"]}, entries[1]]))
        self.store = Store.open(str(folder / ".pixelfence"), create=True)
        self.seed, self.output, self.decisions, self.locked_seed = {}, {}, {}, {}
        self.pictures = {case: set() for case in CASES}  # every one that the case ever had
        self.promised, self.pinned, self.newest = set(), {}, None
        for case in CASES:
            self.new_source(case)

    def write(self, case, name, pixels):
        save(self.folder / f"{case}-{name}.png", pixels)
        self.pictures[case].add(self.hash(case, name))

    def hash(self, case, name):
        return hashlib.sha256((self.folder / f"{case}-{name}.png").read_bytes()).hexdigest()

    def expected(self, case):
        if self.output[case] == "gone" or self.locked_seed.get(case, self.seed[case]) != self.seed[case]:
            return "ERROR"
        if self.output[case] == "bad":
            return "FAIL"
        return self.decisions.get(self.seed[case], "REVIEW") if case == "ask" else "PASS"

    def new_source(self, case):
        self.seed[case] = next(self.seeds)
        self.write(case, "in", source(self.seed[case]))
        self.new_output(case, "good")

    def new_output(self, case, kind=None):
        self.output[case] = kind or self.random.choice(["good", "bad", "gone"])
        fault = [(40, 40, self.random.randint(41, 96), self.random.randint(41, 64))] * (self.output[case] == "bad")
        self.write(case, "out", edited(*fault, seed=self.seed[case]))
        if self.output[case] == "gone":
            (self.folder / f"{case}-out.png").unlink()

    def run(self, _, resume=False):
        stored = run(self.suite, resume=resume)
        assert verdicts(stored) == {case: self.expected(case) for case in CASES}
        self.newest = stored.summary.run_id, dict(self.seed), dict(self.output)
        return stored

    def kill(self, _):
        with killed_at(self.random.choice([self.random.randint(1, WRITES), "fetch.json", "run.json", "run.json"])):
            run(self.suite, resume=self.random.random() < 0.3)

    def resume(self, case):
        assert self.run(case, resume=True).summary.cases == run(self.suite).summary.cases

    def review(self, _):
        if self.newest and (stored := open_run(self.store, self.newest[0])).case("ask").status != "ERROR":
            _, seeds, outputs = self.newest
            if outputs["ask"] == "good":
                decision, status = (
                    ("reject", "FAIL") if self.decisions.get(seeds["ask"]) == "PASS" else ("approve", "PASS")
                )
                decide(stored, ["ask"], decision, reviewer="qa", note="looked at it")
                self.decisions[seeds["ask"]] = status

    def lock(self, _):
        with lease(self.store):
            update_lock(SuiteFile(str(self.suite)), self.store, accept=["all"], reviewer="qa", reason="new artwork")
        self.locked_seed = dict(self.seed)
        self.promised |= {self.hash(case, "in") for case in CASES}

    def pin(self, case):
        stored = self.run(case)
        set_pin(self.store, stored.summary.run_id, pinned=True)
        self.pinned[stored.summary.run_id] = list(stored.cases())
        self.promised |= {file.sha256 for held in stored.cases() for file in held.files() if file.sha256}

    def gc(self, _):
        collect_garbage(self.store, timedelta(0))
        self.newest = self.newest if self.newest and self.newest[0] in self.pinned else None

    def gc_beside_a_writer(self, case):
        with lease(self.store):
            self.gc(case)

    def purge(self, case):
        purge_pixels(self.store, case_id=case)
        assert not any(map(self.store.has, self.pictures[case]))
        self.promised -= self.pictures[case]

    def check(self):
        assert all(map(self.store.has_intact, self.promised & set().union(*self.pictures.values())))
        assert {run_id: list(open_run(self.store, run_id).cases()) for run_id in self.pinned} == self.pinned


# An episode is one step from each line. Steps drawn freely would seldom fall between a kill and its resumption.
EPISODE = (
    ("new_output", "new_source", "new_source", "pin", "lock"),
    ("run", "gc", "gc_beside_a_writer", "lock"),
    ("kill",),
    ("review", "review", "new_output", "purge", "purge", "gc", "gc_beside_a_writer"),
    ("resume",),
)


@pytest.mark.parametrize("seed", range(5))
def test_resumed_runs_equal_fresh_ones_what_is_kept_stays_and_what_is_purged_goes(tmp_path, seed):
    world = World(tmp_path, seed)
    for _ in range(EPISODES):
        case = world.random.choice(CASES)
        for step in map(world.random.choice, EPISODE):
            print(step, case)  # shown when it fails
            getattr(world, step)(case)
            world.check()
    assert verify_store(world.store).findings == ()
