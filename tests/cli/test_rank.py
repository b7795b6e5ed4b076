import numpy as np
import pytest
import yaml

from pixelfence.evidence.analysis.ranking.standings import rank_run
from pixelfence.evidence.store.runs import StoredRun
from pixelfence.evidence.store.store import Store
from pixelfence.evidence.suites.edit_table import plan_ranking
from pixelfence.flows.pipeline import run_directly
from pixelfence.verifier import Contract, VerificationError
from pixelfence.verifier.media import load_picture
from tests.judging import CORNER, LEFT, RIGHT, endpoint, save_outputs, table
from tests.pipelines import save

CONTRACT = Contract.from_file("instruction")


def ranked(folder, text, judge=None):
    (folder / "edits.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    store = Store.open(str(folder / "store"), create=True)
    return rank_run(StoredRun(store, run_directly(plan_ranking(str(folder / "edits.csv"), CONTRACT, judge), store)))


def opinions(ranking):
    return {edit.editor: (edit.opinion, edit.basis) for edit in ranking.jobs[0].edits}


def test_editors_are_ranked_by_what_most_changed_with_no_model(cli, tmp_path, prefect):
    save_outputs(tmp_path)
    save(tmp_path / "astray.png", table(teapot=LEFT, book=CORNER, vase=RIGHT))
    rows = {"idle": "idle", "<i>sloppy": "sloppy", "astray": "astray", "careful": "careful", "twin": "careful"}
    lines = "".join(f"source.png,{file}.png,{editor}\n" for editor, file in rows.items())
    (tmp_path / "edits.csv").write_text("source,candidate,editor\n" + lines)
    done = cli("rank", "edits.csv", "--out", "out", "--json")
    found = {edit["editor"]: edit["opinion"] for edit in done.json["jobs"][0]["edits"]}
    assert found == {
        "idle": "not_done",
        "<i>sloppy": "collateral",
        "astray": "not_done",
        "careful": "clean",
        "twin": "clean",
    }
    assert (done.code, [editor["name"] for editor in done.json["editors"]][:2]) == (0, ["careful", "twin"])
    assert not any(difference["significant"] for difference in done.json["differences"])
    proposed = load_picture(tmp_path / "out/mask-1.png").rgb8()[..., 0] > 0
    assert proposed[60:120, 40:100].all()
    assert not proposed[:, 130:].any()
    page = (tmp_path / "out/report.html").read_text()
    assert (page.count("<img"), "<i>" in page) == (6, False)
    cli("rank", "edits.csv", "--out", "out", "--evidence", "none")
    assert "<img" not in (tmp_path / "out/report.html").read_text()


def test_a_difference_on_enough_sources_is_more_than_chance(tmp_path):
    lines = []
    for number in range(6):
        for name, image in (("s", table(teapot=LEFT, book=CORNER)), ("a", table(book=CORNER)), ("b", table())):
            save(tmp_path / f"{name}{number}.png", image + np.uint8(number // 2) - np.uint8(3 * (number % 2)))
        lines += [f's{number}.png,{name}{number}.png,{name},"20,40,120,140"\n' for name in "ba"]
    ranking = ranked(tmp_path, "source,candidate,editor,box\n" + "".join(lines))
    best, [difference] = ranking.editors[0], ranking.differences
    assert (best.name, best.clean.count, best.clean.low) == ("a", 6, pytest.approx(6 / (6 + 1.96**2), abs=1e-3))
    assert (difference.better, difference.p_value, difference.significant) == ("a", 2 / 2**6, True)
    assert ranking.editors[1].typical_severity > 3


def test_a_judge_catches_what_all_editors_got_wrong(tmp_path):
    save_outputs(tmp_path)
    text = "source,candidate,editor,instruction\n" + "".join(
        f"source.png,careful.png,{e},remove the book\n" for e in "ab"
    )
    with endpoint() as server:
        assert opinions(ranked(tmp_path, text, server.judge))["a"] == ("not_done", "judge")
    assert opinions(ranked(tmp_path, text, "none"))["a"] == ("clean", "other editors")


def test_a_retry_is_not_averaged_in_and_a_missing_file_is_an_error(tmp_path):
    save_outputs(tmp_path)
    rows = ["sloppy.png;A;1", "careful.png;a ;2,0", "absent.png;b;1"]
    text = "sep=;\r\nSource;Candidate;Editor;Attempt;Box\r\n" + "".join(
        f"source.png;{r};[20, 40, 120, 140]\r\n" for r in rows
    )
    ranking = ranked(tmp_path, text.encode("utf-16"))
    first, second = sorted(ranking.editors, key=lambda editor: editor.name)
    assert (first.edits, first.clean.count, first.retries, first.clean_after_retries) == (1, 0, 1, 1)
    assert (ranking.status, second.error.share) == ("ERROR", 1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("source,candidate\na,b", "lacks editor"),
        ("source,candidate,editor\n", "lists no edits"),
        ("source,candidate,editor\na,,c", "line 2: `candidate` is empty"),
        ("source,candidate,editor\na,b,c\na,b,c", "line 3 repeats line 2"),
        ("source,candidate,editor,box\na,b,c,1 2 3", "line 2: `box`"),
        ("source,candidate,editor,attempt\na,b,c,first", "line 2: `attempt`"),
        ("source,candidate,editor,instuction\na,b,c,d", "Did you mean `instruction`"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, text, said):
    with pytest.raises(VerificationError, match=said):
        ranked(tmp_path, text)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("cup/source.png", "cup/{}.png"),
        ("cup.png", "cup_{}.png"),
        ("sources/cup.png", "{}/cup.png"),
        ("sources/cup.png", "outputs/{}/cup.png"),
        ("cup/source.png", "cup/{}/output.png"),
    ],
)
@pytest.mark.parametrize("editors", [("flux", "qwen"), ("model-a", "model-b")])
def test_init_takes_editors_for_alternatives(cli, tmp_path, source, output, editors):
    save(tmp_path / source, table(teapot=LEFT))
    for editor in editors:
        save(tmp_path / output.format(editor), table())
    drafted = cli("init", "--json").json
    assert (drafted["editors"], drafted["boundaries"]) == (list(editors), ["output"])
    assert [case["operation"] for case in yaml.safe_load((tmp_path / "suite.yaml").read_text())["cases"]] == list(
        editors
    )
    assert plan_ranking("edits.csv", CONTRACT).count == 2


def test_init_reads_a_prompt_and_can_be_overruled(cli, tmp_path):
    save_outputs(tmp_path / "cup")
    (tmp_path / "cup/prompt.txt").write_text("\ufeffremove the teapot, please\r\n")
    assert cli("init", "--pipeline", "--out", "stages.yaml", "--json").json["boundaries"] == [
        "careful",
        "idle",
        "sloppy",
    ]
    cli("init")
    assert '"remove the teapot, please"' in (tmp_path / "edits.csv").read_text()
    assert yaml.safe_load((tmp_path / "suite.yaml").read_text())["cases"][0]["prompt"] == "remove the teapot, please"
