"""Take judged.jpg again, after `pixelfence models download judge`: python -m docs.images.judged"""

from tests.reports.browser import settle

from .screenshots import DATA, report_of, save

INSTRUCTION = "add a green bowl on the branch"
COMMAND = f"check source.png candidate.png --contract instruction --instruction '{INSTRUCTION}'"

with report_of(COMMAND, folder=DATA / "instruction/unknown-parrot2", height=800) as page:
    settle(page)
    save(page, "judged.jpg")
