"""The plan: what the user fixes before the test is seen."""
