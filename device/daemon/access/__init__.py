"""From one presentation of a hand to one verdict."""
