"""Bringing a log to this release's format, one format after another."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlite_utils import Database

from kst.spelling import alike, folded

if TYPE_CHECKING:
    from items.bank import Bank

APPLICATION_ID = 0x4B53544C  # "KSTL"
VERSION = 2

_SCHEMA = Path(__file__).parent / "schema"  # N_*.sql takes a log from format N - 1 to N


def migrate(db: Database, found: int) -> None:
    """Call it inside a transaction, with foreign keys off: dropping a table must not cascade."""
    _define_question_name(db)
    for version in range(found + 1, VERSION + 1):
        for script in sorted(_SCHEMA.glob(f"{version}_*.sql")):
            db.executescript(script.read_text(encoding="utf-8"))
    if found == 1:
        _join_respelled_topics(db)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}")


def _join_respelled_topics(db: Database) -> None:
    """Format 1 took a name that changed only in letter case or spaces for another topic's."""
    today: dict[str, int] = {}
    for (run,) in db.execute("SELECT id FROM runs WHERE source = 'live' ORDER BY -id").fetchall():
        own = dict(db.execute("SELECT name, item FROM run_items WHERE run = ?", [run]).fetchall())
        twins = alike(list(own.keys() - today), list(today.keys() - own), folded)
        rows = [(run, own[was], today[now]) for was, now in twins.items()]
        db.conn.executemany("INSERT INTO renames VALUES (?, ?, ?)", rows)
        today |= {name: id for name, id in own.items() if name not in twins}


def _define_question_name(db: Database) -> None:
    @cache
    def bank(run: int) -> "Bank":
        from items.bank import Bank  # only logs that were served need it

        (content,) = db.execute(
            "SELECT content FROM runs JOIN course_versions AS versions "
            "ON versions.digest = json_extract(details, '$.course') WHERE runs.id = ?",
            [run],
        ).fetchone()
        return Bank(json.loads(content)["topics"], is_published=True)

    def question_name(run: int, item: str, seed: int | None) -> str | None:
        return None if seed is None else bank(run).question_name(item, seed)

    db.conn.create_function("question_name", 3, question_name)
