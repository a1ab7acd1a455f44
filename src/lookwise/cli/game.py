"""`lookwise ask scenes --interactive`: twenty questions, with a person as the sensor."""

import sys

from lookwise.cli.console import say
from lookwise.core.answers import read_answer
from lookwise.core.errors import SensorError
from lookwise.render.terminal import percent
from lookwise.tasks.ask import Answer, Knowledge, observations
from lookwise.tasks.dialogue import Question, twenty_questions


def play(
    knowledge: Knowledge, seen: str, absent: str, among: str | None, explain: bool
) -> list[Answer]:
    told = observations(seen, absent)
    dialogue = twenty_questions(knowledge, among, list(told))
    for label, answer in told.items():
        dialogue.answer(label.text, answer > 0.5)
    say("Think of a place. Answer y, n, or ? if you can't tell; q ends the game.", "dim")
    while question := dialogue.next_question():
        reply = _reply(question, len(dialogue.transcript) - len(told) + 1)
        if reply is None:
            break
        dialogue.answer(question, reply)
        leaders = dialogue.transcript[-1].belief
        say("    " + ", ".join(f"{s.label} {percent(s.probability)}" for s in leaders), "dim")
    there = [step.question.label for step in dialogue.transcript if step.answer is True]
    reasons = knowledge.scenes(
        there, among=[s.label for s in dialogue.belief[:20]], explain=explain
    )
    evidence = {answer.label: answer.evidence for answer in reasons}
    return [Answer(s.label, s.probability, evidence.get(s.label, [])) for s in dialogue.belief]


def _reply(question: Question, number: int) -> str | None:
    """None when the person leaves."""
    while True:
        say(f"{number:>2}. {question.text} ", "bold", end="")
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            say(line.strip())
        if not line or line.strip().lower() in ("q", "quit"):
            return None
        try:
            read_answer(line, question.label)
        except SensorError:
            say("    Type y, n, ? or q.", "yellow")
        else:
            return line
