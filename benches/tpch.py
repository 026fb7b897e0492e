"""The tables of TPC-H, from the `tpchgen-cli` package."""

import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def write(folder: Path, scale: float) -> None:
    command = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([command, "parquet", f"--scale-factor={scale}", f"--output-dir={folder}"], check=True)


def tables(folder: Path, money: str) -> dict[str, pa.Table]:
    """`money` is `real` or `decimal`. KQL has no type for a date without a time."""
    types = {pa.date32(): pa.timestamp("us"), pa.string_view(): pa.large_string()}
    if money == "real":
        types[pa.decimal128(15, 2)] = pa.string()

    def typed(column: pa.ChunkedArray) -> pa.ChunkedArray:
        cast = column.cast(types.get(column.type, column.type))
        # By way of text, 0.07 becomes the real that a query means by 0.07.
        return cast.cast(pa.float64()) if money == "real" and pa.types.is_decimal(column.type) else cast

    read = {path.stem: pq.read_table(path) for path in folder.glob("*.parquet")}
    return {name: pa.table(list(map(typed, it.columns)), it.column_names) for name, it in read.items()}
