"""One module for each format. Each has `read(data, page) -> Header`, and imports its library."""
