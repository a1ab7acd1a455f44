"""Step many dialogues together, so that each sensor gets their looks as one batch."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from lookwise.core.errors import SensorError
from lookwise.core.looks import Look, Sensor, Stepper

Subject = TypeVar("Subject")


def run_dialogues(
    dialogues: Sequence[tuple[Stepper, Subject]], sensors: Mapping[str, Sensor[Subject]]
) -> None:
    """Run each dialogue about its subject until it has no look left to propose."""
    while True:
        batches: dict[str, list[tuple[Stepper, Subject, Look]]] = {}
        for stepper, subject in dialogues:
            if look := stepper.next_look():
                batches.setdefault(look.sensor, []).append((stepper, subject, look))
        if not batches:
            return
        for name, batch in batches.items():
            answers = sensors[name].look([(subject, look) for _, subject, look in batch])
            if len(answers) != len(batch):
                raise SensorError(f"The {name} gave {len(answers)} answers to {len(batch)} looks.")
            for (stepper, _, look), answer in zip(batch, answers, strict=True):
                stepper.take(look, answer)
