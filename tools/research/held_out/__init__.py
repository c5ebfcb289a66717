"""Heads of the locator that were fitted without some people, so as to be measured on them."""

from collections.abc import Callable
from pathlib import Path

from device.models.networks import load_locator
from device.pipeline.locate.locator import Locator
from tools.research.datasets import COEP, PalmFolder

WITHOUT_FOLD = [Path(__file__).with_name(f"without-fold-{fold}") for fold in range(2)]
WITHOUT_COEP = Path(__file__).with_name("without-coep")
LEFT_OUT: dict[Path, Callable[[PalmFolder], bool]] = {
    WITHOUT_FOLD[0]: lambda palm: palm.fold == 0,
    WITHOUT_FOLD[1]: lambda palm: palm.fold == 1,
    WITHOUT_COEP: lambda palm: palm.dataset == COEP,
}


def unseen_by(palm: PalmFolder) -> Locator:
    """A locator that was not fitted on this palm's owner."""
    return load_locator(WITHOUT_FOLD[palm.fold])
