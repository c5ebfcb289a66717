"""Four drawn hands, for the daemon's warm-up and for the benchmark."""

from pathlib import Path

# `tools.demo.hands.Hand(n, left=n % 2 == 0).show()` for n from 1 to 4, saved as JPEG of quality 80.
DRAWN = sorted(Path(__file__).parent.glob("*.jpg"))
