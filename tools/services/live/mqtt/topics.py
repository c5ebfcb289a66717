"""The topics and their contents, with Home Assistant's discovery messages. No I/O."""

import json
from dataclasses import dataclass

from tools.fleet.concerns import ALARMS
from tools.services.alerts.kinds import KINDS
from tools.services.live.feed import Happening
from tools.services.live.views import STATE_WORDS, Connection, DoorView

DISCOVERY = "homeassistant"
UNLOCK = "UNLOCK"
EVENT_TYPES = (
    *("granted", "refused", "door_opened", "door_closed", "forced_open", "held_open"),
    *("exit_button", "tamper", "alarm", "fault", "command", "other"),
)


@dataclass(frozen=True)
class Topics:
    site: str

    @property
    def server(self) -> str:
        return f"palmgate/{self.site}/status"

    def of_door(self, door: int | str, leaf: str) -> str:
        return f"palmgate/{self.site}/{door}/{leaf}"

    def discovery(self, component: str, entity: str) -> str:
        return f"{DISCOVERY}/{component}/palmgate_{self.site}/{entity}/config"

    def retained(self, view: DoorView, *, unlock: bool) -> dict[str, str]:
        """All that the broker should hold about a door. It names no person."""
        id, status = view.door.id, view.status
        online = "online" if view.connection is Connection.ONLINE else "offline"
        held = {
            self.of_door(id, "state"): json.dumps(view.summary()),
            self.of_door(id, "status"): online,
        }
        device = {
            "identifiers": [f"palmgate_{self.site}_{id}"],
            "name": view.door.name,
            "manufacturer": "Palmgate",
            "model": "Palm reader",
        } | ({"sw_version": status.version} if status else {})
        for key, (component, own) in self._entities(view, unlock=unlock).items():
            # These two go on saying that the door is offline. The others are then unavailable.
            needed = [self.server] + [self.of_door(id, "status")] * (key not in ("state", "online"))
            config = {
                "unique_id": f"palmgate_{self.site}_{id}_{key}",
                "device": device,
                "availability": [{"topic": topic} for topic in needed],
                "availability_mode": "all",
            }
            held[self.discovery(component, f"{id}_{key}")] = json.dumps(config | own)
        return held

    def _entities(
        self, view: DoorView, *, unlock: bool
    ) -> dict[str, tuple[str, dict[str, object]]]:
        id, status = view.door.id, view.status

        def sensor(name: str, kind: str, value: str) -> dict[str, object]:
            state, template = self.of_door(id, "state"), "{{ " + value + " }}"
            return {
                "name": name,
                "device_class": kind,
                "state_topic": state,
                "value_template": template,
            }

        def binary(name: str, kind: str, test: str) -> tuple[str, dict[str, object]]:
            return "binary_sensor", sensor(name, kind, f"'ON' if {test} else 'OFF'")

        # To Home Assistant "unknown" is no option, and None says it.
        known = "None if value_json.state == 'unknown' else value_json.state"
        options = [state for state in STATE_WORDS if state != "unknown"]
        events = {"state_topic": self.of_door(id, "event"), "event_types": EVENT_TYPES}
        entities: dict[str, tuple[str, dict[str, object]]] = {
            "state": ("sensor", sensor("State", "enum", known) | {"options": options}),
            "online": binary("Online", "connectivity", "value_json.connection == 'online'"),
            "event": ("event", {"name": "Event", **events}),
        }
        if status and status.door_open is not None:
            entities["contact"] = binary("Door", "door", "value_json.open")
        for alarm in ALARMS:
            if alarm not in ("keypad_tamper", "guessing") or (status and status.keypad):
                kind = "tamper" if "tamper" in alarm else "problem"
                entities[alarm] = binary(
                    KINDS[alarm].label, kind, f"'{alarm}' in value_json.alarms"
                )
        if unlock:
            press = {"command_topic": self.of_door(id, "command"), "payload_press": UNLOCK}
            entities["unlock"] = "button", {"name": "Unlock", **press}
        return entities


def event_payload(happening: Happening, *, names: bool) -> str:
    """Without `names` it has no id either, which would tell one person's comings from another's."""
    event = happening.event
    told = (happening.decision, event.get("event"), happening.kind)
    payload = {
        "event_type": next((word for word in told if word in EVENT_TYPES), "other"),
        "id": event["id"],
        "door": happening.door,
        "time": happening.time.isoformat(timespec="seconds"),
        "kind": happening.kind,
        "text": happening.text,
    }
    payload |= {key: event[key] for key in ("reason", "alarm", "raised") if key in event}
    return json.dumps(
        payload | ({"person": happening.person, "name": happening.name} if names else {})
    )
