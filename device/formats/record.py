"""The base of every JSON and TOML record, and its errors in words."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    """An unknown key is refused: it may be a restriction that this version would not enforce."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def explain(error: ValidationError) -> str:
    """Each fault, after the key that has it."""
    faults = []
    for fault in error.errors():
        key = ".".join(map(str, fault["loc"]))
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            message = "there is no such key"
        faults.append(f"{key}: {message}" if key else message)
    return "; ".join(faults)
