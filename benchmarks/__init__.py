"""Speed and quality, measured beside rivals."""
