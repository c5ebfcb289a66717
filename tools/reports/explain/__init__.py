"""The steps from one image to a decision, as a picture and in words."""
