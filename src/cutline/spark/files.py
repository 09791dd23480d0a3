"""A plan's files, read by Spark."""

import os
import re
import sys
from pathlib import Path, PurePosixPath
from typing import Any

from pyspark.sql import SparkSession, functions

from cutline.data.files.columns import Style
from cutline.data.files.delimited import find_delimiter, stated_delimiter
from cutline.data.files.layout import SAMPLE_ROWS
from cutline.data.files.paths import expand
from cutline.errors import InputError
from cutline.plan.plan import Plan
from cutline.plan.sections import SPLITS, FileOptions
from cutline.spark.jobs import spark_errors
from cutline.spark.table import Files

_Read = tuple[Any, Style | None]

_URL = re.compile(r"[A-Za-z][\w+.-]+:/")
_GLOB = re.compile(r"[*?\[\]{}\\]")
_FORMATS = {
    "parquet": (".parquet", ".parq", ".pq"),
    "csv": (".csv", ".tsv", ".txt"),
    "json": (".json", ".jsonl", ".ndjson"),
}


def read_files(plan: Plan) -> Files | dict[str, Files]:
    """The plan's one table, or one for each split."""
    paths = {split: path for split in SPLITS if (path := getattr(plan.data, split))}
    if not (plan.data.path or paths):
        raise InputError('The plan has no data.path. Add it, as in path = "scores.parquet".')
    # Left alone, Spark starts whichever python3 it finds, and that may not have cutline.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with spark_errors("Cannot start Spark, which needs Java"):
        session = SparkSession.builder.getOrCreate()
    if plan.data.path:
        return _read(session, plan, plan.data.path)
    return {split: _read(session, plan, path) for split, path in paths.items()}


def _read(session: Any, plan: Plan, path: str) -> Files:
    name, local = PurePosixPath(path).name, plan.folder / path
    paths = [] if _URL.match(path) or local.is_dir() else expand(local)
    locations = [path] if _URL.match(path) else list(map(_location, paths or [local]))
    with spark_errors(f"Spark cannot read {name}"):
        listed = session.read.format("binaryFile").load(locations).inputFiles()
        frame, style = _READERS[_format(listed, name)](session, locations, plan.data)
        # Spark reads the largest files first.
        frame = _in_file_order(frame) if len(listed) > 1 else frame
    return Files(frame, name, paths, style)


def _location(path: Path) -> str:
    """Spark takes every name as a glob, and one with no scheme as the cluster's."""
    return "file:" + _GLOB.sub(r"\\\g<0>", path.absolute().as_posix())


def _format(files: list[str], name: str) -> str:
    if not files:
        raise InputError(f"There are no rows in {name}.")
    for kind, endings in _FORMATS.items():
        if all(set(PurePosixPath(file.lower()).suffixes) & set(endings) for file in files):
            return kind
    raise InputError(
        f"On Spark, the files of {name} must all be named .parquet, all .csv or .tsv, or all "
        ".jsonl. Narrow the glob, or read them yourself and give the frame as data=."
    )


def _parquet(session: Any, locations: list[str], options: FileOptions) -> _Read:
    return session.read.parquet(*locations, mergeSchema=True), None


def _csv(session: Any, locations: list[str], options: FileOptions) -> _Read:
    delimiter = stated_delimiter(options.delimiter) or find_delimiter(
        [line for (line,) in session.read.text(locations).take(SAMPLE_ROWS)]
    )
    frame = session.read.option("columnPruning", False).csv(  # pruning hides ragged lines
        locations,
        sep=delimiter,
        encoding=options.encoding,
        header=options.columns is None,
        escape='"',
        multiLine=True,
        enforceSchema=False,  # so that a file with another header is an error
        mode="FAILFAST",
    )
    named = frame.toDF(*options.columns) if options.columns else frame
    return named, _style(frame, options, points=delimiter == ",")


def _json(session: Any, locations: list[str], options: FileOptions) -> _Read:
    frame = session.read.json(locations, primitivesAsString=True, mode="FAILFAST")
    return frame, _style(frame, options, points=True)


_READERS = {"parquet": _parquet, "csv": _csv, "json": _json}


def _in_file_order(frame: Any) -> Any:
    metadata = frame.metadataColumn("_metadata")
    return frame.orderBy(
        metadata["file_path"], metadata["file_block_start"], functions.monotonically_increasing_id()
    )


def _style(frame: Any, options: FileOptions, *, points: bool) -> Style:
    sample = [[str(cell or "") for cell in row] for row in frame.take(SAMPLE_ROWS)]
    return Style.of(sample, options, points=points)
