"""How benchmarks state a figure."""

import statistics
from collections.abc import Sequence


def median_and_range(values: Sequence[float]) -> str:
    """Such as "98.7 (96.1 to 104)"."""
    figures = (statistics.median(values), min(values), max(values))
    return "{} ({} to {})".format(*(f"{x:.0f}" if x >= 100 else f"{x:.3g}" for x in figures))
