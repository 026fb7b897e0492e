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


@pytest.mark.parametrize(
    "steps",
    [
        "project d.a, d.inner.b, d.absent, d.items[0].x, d.items[-1].absent, d.pairs.k",
        "project d.absent",
        "project d.inner, n = array_length(d.items)",
        "mv-expand item = d.items | project item.y",
        "mv-expand item = d.items | summarize countif(isnull(item.absent))",
        "mv-expand entry = d.inner | project entry.c",
        "mv-apply item = d.items on (summarize total = sum(toint(item.x))) | project total, d.a",
        "project bag = d.inner | evaluate bag_unpack(bag) | project c",
        "evaluate bag_unpack(d) : (a: long, inner: dynamic)",
    ],
)
def test_reading_only_some_leaves_gives_the_same_parts(read, steps):
    item = pa.struct({"x": pa.int32(), "y": pa.string()})
    inner = pa.struct({"b": pa.string(), "c": pa.float64()})
    pairs = pa.map_(pa.string(), pa.int8())
    kind = pa.struct({"pairs": pairs, "a": pa.int64(), "inner": inner, "items": pa.list_(item)})
    values = [
        {"a": 1, "inner": {"b": "p", "c": 0.5}, "items": [{"x": 2, "y": "q"}, None], "pairs": [("k", 3)]},
        None,
        {"a": None, "inner": None, "items": [], "pairs": None},
        {"a": 4, "inner": {"b": None, "c": 1.5}, "items": None, "pairs": []},
    ]
    contents = parquet({"d": pa.array(values, kind)})
    whole = read(contents, f"| project d = parse_json(tostring(d)) | {steps}")
    assert repr(read(contents, f"| {steps}")) == repr(whole)


def test_rows_of_one_stored_value_are_separate_objects():
    client = Client()
    client.query(""".set T <| range n from 1 to 8 step 1 | project d = dynamic({"k": {"items": [1]}})""")
    values = client.query("T")["d"]
    values[0]["k"]["items"].append(2)
    assert list(values[1:]) == [{"k": {"items": [1]}}] * 7
