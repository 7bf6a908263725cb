"""The unit that PNG files are made of."""

import imagecodecs


def png_chunk(kind: bytes, content: bytes | memoryview) -> list[bytes | memoryview]:
    """Return a chunk's pieces, to be joined once with all others."""
    checksum = imagecodecs.deflate_crc32(content, imagecodecs.deflate_crc32(kind))  # type: ignore[arg-type]
    return [len(content).to_bytes(4), kind, content, checksum.to_bytes(4)]
