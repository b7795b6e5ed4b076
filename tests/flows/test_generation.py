import json
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import yaml
from prefect import flow
from prefect.settings import PREFECT_FLOW_DEFAULT_RETRIES, temporary_settings

from pixelfence import flows
from pixelfence.evidence.store.runs import open_run
from pixelfence.evidence.store.store import Store
from pixelfence.flows.runtime.definition import pixelfence_flow
from pixelfence.verifier import VerificationError
from tests.image_server import KEY, image_server
from tests.pipelines import LOGO, MASK_BOX, edited, mask, rewrite, save, source
from tests.staged import all_bytes

EXAMPLE = {"python": "pixelfence.flows.editors.example:edit"}
SCRIPTED = {"python": "edit.py:edit"}
# Each letter of a case's id is what one attempt does.
SCRIPT = """
import pathlib
here = pathlib.Path(__file__).parent
def edit(call):
    with (here / "calls").open("a") as log:
        print(call.case, call.request, call.attempt, call.seed, file=log)
    call.source.write_bytes(b"overwritten")
    return here / (call.case[call.attempt - 1] + ".png")
"""


@pytest.fixture
def suite(prefect, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    pictures = {"source": source(), "mask": mask(), "g": edited(), "b": edited(LOGO), "s": edited()[:32]}
    for name, pixels in pictures.items():
        save(tmp_path / f"{name}.png", pixels)
    (tmp_path / "edit.py").write_text(SCRIPT)

    def write(cases, generate, **settings):
        shared = {"name": "s", "contract": "exact", "source": "source.png", "mask": "mask.png", "prompt": "no cup"}
        entries = [{"id": case} if isinstance(case, str) else case for case in cases]
        (tmp_path / "suite.yaml").write_text(
            yaml.safe_dump(shared | {"cases": entries, "generate": generate} | settings)
        )
        return tmp_path / "suite.yaml"

    return write


@pytest.fixture
def generate(cli):
    return lambda *options: cli("generate", "suite.yaml", "--release", "v1", "--json", *options)


def calls(folder):
    return sorted((folder / "calls").read_text().splitlines()) if (folder / "calls").exists() else []


def stored_cases(folder):
    return {case.id: case for case in open_run(Store(str(folder / ".pixelfence")), "latest").cases()}


def test_only_a_violation_is_regenerated_and_every_attempt_is_kept(suite, generate, cli, tmp_path):
    suite(["g", "bg", "bb", "s", "x"], {"editor": SCRIPTED | {"cost": 0.5}, "max_attempts": 2, "seed": 7})
    done = generate()
    assert (done.code, done.json["lane"]) == (2, "generated")
    cases = stored_cases(tmp_path)
    assert {name: (case.status, [a.disposition for a in case.attempts]) for name, case in cases.items()} == {
        "g": ("PASS", ["delivered"]),
        "bg": ("PASS", ["rejected", "delivered"]),
        "bb": ("FAIL", ["rejected", "rejected"]),
        "s": ("ERROR", ["delivered"]),
        "x": ("ERROR", ["failed"]),
    }
    assert [line for line in calls(tmp_path) if line.startswith("bg")] == ["bg r1 1 7", "bg r1 2 8"]
    store, first = Store(str(tmp_path / ".pixelfence")), cases["bg"].attempts[0]
    assert store.get(first.boundaries[0].artifact.sha256) == (tmp_path / "b.png").read_bytes()
    assert store.get(first.exchange["source"].sha256) == (tmp_path / "source.png").read_bytes()
    assert json.loads(store.get(first.exchange["request"].sha256))["prompt"] == "no cup"

    cli("replay", "v1")
    report = cli("attempts", "v1", "latest", "--json").json
    assert (report["requests"], report["exhausted_requests"], report["retry_cost"]) == (5, 2, 1)
    assert len(calls(tmp_path)) == 7


def test_no_call_is_made_for_a_fixture_that_is_broken_or_breaks_its_lock(suite, generate, cli, tmp_path):
    for name in ("changed", "gone"):
        save(tmp_path / f"{name}.png", source())
    cases = [{"id": "g1", "source": "changed.png"}, {"id": "g2", "source": "gone.png"}, {"id": "g3", "mask": "s.png"}]
    suite([*cases, "g4"], {"editor": SCRIPTED})
    assert cli("lock", "suite.yaml").code == 0
    save(tmp_path / "changed.png", source(1))
    (tmp_path / "gone.png").unlink()
    codes = [[finding["code"] for finding in case["findings"]] for case in generate().json["cases"]]
    assert codes == [["FIXTURE_CHANGED"], ["MISSING_ARTIFACT"], ["MASK_MISMATCH"], []]
    assert calls(tmp_path) == ["g4 r1 1 None"]


def test_the_cap_stops_a_generation_and_resuming_repeats_no_call(suite, generate, tmp_path):
    suite(["bbg"], {"editor": SCRIPTED, "max_attempts": 3, "max_calls": 4})
    assert generate("--repeats", 5).codes == ["LIMIT_EXCEEDED"]
    assert calls(tmp_path) == []
    stopped = generate("--repeats", 2)
    assert (stopped.codes, len(calls(tmp_path))) == (["LIMIT_EXCEEDED"], 4)
    assert "--resume" in stopped.json["findings"][0]["message"]
    assert generate("--repeats", 2, "--resume").codes == ["LIMIT_EXCEEDED"]

    rewrite(tmp_path / "suite.yaml", lambda suite: suite["generate"].update(seed=1))
    assert generate("--resume").codes == ["USAGE"]
    rewrite(tmp_path / "suite.yaml", lambda suite: suite["generate"].pop("seed"))
    assert generate("--repeats", 2, "--resume", "--max-calls", 6).code == 0
    assert calls(tmp_path) == [f"bbg {request} {number} None" for request in ("r1", "r2") for number in (1, 2, 3)]
    assert not list((tmp_path / ".pixelfence").glob("generations/*"))


def test_an_interrupt_stops_the_command_and_keeps_the_finished_calls(suite, generate, tmp_path):
    script = 'echo $1 >> calls; if [ $1 = slow ] && [ ! -e pid ]; then echo $$ > pid; sleep 60; fi; cp g.png "$2"'
    suite(
        ["quick", "slow"], {"editor": {"command": ["sh", "-c", script, "sh", "{case}", "{output}"]}, "concurrency": 1}
    )
    arguments = [sys.executable, "-m", "pixelfence.cli", "generate", "suite.yaml", "--release", "v1"]
    with subprocess.Popen(arguments, cwd=tmp_path) as process:
        while process.poll() is None and not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert generate("--resume").code == 0
    assert calls(tmp_path) == ["quick", "slow", "slow"]


def test_no_more_calls_run_at_once_than_allowed(suite, generate, tmp_path):
    script = 'echo 1 >> calls; sleep 0.2; echo -1 >> calls; cp g.png "$0"'
    suite(["a"], {"editor": {"command": ["sh", "-c", script, "{output}"]}, "concurrency": 2})
    assert generate("--repeats", 5).code == 0
    steps = [int(step) for step in (tmp_path / "calls").read_text().split()]
    assert len(steps) == 10
    assert max(sum(steps[:end]) for end in range(10)) <= 2


def test_a_rate_limit_is_waited_out_and_is_no_attempt_and_a_pipeline_goes_on(suite, generate, tmp_path):
    with image_server([(429, {"Retry-After": "1"}, {}), edited()]) as server:
        then = [{"command": ["cp", "{previous}", "{output}"]}]
        editor = {"openai": {"model": "m", "base_url": server.url}}
        suite(["cup"], {"editor": editor, "then": then}, boundaries=["service", "export"])
        assert generate().code == 0
    assert server.requests[1].at - server.requests[0].at >= 1
    (attempt,) = stored_cases(tmp_path)["cup"].attempts
    assert attempt.transport_retries == 1
    store = Store(str(tmp_path / ".pixelfence"))
    assert store.get(attempt.exchange["mask"].sha256) == server.requests[1].fields["mask"]
    assert json.loads(store.get(attempt.exchange["response"].sha256))["echo"] == "Bearer [key]"
    assert KEY.encode() not in all_bytes(tmp_path / ".pixelfence")


@pytest.mark.parametrize(
    ("status", "error", "code"),
    [
        (401, {"message": f"Incorrect key {KEY}"}, "ACCESS_DENIED"),
        (429, {"code": "insufficient_quota"}, "EDITOR_ERROR"),
    ],
)
def test_a_refused_key_or_a_spent_quota_stops_every_call_and_is_not_repeated(suite, generate, status, error, code):
    with image_server([(status, {}, {"error": error})]) as server:
        suite(["a", "b"], {"editor": {"openai": {"model": "m", "base_url": server.url}}, "concurrency": 1})
        done = generate()
    assert (done.codes, len(server.requests)) == ([code], 1)
    assert KEY not in done.out + done.err


def test_a_prefect_secret_reaches_the_command_and_nothing_else(suite, generate, tmp_path):
    from prefect.blocks.system import Secret

    secret = "kept-in-a-block-42"
    Secret(value=secret).save("editor-key", overwrite=True)
    script = 'echo "using $MINE"; [ $0 = echoes ] && exit 1; { cat g.png; echo $MINE; } > "$1"'
    editor = {"command": ["sh", "-c", script, "{case}", "{output}"]}
    suite(["echoes", "embeds"], {"editor": editor, "keys": [{"name": "MINE", "prefect_secret": "editor-key"}]})
    done = generate()
    echoes, embeds = (case["findings"][0]["message"] for case in done.json["cases"])
    assert "using [key]" in echoes
    assert "holds a key" in embeds
    assert secret.encode() not in all_bytes(tmp_path / ".pixelfence") + (done.out + done.err).encode()
    suite(["a"], {"editor": editor, "keys": [{"name": "MINE", "prefect_secret": "absent"}]})
    assert generate().codes == ["ACCESS_DENIED"]


def test_the_example_editor_is_clean_until_a_fault_is_planted(suite, tmp_path):
    cases = ["clean", {"id": "slips", "parameters": {"slip": 1}}, {"id": "lossy", "parameters": {"export": "jpeg"}}]
    path = suite(cases, {"editor": EXAMPLE}, boundaries=["composite", "export"])
    wall = np.linspace(60, 160, 96).astype(np.uint8)[:, None] + np.zeros_like(source())
    save(tmp_path / "source.png", np.where(mask()[..., None], edited(), wall))  # something to remove
    summary = flows.generate(path, "v1", store=tmp_path / "store")
    assert [(case.status, case.earliest_boundary) for case in summary.cases] == [
        ("PASS", None),
        ("FAIL", "composite"),
        ("FAIL", "export"),
    ]


def test_run_never_calls_the_editor(suite, cli, tmp_path):
    suite(["g"], {"editor": SCRIPTED})
    assert cli("run", "suite.yaml", "--json").codes == ["INVALID_SUITE"]
    assert calls(tmp_path) == []


def test_prefects_default_retries_repeat_no_flow():
    with temporary_settings({PREFECT_FLOW_DEFAULT_RETRIES: 2}):
        assert (flow(lambda: None).retries, pixelfence_flow("any")(lambda: None).retries) == (2, 0)


def test_a_deployments_own_retry_pays_for_no_call_twice(suite, tmp_path):
    path = suite(["bbb"], {"editor": SCRIPTED, "max_attempts": 3})
    with pytest.raises(VerificationError, match="2 are used"):
        flows.generate.with_options(retries=2)(path, "v1", max_calls=2, store=tmp_path / "store")
    assert len(calls(tmp_path)) == 2


def test_the_flow_can_demand_a_lock(suite, tmp_path):
    with pytest.raises(VerificationError, match=r"suite\.lock does not exist"):
        flows.generate(suite(["g"], {"editor": SCRIPTED}), "v1", locked=True, store=tmp_path / "store")


def test_a_size_that_the_model_cannot_return_is_paid_for_only_under_a_reframing_contract(suite, generate, tmp_path):
    cases = [
        "exact",
        {"id": "boxes", "contract": "instruction", "mask": {"boxes": [MASK_BOX]}},
        {"id": "auto", "contract": "instruction", "mask": "auto"},
    ]
    with image_server([edited()] * 2) as server:
        editor = {"openai": {"model": "gpt-image-2.6-flare", "base_url": server.url}}
        suite(cases, {"editor": editor, "concurrency": 1})
        refused, *others = generate().json["cases"]
    assert (refused["findings"][0]["code"], "`reframe`" in refused["findings"][0]["message"]) == ("SIZE_MISMATCH", True)
    assert "ERROR" not in [case["status"] for case in others]
    assert [("mask" in seen.fields, seen.fields["size"]) for seen in server.requests] == [
        (True, b"1008x672"),  # the smallest with the source's shape
        (False, b"1008x672"),
    ]
