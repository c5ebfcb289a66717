"""Labels, laid beside the presentations that they are of."""

from dataclasses import dataclass

import numpy as np

from tools.common.errors import SiteError
from tools.reports.field.history import NOBODY, SOMEBODY, Column, History, Numbering
from tools.reports.field.labels import Label


@dataclass
class Truth:
    """A row for each presentation."""

    person: Column  # the enrolled person whose hand it was, or NOBODY
    stranger: Column  # a number for each stranger, from 1; or 0
    no_attempt: Column  # labelled, but it counts for nothing
    unmatched: int  # labels of events that are not in the logs
    unsure: int  # labels that cannot be checked: two events have that id, or its person is erased

    @property
    def attempts(self) -> Column:
        return np.asarray((self.person != NOBODY) | (self.stranger != 0))


def lay(history: History, labels: dict[str, Label]) -> Truth:
    """People who are labelled, but in no event, are added to the history's."""
    rows, found = history.rows, {}
    person, stranger = np.zeros((2, len(rows.seq)), np.int32)
    no_attempt = history.has(["error"])  # the door was out of order, whatever the hand
    people = Numbering({shown: number for number, shown in enumerate(history.people)})
    logged, strangers, unsure = set(people), Numbering({None: 0}), set()
    seqs = np.array([int(event.partition("-")[2]) for event in labels])
    for row in np.flatnonzero(np.isin(rows.seq, seqs)).tolist():
        if (event := history.event_id(row)) in labels:
            if event in found:
                unsure.add(event)
            found[event] = row
    if not found:
        raise SiteError("none of the labelled events is a presentation in these logs")
    for event, row in found.items():
        label = labels[event]
        if rows.candidate[row] == SOMEBODY and label.person and label.person not in logged:
            unsure.add(event)
        if event in unsure or no_attempt[row] or label == Label():
            no_attempt[row] = True
        elif label.person:
            person[row] = people[label.person]
        else:
            stranger[row] = strangers[label.stranger]
    history.people = list(people)
    return Truth(person, stranger, no_attempt, len(labels) - len(found), len(unsure))
