"""The record of selections and openings, and the means to recognise their rows again."""
