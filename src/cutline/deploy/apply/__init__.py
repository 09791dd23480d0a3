"""A decision on new rows: each gets its score and whether it alerts."""

from cutline.deploy.apply.bound import ALERT, SCORE
from cutline.deploy.apply.files import apply_to_file
from cutline.deploy.apply.frames import apply_to_frame

__all__ = ["ALERT", "SCORE", "apply_to_file", "apply_to_frame"]
