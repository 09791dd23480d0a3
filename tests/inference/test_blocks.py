import numpy as np
import pytest

from cutline.counts.groups import ROWS, sum_groups
from cutline.data.batch import Batch
from cutline.inference.blocks import block_of, time_blocks


@pytest.mark.parametrize(
    ("span", "length", "unit", "count"),
    [(70, None, "7-day blocks", 10), (30, None, "3-day blocks", 10), (4, None, "days", 4),
     (30, 14, "14-day blocks", 3)],
)  # fmt: skip
def test_blocks_are_a_week_unless_that_leaves_too_few(span, length, unit, count):
    days = 19_003 + np.arange(3 * span) % span
    groups = sum_groups(Batch(np.zeros(len(days), np.int8), {}), days, [])
    blocks = time_blocks(groups, length=length)
    assert (blocks.unit, len(blocks.groups)) == (unit, count)
    by_row = np.bincount(block_of(days, groups.keys, length=length))
    assert by_row.tolist() == blocks.groups.totals[:, ROWS].sum(axis=1).tolist()
