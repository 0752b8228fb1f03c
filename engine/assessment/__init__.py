"""The adaptive assessment: choose a question, take its answer, stop, and give a result."""

from engine.assessment.assessment import Assessment
from engine.assessment.result import AssessmentResult, Trial
from engine.assessment.settings import MAX_QUESTIONS, Settings
from kst.answers import DONT_KNOW

__all__ = ["DONT_KNOW", "MAX_QUESTIONS", "Assessment", "AssessmentResult", "Settings", "Trial"]
