"""How the user is studying a stage: in which notation, at which place, and whether as practice."""

from dataclasses import dataclass, field

from annviz.experiment.locations import Location
from annviz.stepping.explain import Explanation, Notation, TraceSymbols, explain
from annviz.stepping.explain.equation import Equation
from annviz.stepping.stages import INPUT, Grain, Stage, neighbour
from annviz.stepping.walkthrough import Walk


@dataclass
class Study:
    notation: Notation = Notation.SAMPLE
    decimals: int = 4
    selected: Location | None = None
    is_practice: bool = False
    _solved: set[object] = field(default_factory=set)
    _explained: tuple[object, Explanation] | None = None

    @property
    def in_batch_notation(self) -> bool:
        """Whether the formulas are for the whole batch. Never in practice, which asks for single numbers."""
        return self.notation is Notation.BATCH and not self.is_practice

    def explanation(self, walk: Walk, pointed: Location | None = None) -> Explanation:
        notation = Notation.BATCH if self.in_batch_notation else Notation.SAMPLE
        key = (walk, notation, self.selected, pointed)
        if self._explained is None or self._explained[0] != key:
            symbols = TraceSymbols(walk.trace, walk.batch, walk.row, notation, self.selected, pointed)
            self._explained = (key, explain(symbols, walk.stage))
        return self._explained[1]

    def neuron_worked_out(self, walk: Walk) -> int:
        """Returns the neuron of the stage's layer that the formulas for one sample are about."""
        symbols = TraceSymbols(walk.trace, walk.batch, walk.row, Notation.SAMPLE, self.selected, None)
        return symbols.neurons(walk.stage)[0]

    def question(self, walk: Walk | None) -> Equation | None:
        """Returns, in practice, the first result of this stage that the student has yet to find."""
        if not (walk and self.is_practice):
            return None
        asked = (each for each in self.explanation(walk).equations if each.common_mistakes is not None)
        return next((each for each in asked if _key(each) not in self._solved), None)

    def solve(self, equation: Equation) -> None:
        self._solved.add(_key(equation))

    def practise(self, is_on: bool) -> None:
        self.is_practice = is_on
        self._solved.clear()

    def shown_stage(self, walk: Walk) -> Stage:
        """Returns the stage whose results may be seen, which is the one before while a question is open."""
        if not self.question(walk):
            return walk.stage
        grain = Grain.LAYER if walk.stage.neuron is None else Grain.NEURON
        return neighbour(walk.stage, -1, grain, walk.trace.network.sizes) or INPUT

    def error(self, walk: Walk, layer: int) -> tuple[str, list[float]]:
        """Returns the letter and the values of what flows back through a layer.

        δ is the derivative by z. Δ is that by A, and has the row's share of the batch's loss in it.
        """
        if self.in_batch_notation:
            return "Δ", (walk.row.grad_h[layer][0] * walk.trace.share).tolist()
        return "δ", walk.row.delta[layer][0].tolist()


def _key(equation: Equation) -> object:
    return equation.result.symbol, equation.result.value
