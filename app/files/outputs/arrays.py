"""A layer's exact values, as NumPy and TIFF files."""

import io

import numpy as np
from numpy.lib import format as npy_format

from app.files.outputs.subject import Subject
from core.machine import available_cpus


def npy(name: str, subject: Subject) -> bytes:
    values = np.ascontiguousarray(subject.layer(name))
    # `np.save` would copy the values three times on their way to bytes.
    header = io.BytesIO()
    npy_format.write_array_header_1_0(header, npy_format.header_data_from_array_1_0(values))
    return b"".join((header.getvalue(), values.reshape(-1).data))


def tiff(name: str, subject: Subject) -> bytes:
    """Write a page for each map. Only whole numbers are compressed: floats gain too little."""
    import tifffile  # slow to import

    values = subject.layer(name)
    if not values.size:
        # A TIFF cannot be empty, so one pixel says that there is no data.
        values = np.full((1,) * values.ndim, np.nan, np.float32)
    whole = values.dtype.kind == "u"
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer,
        iter(values.reshape(-1, *values.shape[-2:])),  # or the whole stack would be copied
        shape=values.shape,
        dtype=values.dtype,
        photometric="minisblack",
        compression="zlib" if whole else None,
        compressionargs={"level": 1} if whole else None,
        maxworkers=available_cpus(),
    )
    return buffer.getvalue()
