"""Files and frames, as people really save them, made into one typed table."""
