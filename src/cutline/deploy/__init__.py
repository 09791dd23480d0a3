"""Taking a decision to production."""
