import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from engine.log import roster
from engine.log.store import Log


def value(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchone()[0]


def test_a_backup_has_what_is_committed_while_another_writes(cli, room, tmp_path):
    roster.enrol(room.log, ["Ada"])
    (tmp_path / "copies").mkdir()
    with room.log.writing():
        roster.enrol(room.log, ["Ben"])
        copy = Path(cli.json("backup", room.log.path, "copies")["file"])
    assert list(copy.parent.iterdir()) == [copy] and copy.name.startswith("class-20")
    assert copy.stat().st_mode & 0o777 == 0o600
    assert value(copy, "PRAGMA journal_mode") == "wal"
    with Log(copy) as log:
        assert [student.name for student in roster.students(log)] == ["Ada"]


def test_a_backup_migrates_nothing_and_replaces_nothing(cli, course, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "stored/format1/log.db", "old.db")
    cli("backup", "old.db", "copy.db")
    assert [value(name, "PRAGMA user_version") for name in ("old.db", "copy.db")] == [1, 1]
    assert "replaces nothing" in cli.error("backup", "old.db", "copy.db")
    assert "no folder" in cli.error("backup", "old.db", "nowhere/copy.db")
    assert "not a kst log" in cli.error("backup", course, "other.db")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.db", "course.toml", "old.db"]
