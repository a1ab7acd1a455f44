"""Why an annotation is suspected, or is not, in a few words."""

from collections.abc import Sequence

from lookwise.core.findings import NO_CONTEXT


def reason(issue: str | None, thing: str, companions: Sequence[str], rival: str | None) -> str:
    """`thing` and `rival` are noun phrases: "a zebra among oven, sink and refrigerator"."""
    among = (
        f"{thing} among {', '.join(companions[:-1])} and {companions[-1]}"
        if len(companions) > 1
        else f"{thing} with {companions[0]}"
        if companions
        else thing
    )
    if issue == NO_CONTEXT:
        return f"{thing} with nothing else labelled in its image, so context says nothing"
    if issue == "looks_different":
        return f"labelled as {thing}, but it looks like {rival or 'something else'}"
    if issue == "odd_box":
        return f"an unusual size, shape, place or number of boxes for {among}"
    if issue == "rare_label":
        return f"a label that is seldom used: {among}"
    return among
