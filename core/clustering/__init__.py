"""Segmentation by clustering pixel values."""
