"""Item names as users give them: checked, and turned into positions."""

from collections import Counter
from collections.abc import Iterable, Set

from kst.bits import mask_of
from kst.errors import KstError, TooLargeError, UnknownItemError, quoted, suggestion

MAX_ITEMS = 5_000


def name_list(names: Iterable[str]) -> list[str]:
    """The names in their order; a set, which has none, is sorted."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise KstError(f"Expected a collection of item names, not {names!r}. Write [{names!r}].")
    listed = list(names)
    for name in listed:
        if not isinstance(name, str) or not name:
            raise KstError(f"An item's name must be a string that is not empty, not {name!r}.")
    return sorted(listed) if isinstance(names, Set) else listed


class Domain:
    """The items of a structure, in order."""

    def __init__(self, items: Iterable[str]) -> None:
        self.items = tuple(map(str, name_list(items)))
        self.positions = {item: index for index, item in enumerate(self.items)}
        if not self.items:
            raise KstError("A structure needs at least one item.")
        if len(self.items) > MAX_ITEMS:
            raise TooLargeError(f"There are {len(self.items):,} items; the limit is {MAX_ITEMS:,}.")
        if len(self.positions) < len(self.items):
            repeated = [item for item, count in Counter(self.items).items() if count > 1]
            raise KstError(f"These items are listed more than once: {quoted(repeated)}.")

    def position(self, item: str) -> int:
        try:
            return self.positions[item]
        except (KeyError, TypeError):
            message = f"{item!r} is not one of the items.{suggestion(item, self.items)}"
            raise UnknownItemError(message) from None

    def mask(self, items: Iterable[str]) -> int:
        return mask_of(map(self.position, name_list(items)))
