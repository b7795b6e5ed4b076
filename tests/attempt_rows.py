"""The `attempts` table of a run, written in short."""

import pandas as pd

from pixelfence.evidence.analysis.result_tables import COLUMNS

_STATUSES = {"P": "PASS", "F": "FAIL", "E": "ERROR", "R": "REVIEW"}


def request(case, statuses, name="r1", *, delivered=True, **columns):
    """One row for each letter of `statuses`; a dash is an attempt that was not logged."""
    return [
        {
            "run_id": "a",
            "suite": "s",
            "lane": "stored",
            "case": case,
            "request": name,
            "attempt": number,
            "disposition": "delivered" if delivered and number == len(statuses) else "rejected",
            "status": _STATUSES[letter],
            "pixel_sha256": letter,
            "transport_retries": 0,
        }
        | columns
        for number, letter in enumerate(statuses, 1)
        if letter != "-"
    ]


def table(*requests):
    rows = [row for rows in requests for row in rows]
    return pd.DataFrame(rows, columns=list(COLUMNS["attempts"]), dtype=object).astype(COLUMNS["attempts"])


def cases(*statuses):
    return table(*(request(f"c{index}", letters) for index, letters in enumerate(statuses)))
