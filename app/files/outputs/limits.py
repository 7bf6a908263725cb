"""How much each form of a label map can hold."""

from app.errors import Problem

MOST_PNG_LABELS = 65_535
# These two keep a map of noise from filling memory with text.
MOST_LISTED_LABELS = 2_000_000
MOST_TRACED_RUNS = 8_000_000


def refuse_beyond(limit: int, count: int, things: str, output: str) -> None:
    if count > limit:
        detail = (
            f"There are {count:,} {things}, and {output} holds {limit:,}. "
            "Ask for labels.tiff, or merge small regions with `min_size`."
        )
        raise Problem(422, "too_many_labels", detail, "output")
