"""What the locator asks of a neural network. Loading one is the business of `device.models`."""

from collections.abc import Callable, Sequence

from device.pipeline.arrays import Floats, Grey

# From an image, channels × height × width, to the network's outputs for that one image.
Network = Callable[[Grey], Sequence[Floats]]
