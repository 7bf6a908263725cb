"""What tells pixels apart: colour, noise, texture and contours."""
