"""Features on a standard scale, so that cues mean the same in any units and at any contrast."""

import numpy as np

from core.arrays import Floats2, Floats3, Mask2

SAMPLE_SIZE = 4096
OUTLIERS = 0.005  # at each end of a channel's range
SPARSE = 1e-3  # if the rest spans less than this of the whole range, the outliers are the picture
LIMIT = 4
CHROMA_GAIN = 2


def standardised(features: Floats3, valid: Mask2, rgb: bool) -> Floats3:
    """Centre the features and scale their range to 1. Pixels without data copy the nearest."""
    if not valid.any():
        return np.zeros_like(features)
    features = _filled(features, valid)
    low, high = np.quantile(sample(features, valid, 0), [OUTLIERS, 1 - OUTLIERS], axis=1)
    gains = np.array([1, CHROMA_GAIN, CHROMA_GAIN] if rgb else [1] * len(features))
    usual, whole = (float((gains * one).max()) for one in (high - low, np.ptp(features, (1, 2))))
    span = usual if usual > SPARSE * whole else whole
    planes = features - ((low + high) / 2).astype(np.float32)[:, None, None]
    planes *= (gains / (span or 1)).astype(np.float32)[:, None, None]
    return np.asarray(np.clip(planes, -LIMIT, LIMIT, out=planes))


def sample(planes: Floats3, valid: Mask2, seed: int) -> Floats2:
    """Return (channels, count) of the valid pixels: all of them, or a random few thousand."""
    places = np.flatnonzero(valid)
    if len(places) > SAMPLE_SIZE:
        places = np.random.default_rng(seed).choice(places, SAMPLE_SIZE)
    return planes.reshape(len(planes), -1).take(places, axis=1)


def _filled(features: Floats3, valid: Mask2) -> Floats3:
    if valid.all():
        return features
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return np.ascontiguousarray(features[:, nearest[0], nearest[1]])
