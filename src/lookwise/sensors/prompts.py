"""The sentences that the models are asked."""

from lookwise.core.english import is_gerund
from lookwise.sensors.prompt_store import Prompt

SOMEONE: Prompt = tuple(
    f"a photo of {who}."
    for who in (
        "a person", "people", "a man", "a woman", "a child", "a person's hands",
        "someone doing something", "a crowd",
    )
)  # fmt: skip
NOBODY: Prompt = (
    "a photo with no people.",
    *(
        f"a photo of {what}."
        for what in (
            "an empty place",
            "an object",
            "an animal",
            "a landscape",
            "a room",
            "food",
            "a vehicle",
        )
    ),
)
POSING: Prompt = (
    "a portrait of a person.",
    "a headshot of a person.",
    "a photo of a person's face.",
    "a photo of a person posing for the camera.",
    "a photo of a person looking at the camera.",
    "a group photo of people posing.",
)
BUSY: Prompt = tuple(
    f"a photo of a person {doing}."
    for doing in (
        "doing something", "in action", "at work", "using an object", "playing a sport",
        "busy with a task",
    )
)  # fmt: skip
CONTRASTS = [SOMEONE, NOBODY, POSING, BUSY]
NOTHING: list[Prompt] = [
    ("a blank image.",),
    ("a solid color background.",),
    ("a completely black image.",),
    ("random pixel noise.",),
    ("tv static noise.",),
    ("a dark, noisy, underexposed image of nothing.",),
]


def scene_prompt(name: str, noun_phrase: str, preposition: str) -> Prompt:
    return (
        f"a photo of {noun_phrase}.",
        f"a photo taken {preposition or 'of'} {noun_phrase}.",
        f"scene category: {name}",
    )


def object_prompt(noun_phrase: str) -> Prompt:
    return (f"a photo of {noun_phrase}.",)


def listed_action_prompt(wording: str) -> Prompt:
    """The captions that the model learnt from seldom say "a person"."""
    return f"a photo of a person {wording}.", f"a man {wording}", f"a woman {wording}"


def default_action_prompt(wording: str) -> Prompt:
    """A quarter of the prompt is the verb alone, or the object would drown it out."""
    return (*listed_action_prompt(wording), _verb_alone(wording))


def paired_action_prompt(wording: str) -> Prompt:
    """For a user's verbs, whose many phrases are embedded on demand: one new sentence each."""
    return (*listed_action_prompt(wording)[:1] * 3, _verb_alone(wording))


def _verb_alone(wording: str) -> str:
    verb = next((word for word in wording.split() if is_gerund(word)), wording)
    return f"a photo of a person {verb}."


def detector_prompts(noun_phrase: str) -> list[Prompt]:
    """The queries for one label. OWL-ViT misses many people if it is asked only for "a person"."""
    others = ["a man", "a woman", "a child"] if noun_phrase == "a person" else []
    return [(f"a photo of {phrase}",) for phrase in (noun_phrase, *others)]


(HAND,), PERSON = detector_prompts("a hand"), detector_prompts("a person")
