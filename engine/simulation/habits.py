"""Ways in which some simulated students break the model's assumptions."""

from dataclasses import asdict, dataclass
from numbers import Real

from kst.errors import KstError

RUSHED_CARELESS = 0.35
EAGER_GUESS = 0.15
SKIPPED = 0.05  # the chance, for each notion, of lacking it alone, or of knowing it too early


@dataclass(frozen=True)
class Habits:
    """The share of students with each habit. A student may have several.

    Those who are `rushing` slip at least 35% of the time. Those who are `guessing` never say
    "I don't know", and are right on at least 15% of what they do not know. Those who are `skipping`
    break prerequisites: they lack 5% of their notions, and know 5% of those one step out of reach.
    """

    rushing: float = 0.0
    guessing: float = 0.0
    skipping: float = 0.0

    def __post_init__(self) -> None:
        for name, share in asdict(self).items():
            if not (isinstance(share, Real) and 0 <= float(share) <= 1):
                raise KstError(f"`{name}=` is a share of the students, from 0 to 1, not {share!r}.")

    def stated(self) -> dict[str, float]:
        return {name: float(share) for name, share in asdict(self).items() if share}
