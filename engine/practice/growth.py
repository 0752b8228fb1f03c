"""A state that grows a notion at a time, also where the structure has only larger steps."""

from kst.bits import union
from kst.structures.family import Family


class Growth:
    """`open` holds the notions that can be learned next. All sets are bits of notions."""

    def __init__(self, family: Family, state: int, learned: int = 0) -> None:
        self.state = state
        self.learned = learned  # may be ahead of the state, until a larger step is complete
        self._family = family
        self._fringe = family.outer_fringe(state)
        self._advance()

    def learn(self, notion: int) -> None:
        self.learned |= 1 << notion
        self._advance()

    def _advance(self) -> None:
        family = self._family
        while True:
            if done := self._fringe & self.learned:
                notion = done.bit_length() - 1
                self._fringe = family.fringe_after(self.state, self._fringe, notion)
                self.state |= 1 << notion
                continue
            steps = [self._fringe] if self._fringe else family.next_steps(self.state)
            complete = next((step for step in steps if not step & ~self.learned), None)
            if complete is None:
                self.open = union(steps) & ~self.learned
                return
            self.state |= complete
            self._fringe = family.outer_fringe(self.state)
