"""Parquet and Arrow files as other programs write them, whole and damaged."""

import io
import struct
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kqlite import Client, KqlError


@pytest.fixture
def read(tmp_path):
    def read(contents, rest=""):
        path = tmp_path / "data"
        path.write_bytes(contents)
        return Client().query(f"file(@'{path}') {rest}").to_dict("list")

    return read


def parquet(table, **options):
    pq.write_table(pa.table(table), out := io.BytesIO(), compression="none", **options)
    return out.getvalue()


def arrow(table, new=pa.ipc.new_file, **options):
    table = pa.table(table)
    with new(out := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return out.getvalue()


@pytest.mark.parametrize("write", [parquet, arrow])
def test_a_list_of_pairs_stays_a_list_and_a_map_is_a_bag(read, write):
    pairs = [{"key": "a", "value": 1}, {"key": "a", "value": 2}]
    maps = pa.map_(pa.string(), pa.int8())
    assert read(write({"l": [pairs], "m": pa.array([[("a", 1)]], maps)})) == {"l": [pairs], "m": [{"a": 1}]}
    with pytest.raises(KqlError, match="`m`"):
        read(write({"m": pa.array([[("a", 1), ("a", 2)]], maps)}))


def test_a_nested_uuid_is_a_guid(read):
    guid = uuid.UUID(int=2**127 + 5)
    nested = pa.StructArray.from_arrays([pa.array([guid.bytes], pa.uuid())], ["id"])
    contents = parquet({"s": nested}, store_schema=False)
    assert read(contents, "| project id = tostring(s.id)") == {"id": [str(guid)]}


def test_a_page_that_fails_its_checksum_fails_only_its_column(read):
    contents = parquet({"n": [7], "s": ["granted"]}, write_page_checksum=True, write_statistics=False)
    assert read(contents) == {"n": [7], "s": ["granted"]}
    damaged = contents.replace(b"granted", b"grunted")
    with pytest.raises(KqlError, match="column `s` is damaged"):
        read(damaged)
    assert read(damaged, "| project n") == {"n": [7]}


def test_a_column_of_a_foreign_type_fails_only_itself(read):
    contents = arrow({"n": [7], "i": pa.array([(1, 2, 3)], pa.month_day_nano_interval())})
    with pytest.raises(KqlError, match="`i`"):
        read(contents)
    assert read(contents, "| project-away i") == {"n": [7]}


@pytest.mark.parametrize("new", [pa.ipc.new_file, pa.ipc.new_stream])
@pytest.mark.parametrize("compression", [None, "zstd"])
@pytest.mark.parametrize("claim", [2**45, -2])
def test_claimed_lengths_are_checked_against_the_file(read, new, compression, claim):
    rows = 1003
    contents = arrow({"n": [None] + [1] * (rows - 1)}, new, compression=compression)
    assert read(contents, "| summarize n = sum(n)") == {"n": [rows - 1]}
    for length in (rows, rows * 8):
        with pytest.raises(KqlError, match="damaged"):
            read(contents.replace(struct.pack("<q", length), struct.pack("<q", claim)))
