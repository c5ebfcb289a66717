import numpy as np
import pytest

from tools.demo.hands import Hand


def test_a_seed_always_gives_the_same_frame():
    frame = Hand(1).show(0)
    assert (frame.shape, frame.dtype) == ((480, 640), np.uint8)
    assert np.array_equal(frame, Hand(1).show(0))
    for other in (Hand(1).show(1), Hand(2).show(0), Hand(1, left=True).show(0)):
        assert not np.array_equal(frame, other)


@pytest.mark.parametrize("angle", [0, 90, 180, 290])
def test_only_the_arm_leaves_the_frame(angle):
    hand = Hand(3, left=True).show(angle=angle) > 60
    rim = np.concatenate((hand[0], hand[:, -1], hand[-1, ::-1], hand[::-1, 0]))
    assert np.count_nonzero(rim != np.roll(rim, 1)) == 2
