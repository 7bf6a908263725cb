"""Arrays to look at, drawn from the layers of a result."""
