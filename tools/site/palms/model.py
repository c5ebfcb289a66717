"""The model that `train` fitted to this site, if there is one."""

from device.models.load import default_model
from device.pipeline.match.calibration import Calibration
from device.pipeline.match.model import Model
from device.pipeline.recipe import RECIPE
from tools.common.errors import Remedy
from tools.common.progress import Feedback
from tools.site.db.store import Store, now
from tools.site.palms.checksums import checksum


def load_model(store: Store, feedback: Feedback) -> Model:
    """The site's own model, or else the default. One that no longer fits is dropped."""
    select = "SELECT recipe, calibration, forest, checksum FROM model"
    if not (row := store.db.execute(select).fetchone()):
        return default_model()
    recipe, calibration, forest, stored = row
    fault = "was made by another version of the recogniser"
    if recipe == RECIPE:
        try:
            if forest and stored != checksum(recipe, forest):  # zeros can leave it readable
                raise ValueError
            # `erase` takes the forest away, but must not undo a stricter calibration.
            model = Model(forest or default_model().to_bytes())
            model.calibration = Calibration.from_json(calibration)
            return model
        except ValueError:
            fault = "is damaged"
    delete = "DELETE FROM model WHERE recipe = ? AND calibration = ? AND forest IS ?"
    store.db.execute(delete, row[:3])
    feedback.note(f"The site's model {fault}. The default is in use", Remedy.TRAIN)
    return default_model()


def model_stamp(store: Store) -> object:
    """It changes whenever `load_model` would give another."""
    return store.db.execute("SELECT calibration, checksum, forest IS NULL FROM model").fetchone()


def save_model(store: Store, model: Model | None) -> None:
    """None goes back to the default."""
    with store.writing():
        store.db.execute("DELETE FROM model")
        if model:
            forest = model.to_bytes()
            store.db.execute(
                """INSERT INTO model (id, recipe, trained_at, calibration, forest, checksum)
                VALUES (1, ?, ?, ?, ?, ?)""",
                (RECIPE, now(), model.calibration.to_json(), forest, checksum(RECIPE, forest)),
            )
