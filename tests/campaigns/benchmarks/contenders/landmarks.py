"""`landmarks.py FOLDER`: times MediaPipe's hand landmarks, in an environment of their own."""

import sys
from pathlib import Path

import mediapipe
from serving import milliseconds, serve

HANDS = mediapipe.solutions.hands.Hands(static_image_mode=True, max_num_hands=1)


def locate(frame):
    spent, found = milliseconds(lambda: HANDS.process(frame))
    return spent, bool(found.multi_hand_landmarks)


if __name__ == "__main__":
    serve(Path(sys.argv[1]) / "colour.npy", [locate])
