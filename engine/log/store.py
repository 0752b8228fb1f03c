"""The log, and what its assessments refer to: models, runs, items and students."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from engine.log.database import (
    checkpoint_if_due,
    connect,
    empty_write_ahead_file,
    explained,
    explaining,
    keep_private,
    transaction,
)
from engine.log.errors import SharedNameError
from engine.practice.walk import WalkRule
from kst.errors import KstError
from kst.files import PathLike

if TYPE_CHECKING:
    from kst.models.model import Model

Source = Literal["simulated", "imported", "live"]

ANSWER_CODE = "correct + 2 * dont_know"  # in SQL: an answer's code, as in `kst.answers`
QUESTION_NAME = "(SELECT name FROM question_names WHERE id = question)"  # in SQL, of an answer
IS_SIMULATED = "ifnull(json_extract(details, '$.simulated'), source = 'simulated')"  # of a run
# In SQL: whether a row of `students` is in the class that a parameter names, or in any for NULL.
IN_COHORT = (
    "(SELECT wanted IS NULL OR wanted = students.cohort OR EXISTS (SELECT 1 FROM memberships "
    "WHERE (student, cohort) = (students.id, wanted)) FROM (SELECT ? AS wanted))"
)


def joining_names(table: str) -> str:
    """SQL that joins `items`, with today's names, to a table that is joined to `assessments`."""
    return (
        f"LEFT JOIN renames ON renames.run = assessments.run AND former = {table}.item "
        f"JOIN items ON items.id = ifnull(renames.item, {table}.item)"
    )


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def renaming_items(settings: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """An assessment's settings, with other names for the items that it may ask."""
    if not (names and settings.get("items")):
        return settings
    return settings | {"items": [names.get(item, item) for item in settings["items"]]}


@dataclass(frozen=True, eq=False)
class Run:
    """Assessments that share a model and settings. Its items have today's names."""

    id: int
    source: Source
    title: str
    model_id: int
    settings: dict[str, Any]  # for `Assessment`
    walk_rule: WalkRule
    details: dict[str, Any]
    item_ids: dict[str, int]  # in the order of the model's items
    course: int | None = None  # of a live run
    renamed: dict[str, str] = field(default_factory=dict)  # today's names, by the logged ones

    @cached_property
    def item_names(self) -> dict[int, str]:
        return {id: name for name, id in self.item_ids.items()}

    @cached_property
    def logged_names(self) -> dict[str, str]:
        """The inverse of `renamed`."""
        return {now: was for was, now in self.renamed.items()}

    @property
    def is_simulated(self) -> bool:
        """Simulated students stay so when they are exported and imported."""
        return bool(self.details.get("simulated", self.source == "simulated"))


class Log:
    """The SQLite file of assessments, for use in a `with` block by one thread at a time.

    An existing file is added to and never overwritten, and one of an earlier format is migrated.

    Parameters
    ----------
    path : str or path
    create : bool, default False
        Start the log if there is none. It can then be read by its owner alone.

    Attributes
    ----------
    db : sqlite_utils.Database
        For queries of your own.
    clock : callable
        Gives the present in seconds since 1970, for all that is logged. A simulation replaces it.

    Examples
    --------
    >>> import tempfile
    >>> import engine, kst
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     structure = kst.Structure.from_prerequisites([("a", "b")])
    ...     _ = engine.simulate(structure, 3, f"{folder}/study.db", settled=None, max_questions=4)
    ...     with engine.Log(f"{folder}/study.db") as log:
    ...         log.db["assessments"].count
    3
    """

    def __init__(self, path: PathLike, create: bool = False) -> None:
        self.path = Path(path)
        self._file = self.path.resolve()
        self.clock: Callable[[], float] = time.time
        with explaining(self.path):
            self.db = connect(self.path, create)
        self.run = lru_cache(64)(self._run)
        self._model = lru_cache(16)(self._load_model)
        self._renames = cache(self._load_renames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if message := explained(error, self.path):
            raise message from None

    def close(self) -> None:
        """Close the file, as leaving the `with` block does."""
        self.db.close()

    def gather(self) -> bool:
        """Move everything from the `-wal` file into the log's own. False if it is being read."""
        with explaining(self.path):
            return empty_write_ahead_file(self.db)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and on disk when the outermost block ends."""
        with explaining(self.path), transaction(self.db):
            yield
        if not self.db.conn.in_transaction:
            checkpoint_if_due(self.db, self._file)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries see the log as it was at the first, whoever writes meanwhile."""
        is_inside = self.db.conn.in_transaction
        with explaining(self.path), nullcontext() if is_inside else self.db.atomic():
            yield

    def now(self) -> str:
        """The present by `clock`, as ISO text in UTC, to the second."""
        return datetime.fromtimestamp(self.clock(), UTC).isoformat(timespec="seconds")

    def exact_now(self) -> str:
        """The present to the microsecond, for what is put in order with practice from elsewhere."""
        return datetime.fromtimestamp(self.clock(), UTC).isoformat()

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first value that the query `sql` gives with its `parameters`, or None."""
        row = self.db.conn.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def insert(self, table: str, **row: Any) -> int:
        """Add a row to a `table` inside `writing`, and give its id."""
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.db.conn.execute(sql, tuple(row.values())).lastrowid or 0

    def find_or_insert(self, table: str, key: Mapping[str, Any], **rest: Any) -> int:
        """The id of the row of a `table` with this `key`. A new one also gets the other columns."""
        where = " AND ".join(f"{column} = ?" for column in key)
        with nullcontext() if self.db.conn.in_transaction else self.writing():
            found = self.value(f"SELECT id FROM {table} WHERE {where}", *key.values())
            return int(found or self.insert(table, **key, **rest))

    def add_student(self, name: str, cohort: str = "", outside_id: str | None = None) -> int:
        """The id of a student of the class `cohort`, who is added if new.

        `outside_id` is what a file or a caller calls the student, and decides alone who is meant.
        Without one the name decides, and `SharedNameError` is raised if several students have it.
        """
        if outside_id is not None:
            key = {"cohort": cohort, "outside_id": outside_id}
            return self.find_or_insert("students", key, name=name)
        with nullcontext() if self.db.conn.in_transaction else self.writing():
            sql = (
                "SELECT id FROM students WHERE cohort = ?1 AND name = ?2 UNION ALL SELECT id FROM "
                "memberships AS own JOIN students ON id = student "
                "WHERE own.cohort = ?1 AND name = ?2"
            )
            found: list[int] = [id for (id,) in self.db.execute(sql, [cohort, name])]
            if len(found) > 1:
                raise SharedNameError(
                    f"The class {cohort!r} has {len(found)} students named {name!r}. "
                    "Give the id of the one you mean."
                )
            return found[0] if found else self.insert("students", cohort=cohort, name=name)

    def question_id(self, name: str) -> int:
        """The id of a question's name, which is added if new."""
        return self.find_or_insert("question_names", {"name": name})

    def add_run(
        self,
        source: Source,
        title: str,
        model: "Model",
        settings: Mapping[str, Any],
        walk_rule: WalkRule | None = None,
        details: Mapping[str, Any] | None = None,
        course: int | None = None,
    ) -> Run:
        """The run with just these ingredients, whatever its title, which is added if new.

        Parameters
        ----------
        source : {"simulated", "imported", "live"}
        title : str
        model : kst.Model
        settings : mapping
            Those of `Assessment`.
        walk_rule : WalkRule, optional
        details : mapping, optional
            Whatever else sets the run apart, such as a simulation's seed.
        course : int, optional
            The id of the course that a live run serves.
        """
        with self.writing():
            row: dict[str, Any] = {
                "source": source,
                "model": self._add_model(model),
                "settings": as_json(settings),
                "walk_rule": as_json(asdict(walk_rule or WalkRule())),
                "details": as_json(details or {}),
            }
            key = {"digest": digest_of(as_json(row))}
            had_real_names = self.value(f"SELECT 1 FROM runs WHERE NOT {IS_SIMULATED}")
            row |= {"title": title, "created": self.now(), "course": course}
            run = self._run(self.find_or_insert("runs", key, **row))
            if not (had_real_names or run.is_simulated):
                keep_private(self.path)
            return run

    def _add_model(self, model: "Model") -> int:
        text = as_json(model.to_dict())
        model_id = self.find_or_insert("models", {"digest": digest_of(text)}, model=text)
        self.db.conn.executemany(
            "INSERT OR IGNORE INTO model_items VALUES (?, ?, ?)",
            [
                (model_id, position, self.find_or_insert("items", {"name": item}))
                for position, item in enumerate(model.structure.items)
            ],
        )
        return model_id

    def runs(self) -> list[Run]:
        """All simulations, imports and served versions of a course, the oldest first."""
        return [self.run(id) for (id,) in self.db.execute("SELECT id FROM runs ORDER BY id")]

    def _run(self, run_id: int) -> Run:
        sql = (
            "SELECT source, title, model, course, settings, walk_rule, details "
            "FROM runs WHERE id = ?"
        )
        if (row := self.db.execute(sql, [run_id]).fetchone()) is None:
            raise KstError(f"{self.path}: There is no run {run_id}.")
        settings, walk_rule, details = map(json.loads, row[4:])
        sql = (
            "SELECT name, id FROM model_items JOIN items ON id = item "
            "WHERE model = ? ORDER BY position"
        )
        renamed = self._renames().get(run_id, {})
        item_ids = {renamed.get(name, name): id for name, id in self.db.execute(sql, [row[2]])}
        source, title, model, course = row[:4]
        settings, rule = renaming_items(settings, renamed), WalkRule(**walk_rule)
        return Run(run_id, source, title, model, settings, rule, details, item_ids, course, renamed)

    def _load_renames(self) -> dict[int, dict[str, str]]:
        """Read all at once, so that the runs agree whatever another process renames meanwhile."""
        renames: dict[int, dict[str, str]] = {}
        for run, was, now in self.db.execute(
            "SELECT run, was.name, now.name FROM renames "
            "JOIN items AS was ON was.id = former JOIN items AS now ON now.id = item"
        ):
            renames.setdefault(run, {})[was] = now
        return renames

    def read_names_again(self) -> None:
        """Take up the renames that were logged since the runs were first read."""
        self._renames.cache_clear()
        self.run.cache_clear()

    def model(self, run: Run) -> "Model":
        """The model that a run used, with today's names for its items."""
        return self._model(run.model_id, tuple(run.renamed.items()))

    def _load_model(self, model_id: int, renamed: tuple[tuple[str, str], ...]) -> "Model":
        from kst.formats.model_file import with_item_names
        from kst.models.model import Model  # Numba is slow to import

        data = json.loads(self.value("SELECT model FROM models WHERE id = ?", model_id))
        return Model.from_dict(with_item_names(data, dict(renamed)) if renamed else data)
