import numpy as np

from cutline.counts import histogram


def test_every_double_lies_in_the_range_of_its_bin():
    ranges = histogram._bins().ranges
    draw = np.random.default_rng(0)
    scores = np.concatenate(
        [
            ranges.low,
            ranges.high,
            [0.0, -0.0],
            1 - np.arange(5000) * 2.0**-53,
            1 - 2.0 ** draw.uniform(-53, 0, 100_000),
            draw.integers(0, 2**64, 100_000, np.uint64).view(np.float64),
        ]
    )
    scores = scores[~np.isnan(scores)]
    bins = histogram._bin(scores)
    assert ((ranges.low[bins] <= scores) & (scores <= ranges.high[bins])).all()
    assert (ranges.high[:-1] < ranges.low[1:]).all()
    assert histogram._bin(np.array([np.nan, -np.nan])).tolist() == [len(ranges)] * 2
