"""`edgecut run`: one method over many files, here or on a server."""
