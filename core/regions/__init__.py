"""Label maps: their connected parts, merging, nesting and measurement."""
