"""How much each form of a label map can hold."""

from app.errors import Problem
from app.files.outputs.subject import Subject

MOST_PNG_LABELS = 65_535
# These two keep a map of noise from filling memory with text.
MOST_LISTED_LABELS = 2_000_000
MOST_TRACED_RUNS = 8_000_000
BYTES_PER_LABEL, BYTES_PER_LABEL_CHANNEL, BYTES_PER_RUN = 500, 48, 100


def listing_memory(subject: Subject) -> int:
    """Estimate the peak bytes for writing each label, or its outline, as text."""
    runs, channels = subject.segmentation.runs, subject.result.image.source.layout.channels
    per_label = BYTES_PER_LABEL + BYTES_PER_LABEL_CHANNEL * channels
    return per_label * min(runs.highest, MOST_LISTED_LABELS) + BYTES_PER_RUN * len(runs.labels)


def refuse_beyond(limit: int, count: int, things: str, output: str) -> None:
    if count > limit:
        detail = (
            f"There are {count:,} {things}, and {output} holds {limit:,}. "
            "Ask for labels.tiff, or merge small regions with `min_size`."
        )
        raise Problem(422, "too_many_labels", detail, "output")
