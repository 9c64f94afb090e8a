"""A bounded set of past states, from which a replay reaches any other."""

from collections import deque
from collections.abc import Callable
from copy import copy
from typing import Self

from annviz.training.learner import Learner

BUDGET = 64 * 2**20  # bytes


class Checkpoints:
    """Evenly spread ones make any update quick to reach, and the latest ones make a step back instant."""

    def __init__(self, start: Learner) -> None:
        room = BUDGET // (5 * start.network.parameters.nbytes)  # with a rule's memory, and the last step
        self._most = min(max(room, 2), 1024)
        self._spread = [start]
        self._spacing = 1
        self._latest: deque[Learner] = deque(maxlen=min(max(room // 4, 1), 16))

    def add(self, state: Learner) -> None:
        """Keeps the state, which must not be changed afterwards."""
        self._latest.append(state)
        if state.progress.updates >= self._spread[-1].progress.updates + self._spacing:
            self._spread.append(state)
            if len(self._spread) > self._most:
                self._spread = self._spread[::2]
                self._spacing = state.progress.updates // (len(self._spread) - 1)

    def latest(self, fits: Callable[[Learner], bool]) -> Learner:
        """The furthest state that fits, or else the start."""
        states = filter(fits, (*self._spread, *self._latest))
        return max(states, key=lambda state: state.progress.updates, default=self._spread[0])

    def spread(self, most: int) -> list[Learner]:
        """At most that many states, evenly spread over the run."""
        return self._spread[:: len(self._spread) // most + 1] if most else []

    def sample(self, most: int) -> list[Learner]:
        """About that many states in order, the latest among them."""
        states = (*self.spread(most), *self._latest)
        return sorted(states, key=lambda state: state.progress.updates)

    def cut(self, update: float) -> Self:
        """A set of its own without the states after that update."""
        twin = copy(self)
        twin._spread = [state for state in self._spread if state.progress.updates <= update]
        twin._latest = deque((s for s in self._latest if s.progress.updates <= update), self._latest.maxlen)
        return twin
