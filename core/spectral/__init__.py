"""The pixel graph, its eigenvectors, and the cuts that they give."""
