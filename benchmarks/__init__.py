"""Timings against peers. Each checks that both sides agree before it times them."""
