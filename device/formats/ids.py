"""How a person's id is written. It imports nothing, as every command needs it."""


def show_id(person: int) -> str:
    return f"P-{person:010X}"
