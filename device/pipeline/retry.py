"""Why an image holds no usable palm, in words that its owner can act on."""

from enum import StrEnum


class Reason(StrEnum):
    NO_HAND = "no hand found: show one open palm to the camera, with the fingers in view"
    NOT_A_PALM = "not a palm: show the inside of a bare hand"
    BACK = "back of the hand: turn your hand over"
    TOO_FAR = "too far: bring the hand closer"
    TOO_CLOSE = "too close: move the hand back until the fingers show"
    OFF_CENTRE = "off centre: move the whole palm into view"
    TILTED = "tilted: hold the palm flat, facing the camera"
    TOO_DARK = "too dark: add light, or bring the hand closer to it"
    GLARE = "glare: turn the palm away from direct light, or hold it further off"
    BLURRED = "blurred: hold the hand still, where the camera is in focus"


class RetryError(Exception):
    """The image shows no usable palm."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason
