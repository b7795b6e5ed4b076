"""Which of an attempt log's unread columns cannot be a needed one under another name."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

# When, who, where and how. Any other name is doubted, so a gap here costs an error and never a wrong verdict.
_BACKGROUND = re.compile(
    r"(ts|time_?stamp|date|time|date_?time|(created|started|finished|ended|updated|logged)(_?(at|on))?|(start|end)_time"
    r"|user|customer|account|tenant|client|operator|email|session|trace|host|worker|gpu|region|env|environment|level"
    r"|model|provider|prompt|seed|duration|notes?|comments?)(_?(id|name|version|ms|utc))?"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.,+ -]+(Z|UTC)?)?")
_STATUS = re.compile("deliver|reject|fail", re.IGNORECASE)
_FILE = re.compile(r"://|\.(png|jpe?g|webp|avif|tiff?|hei[cf]|gif|bmp|mp4|mov|mkv|webm)$", re.IGNORECASE)


def background_columns(rows: Sequence[Mapping[str, str]], read: Collection[str]) -> set[str]:
    """Such as a timestamp or a user id. Whatever its name, a column that holds a file or a status is not one."""

    def is_background(column: str) -> bool:
        texts = (row.get(column, "") for row in rows)
        if _BACKGROUND.fullmatch(column):
            return not any(_FILE.search(text) or (text.isalpha() and _STATUS.match(text)) for text in texts)
        # A date on some rows only, or one called `delivered_at`, says which were delivered.
        return not _STATUS.search(column) and all(map(_DATE.fullmatch, texts))

    return set(filter(is_background, {column for row in rows for column in row}.difference(read)))
