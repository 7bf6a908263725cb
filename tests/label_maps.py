"""Random label maps, and slow obvious facts about them."""

import numpy as np
from hypothesis import strategies as st
from scipy import ndimage


@st.composite
def label_maps(draw, longest=70):
    """Speckle or blobs of up to five labels, 0 included, with holes and corner contacts."""
    shape = draw(st.integers(1, longest)), draw(st.integers(1, longest))
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    fields = random.random((draw(st.integers(1, 5)), *shape))
    smooth = ndimage.gaussian_filter(fields, draw(st.sampled_from([0, 1, 6])), axes=(1, 2))
    return (smooth.argmax(axis=0) + draw(st.integers(0, 1))).astype(np.uint32)


def neighbours(labels):
    """Return the (higher, lower) pairs of labels that share a side, without 0."""
    return {
        (max(one, other), min(one, other))
        for lines in (labels, labels.T)
        for one, other in zip(lines[1:].ravel().tolist(), lines[:-1].ravel().tolist(), strict=True)
        if one != other and one and other
    }
