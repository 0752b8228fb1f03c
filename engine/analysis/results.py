"""What the results of all analyses have beyond `Result`: a summary, and for some a report."""

from abc import abstractmethod
from typing import Any

from kst.files import PathLike, write_text
from kst.results import Result


class AnalysisResult(Result):
    @property
    @abstractmethod
    def summary(self) -> str:
        """The conclusion, as one paragraph of plain words."""

    def to_dict(self) -> dict[str, Any]:
        """The summary and all the figures as plain data, as `--json` prints them."""
        return {"summary": self.summary} | super().to_dict()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary}>"


class ResultWithReport(AnalysisResult):
    @abstractmethod
    def report(self) -> str:
        """One HTML page, which needs no other file, no script and no network."""

    def write_report(self, path: PathLike) -> None:
        """Save `report()` at `path`. An older file is replaced only once the new one is whole."""
        write_text(path, self.report())
