"""The model that `train` fitted to this site, if there is one."""

from device.models.load import default_model
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.model import Model
from device.pipeline.recipe import RECIPE
from tools.common.errors import Remedy
from tools.common.progress import Feedback
from tools.site.db.store import Store, now


def load_model(store: Store, feedback: Feedback) -> Model:
    """The site's own model, or else the default. One that no longer fits is dropped."""
    if not (row := store.db.execute("SELECT recipe, calibration, forest FROM model").fetchone()):
        return default_model()
    recipe, calibration, forest = row
    fault = "was made by another version of the recogniser"
    if recipe == RECIPE:
        try:
            # `erase` takes the forest away, but must not undo a stricter calibration.
            model = Model(forest or default_model().to_bytes())
            model.calibration = Calibration.from_json(calibration)
            return model
        except ValueError:
            fault = "is damaged"
    store.db.execute("DELETE FROM model WHERE recipe = ? AND calibration = ? AND forest IS ?", row)
    feedback.note(f"The site's model {fault}. The default is in use", Remedy.TRAIN)
    return default_model()


def save_model(store: Store, model: Model | None) -> None:
    """None goes back to the default."""
    with store.writing():
        store.db.execute("DELETE FROM model")
        if model:
            store.db.execute(
                """INSERT INTO model (id, recipe, trained_at, calibration, forest)
                VALUES (1, ?, ?, ?, ?)""",
                (RECIPE, now(), model.calibration.to_json(), model.to_bytes()),
            )
