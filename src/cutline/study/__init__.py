"""The stages joined up: select, test, check and monitor."""
