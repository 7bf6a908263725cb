"""Gradients and edge maps."""
