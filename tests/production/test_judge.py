"""The real model, on a Dask worker and behind a real chat server."""

import pytest
from distributed import Client

from tests.production.llama import llama_server
from tests.production.servers import DaskCluster


@pytest.fixture
def pair(data):
    """A green bowl was added."""
    return [next((data / "instruction/unknown-parrot2").glob(f"{role}.*")) for role in ("source", "candidate")]


def test_a_worker_loads_the_model_once_for_all_its_edits(cli, judge_model, pair, prefect, tmp_path):
    def loads():
        from pixelfence.verifier.judge.embedded import _load

        return _load.cache_info()

    instructions = {"a": "add a green bowl", "b": "add a laptop", "c": "remove the bowl"}
    rows = "".join(f"{pair[0]},{pair[1]},{editor},{text}\n" for editor, text in instructions.items())
    (tmp_path / "edits.csv").write_text("source,candidate,editor,instruction\n" + rows)
    with DaskCluster(tmp_path) as cluster:
        cluster.add_worker()
        done = cli("rank", "edits.csv", "--runner", "dask", "--scheduler", cluster.address, "--workers", 1, "--json")
        with Client(cluster.address) as client:
            [counts] = client.run(loads).values()
    found = {edit["editor"]: edit["opinion"] for job in done.json["jobs"] for edit in job["edits"]}
    assert found == {"a": "clean", "b": "not_done", "c": "not_done"}
    assert (counts.misses, counts.hits) == (1, 2)


def test_llama_cpp_sees_what_came_and_gives_its_odds(cli, judge_model, pair, tmp_path):
    """Asked for the opposite of what was done, since that takes the fewest questions."""
    with llama_server(judge_model, tmp_path) as url:
        flags = ["--instruction", "remove the bowl", "--judge", url, "--judge-model", "smolvlm", "--json"]
        done = cli("check", *pair, "--contract", "instruction", *flags).json
    assert (done["status"], done["opinion"]) == ("REVIEW", "not_done")
    assert "“bowl” came instead" in done["judgment"]["reason"]
    assert any(0 < abs(asked["answer"]) < 6 for asked in done["judgment"]["questions"])  # a bare yes or no is 6
