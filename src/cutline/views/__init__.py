"""Text and pages drawn from stored results."""
