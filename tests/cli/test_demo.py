"""The demo's stops that need no server. `test_run.py` runs the whole command."""

import shlex
from pathlib import Path

import numpy as np
import pytest
import typer

from pixelfence.cli.demo import pipeline, tour
from pixelfence.cli.demo.scene import VIDEO_FRAMES, empty_street, street_frames
from pixelfence.reports.output_folder import OutputFolder


@pytest.fixture
def folder(cli):
    folder = OutputFolder(Path("my demo"), kind="demo")
    folder.write("scene/photo.png", pipeline.png(pipeline.table_with("red")))
    folder.write("scene/street.mp4", pipeline.h264((frame for frame, _ in street_frames()), 14))
    return folder


@pytest.mark.parametrize(("visit", "code"), [(tour.instruction_edit, 3), (tour.video_edit, 1)])
def test_a_stop_names_a_page_that_exists_and_a_command_that_runs_again(visit, code, folder, cli):
    stop = visit(folder)
    said = dict(line.split(maxsplit=1) for line in stop.lines)
    assert stop.problem is None
    assert Path(said["Open"]).is_file()
    assert cli(*shlex.split(said["Again"])[1:]).code == code


def test_a_planted_fault_that_is_not_found_is_a_problem(folder, monkeypatch):
    monkeypatch.setattr(tour, "by_instruction", lambda cup, _: pipeline.by_instruction(cup, ()))
    monkeypatch.setattr(tour, "remove_van", lambda: pipeline.h264([np.asarray(empty_street())] * VIDEO_FRAMES, 20))
    assert "the logo" in tour.instruction_edit(folder).problem
    assert "frames" in tour.video_edit(folder).problem


def test_a_check_that_cannot_run_ends_the_demo(folder, capsys):
    (folder.path / "scene/photo.png").unlink()
    with pytest.raises(typer.Exit) as stopped:
        tour.instruction_edit(folder)
    assert stopped.value.exit_code == 2
    assert "photo.png" in capsys.readouterr().err
