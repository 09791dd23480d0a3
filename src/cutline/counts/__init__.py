"""Additive counts per threshold, period, slice or cluster."""
