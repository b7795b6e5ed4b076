from pathlib import Path

import numpy as np
from PIL import Image

from tests.verifier.kept.test_keep import OUTLINE, SOURCE, can, staged

SUITE = """
name: shop
contract: instruction
source: can.png
artifacts: "{case}.png"
cases:
  - {id: intact, keep: "{case}-mask.png"}
  - {id: redrawn, keep: [90, 50, 230, 270]}
"""


def test_a_suite_keeps_things_and_a_replay_needs_no_mask_file(cli, prefect):
    mask = OUTLINE * np.uint8(255)
    for name, pixels in {
        "can": SOURCE,
        "intact": staged(can()),
        "redrawn": staged(can(logo=5)),
        "intact-mask": mask,
    }.items():
        Image.fromarray(pixels).save(f"{name}.png")
    Path("suite.yaml").write_text(SUITE)
    first = cli("run", "suite.yaml", "--out", "report", "--json")
    Path("intact-mask.png").unlink()
    for done in (first, cli("replay", "latest", "--json")):
        assert [(case["status"], [f["code"] for f in case["findings"]]) for case in done.json["cases"]] == [
            ("PASS", []),
            ("FAIL", ["KEPT_CHANGED"]),
        ]
    assert "intact-mask.png" in cli("run", "suite.yaml", "--json").out
    bisected = cli(
        "bisect",
        "can.png",
        "a=intact.png",
        "b=redrawn.png",
        "--contract",
        "instruction",
        "--keep",
        "90,50,230,270",
        "--json",
    )
    assert bisected.json["earliest_boundary"] == "b"
