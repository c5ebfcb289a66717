"""Publishing the doors to an MQTT broker, in the form that Home Assistant discovers."""
