"""An OSDP card and PIN reader beside a relay door, with the door as its panel."""
