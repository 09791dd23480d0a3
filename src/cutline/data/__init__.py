"""From files and frames to labelled, split and scored rows."""
