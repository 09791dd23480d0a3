"""Frozen results. Their attributes are the JSON that commands print and the ledger stores."""
