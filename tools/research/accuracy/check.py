"""One line of the accuracy table."""

from dataclasses import dataclass

from tools.evaluation.rates import Rate


@dataclass(frozen=True)
class Check:
    data: str
    measure: str
    rate: Rate
    most: float | None = None  # the target, as a share; without one the rate is only reported

    @property
    def holds(self) -> bool:
        return self.most is None or (self.rate.total > 0 and self.rate.share <= self.most)

    @property
    def target(self) -> str:
        if self.most is None:
            return ""
        return f"≤ {100 * self.most:g}%" if self.most else "none"
