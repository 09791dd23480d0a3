"""Seeded files and plans for the benchmarks."""

import json
from pathlib import Path

RULES = {
    "a": "a",
    "b": "b",
    "c": "c",
    "d": "d",
    "a_and_b": "a + b",
    "a_times_c": "a * c",
    "b_less_d": "b - d",
    "blend": "0.7 * a + 0.3 * d",
}
_CHUNK = 1_000_000


def write_rows(path: Path, rows: int, *, more=lambda draw, size, start: {}) -> Path:
    """A label with 2% positives, and scores that are normal, heavy-tailed and crowded near 1."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    draw, writer = np.random.default_rng(rows), None
    for start in range(0, rows, _CHUNK):
        size = min(_CHUNK, rows - start)
        y = (draw.random(size) < 0.02).astype(np.int64)
        chunk = pa.table(
            {
                "y": y,
                "a": draw.normal(2.0 * y),
                "b": draw.normal(1.5 * y),
                "c": np.exp(2 * draw.normal(1.0 * y)),
                "d": 1 / (1 + np.exp(-4 - 3 * draw.normal(1.0 * y))),
                "w": draw.integers(1, 5, size),
            }
            | more(draw, size, start)
        )
        kind = csv.CSVWriter if path.suffix == ".csv" else parquet.ParquetWriter
        writer = writer or kind(path, chunk.schema)
        writer.write_table(chunk)
    writer.close()
    return path


def write_plan(path: Path, data: Path, **settings) -> Path:
    """Settings are TOML keys with `__` for the dot. They replace the defaults of their section."""
    defaults = {
        "split__by": "order",
        "goal__maximize": "f1",
        **{f"rules__{name}": text for name, text in RULES.items()},
    }
    replaced = {key.partition("__")[0] for key in settings}
    keys = {"data__path": data.name, "data__label": "y"}
    keys |= {k: v for k, v in defaults.items() if k.partition("__")[0] not in replaced} | settings
    path.write_text("".join(f"{k.replace('__', '.')} = {json.dumps(v)}\n" for k, v in keys.items()))
    return path
