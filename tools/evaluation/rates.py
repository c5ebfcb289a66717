"""A counted rate, with its exact interval."""

from dataclasses import dataclass

from scipy.stats import beta


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """The two-sided Clopper–Pearson interval, which takes the trials to be independent."""
        tail, rest = (1 - confidence) / 2, self.total - self.count
        low = beta.ppf(tail, self.count, rest + 1) if self.count else 0.0
        high = beta.ppf(1 - tail, self.count + 1, rest) if rest else 1.0
        return float(low), float(high)

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.count + other.count, self.total + other.total)

    def __str__(self) -> str:
        low, high = (f"{100 * bound:.3g}" for bound in self.interval())
        return f"{self.count:,} of {self.total:,} = {100 * self.share:.3g}% ({low}–{high}%)"
