"""Our own recogniser, exactly as it ships."""

import numpy as np

from device.models.load import default_model, load_extractor
from device.pipeline.arrays import Grey
from device.pipeline.locate.crop import Crop
from device.pipeline.locate.quality import inspect
from device.pipeline.match.gallery import MAX_TEMPLATES, Gallery, Palm, spread
from device.pipeline.match.recogniser import Recogniser
from tools.evaluation.methods.base import Answers, Method, Task


class Palmgate(Method):
    def acquire(self, frame: Grey) -> Crop:
        return inspect(super().acquire(frame))

    def answer(self, task: Task) -> Answers:
        """Only the shortlist is scored. Samples are large, so one probe is described at a time."""
        describe, recogniser = load_extractor().describe, Recogniser(default_model())
        palms = []
        for id, crops in enumerate(self.feedback.track(task.enrolled, "Enrolling")):
            templates = tuple(describe(crop).template for crop in spread(crops, MAX_TEMPLATES))
            palms.append(Palm(id, task.people[id], templates))
        galleries = [Gallery([palms[id] for id in ids]) for ids in task.galleries]
        searches = [np.full((len(task.probes), len(ids)), -np.inf) for ids in task.galleries]
        matched = np.zeros((len(galleries), len(task.probes)), np.bool_)
        comparisons = np.empty(len(task.pairs))
        for probe, crop in enumerate(self.feedback.track(task.probes, "Searching")):
            sample = describe(crop)
            for which, gallery in enumerate(galleries):
                decision = recogniser.identify(sample, gallery)
                matched[which, probe] = decision.matched
                for candidate in decision.candidates:
                    column = task.galleries[which].index(candidate.palm.id)
                    searches[which][probe, column] = candidate.score
            for pair in np.flatnonzero(task.pairs[:, 0] == probe):
                comparisons[pair] = recogniser.score(sample, palms[task.pairs[pair, 1]])
        return Answers(searches, comparisons, matched)
