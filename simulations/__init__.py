"""Seeded simulations of cutline's statistical claims, through its public API."""
