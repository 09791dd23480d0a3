"""The best threshold for a goal, from counts alone."""
