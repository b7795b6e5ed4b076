"""Take ranking.jpg again: python -m docs.images.ranking"""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

from .screenshots import DATA, report_of, save

JOBS = ("mesh", "robin", "mooncake")  # each was given to the same four editors

with TemporaryDirectory() as scratch:
    folder, rows = Path(scratch), [("source", "candidate", "editor", "instruction")]
    pairs = [
        (table.parent / pair["name"], pair)
        for table in sorted(DATA.glob("*/pairs.tsv"))
        for pair in csv.DictReader(table.read_text("utf-8").splitlines(), delimiter="\t")
    ]
    for job in JOBS:
        for files, pair in (each for each in pairs if each[0].name.endswith(f"-{job}")):
            [source], [candidate] = files.glob("source.*"), files.glob("candidate.*")
            if not (link := folder / f"{job}{source.suffix}").exists():
                link.symlink_to(source)
            rows.append((link.name, str(candidate), pair["editor"], pair["instruction"]))
    with (folder / "edits.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    with report_of("rank edits.csv --judge none", folder=folder, height=814) as page:
        page.wait_for_function("[...document.images].slice(0, 5).every(image => image.naturalWidth)")
        save(page, "ranking.jpg")
