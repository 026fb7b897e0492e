"""A Wrap's display and its queries agree after edits made in place."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from kqlite import Client, Wrap

ROWS = {"k": ["a", "b", "c"], "v": [3, 1, 2]}
SOURCES = {
    "pandas": lambda: Wrap(pd.DataFrame(ROWS)),
    "polars": lambda: Wrap(pl.DataFrame(ROWS)),
    "arrow": lambda: Wrap(pa.table(ROWS)),
    "result": lambda: Wrap(pd.DataFrame(ROWS)).take(3),
    "wrap": lambda: Wrap(Wrap(pl.DataFrame(ROWS))),
}


def scale(df):
    df["v"] *= 1000


def set_cell(df):
    df.loc[0, "v"] = 7


def add_row(df):
    df.loc[3] = ["d", 4]


def swap_names(df):
    df.columns = ["v", "k"]


def index_by_v(df):
    df.index = pd.Index(df.pop("v"))


EDITS = [
    scale,
    set_cell,
    lambda df: df.insert(0, "new", 0.5),
    lambda df: df.pop("k"),
    add_row,
    swap_names,
]


def assert_holds(wrap, expected):
    assert repr(wrap) == repr(expected)
    assert wrap._repr_html_() == expected._repr_html_()
    assert len(wrap) == len(expected)
    client = Client()
    client.ingest("T", wrap)
    for found in (wrap.df, wrap.execute("self").df, client.query("T")):
        assert list(found.to_dict("list").items()) == list(expected.to_dict("list").items())


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("source", SOURCES)
def test_an_edit_of_df_reaches_display_and_queries(source, edit):
    wrap, expected = SOURCES[source](), pd.DataFrame(ROWS)
    outer, earlier, df = Wrap(wrap), wrap.take(3), wrap.df
    assert_holds(wrap, expected)
    edit(df)
    edit(expected)
    assert_holds(wrap, expected)
    assert_holds(outer, expected)
    assert_holds(earlier, pd.DataFrame(ROWS))


def test_an_edit_of_a_polars_frame_reaches_display_and_queries():
    frame = pl.DataFrame(ROWS)
    wrap = Wrap(frame)
    assert repr(wrap) == repr(pd.DataFrame(ROWS))
    for edit in (
        lambda: frame.__setitem__((0, "v"), 1000),
        lambda: frame.extend(frame.head(1)),
        lambda: frame.replace_column(1, frame["v"].cast(pl.Float64)),
        lambda: frame.drop_in_place("k"),
    ):
        edit()
        assert_holds(wrap, frame.to_pandas())


def test_edits_of_df_last_while_the_polars_frame_is_unchanged():
    objects = pl.Series([{"a": 1}, None], dtype=pl.Object)
    wrap = Wrap(pl.DataFrame({"v": [1, 2], "r": [float("nan"), None], "o": objects}))
    scale(wrap.df)
    assert wrap.project("v").df.v.tolist() == [1000, 2000]


def test_columns_that_were_not_edited_keep_their_types_and_values():
    wrap = Client().execute(
        """datatable(v: long, d: dynamic, r: real, g: guid, m: decimal, bag: dynamic) [
            1, dynamic(1), real(nan), guid(null), decimal(null), dynamic({"a": 1}),
            2, dynamic(2), real(null), guid(null), decimal(null), dynamic({"a": 2})]"""
    )
    wrap = Wrap(wrap)
    types = wrap.execute("self | getschema").df.ColumnType.tolist()
    for edit in (len, scale, lambda df: df.bag[0].update(a=True), index_by_v):
        edit(wrap.df)
        assert wrap.execute("self | getschema").df.ColumnType.tolist() == types
        assert wrap.project("n = isnan(r)").df.n.fillna(False).tolist() == [True, False]
    assert wrap.project("s = strcat(v, bag)").df.s.tolist() == ['1000{"a":true}', '2000{"a":2}']
