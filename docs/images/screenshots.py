"""What the scripts that photograph a report share."""

import io
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page

from tests.reports.browser import chromium

DATA = Path(__file__).resolve().parents[3] / "shared/data"


@contextmanager
def report_of(command: str, *, folder: Path, height: int) -> Iterator[Page]:
    """Run `pixelfence COMMAND` in the folder, and open the report that it writes."""
    with TemporaryDirectory() as out:
        subprocess.run(
            [sys.executable, "-m", "pixelfence.cli", *shlex.split(command), "--out", out], cwd=folder, check=False
        )
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": height})
            page.set_default_timeout(300_000)
            page.goto(Path(out, "report.html").as_uri())
            yield page


def save(page: Page, name: str) -> None:
    """Beside this script. Name a page of photographs .jpg, and one of drawings .png."""
    page.mouse.move(0, 0)
    shot, file = Image.open(io.BytesIO(page.screenshot())).convert("RGB"), Path(__file__).with_name(name)
    if file.suffix == ".png":
        shot.quantize(256, Image.Quantize.FASTOCTREE).save(file, optimize=True)
    else:
        shot.save(file, quality=85, subsampling=0, optimize=True)
