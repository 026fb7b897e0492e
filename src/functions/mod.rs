//! Every built-in operator, scalar function and aggregate: one entry each, in one file per family.

mod addresses;
mod aggregates;
mod arithmetic;
mod array_sort;
mod arrays;
mod bags;
mod bits;
pub(crate) mod calendar;
mod comparison;
mod conditional;
mod conversion;
mod datetimes;
mod encodings;
mod environment;
mod geo;
mod hashes;
mod inspection;
mod json_path;
mod matching;
mod maths;
mod packing;
mod parsing;
pub mod paths;
mod registry;
mod rounding;
mod series;
mod sets;
mod statistics;
mod text;
mod time_formats;
mod time_zones;
mod units;
mod windows;

pub use addresses::Version;
pub use aggregates::hll::count_in_every_sketch;
pub use aggregates::percentiles::rank as percentile_rank;
pub use aggregates::{Accumulator, first_row};
pub use environment::misplaced_ingestion_time;
pub use matching::{Place, Search};
pub use registry::*;

/// A family's title in the reference, and its entries.
pub type Family = (&'static str, fn() -> Vec<Function>);

const FAMILIES: &[Family] = &[
    ("Arithmetic operators", arithmetic::functions),
    ("Comparison operators", comparison::functions),
    ("String operators", matching::functions),
    ("Conversions", conversion::functions),
    ("Conditions and nulls", conditional::functions),
    ("Strings", text::strings::functions),
    ("Strings: searching and replacing", text::substrings::functions),
    ("Strings: regular expressions", text::regexes::functions),
    ("Strings: numbers and code points", text::numbers::functions),
    ("Encodings and compression", encodings::functions),
    ("Hashes", hashes::functions),
    ("Parsing: JSON paths", json_path::functions),
    ("Parsing: URLs and paths", parsing::locations::functions),
    ("Parsing: CSV, command lines and versions", parsing::fields::functions),
    ("Parsing: XML", parsing::xml::functions),
    ("Parsing: user agents", parsing::user_agent::functions),
    ("IP addresses", addresses::functions),
    ("Places: points", geo::points::functions),
    ("Places: lines", geo::shapes::lines),
    ("Places: polygons", geo::shapes::polygons),
    ("Places: straight edges", geo::densify::functions),
    ("Places: well-known text", geo::well_known_text::functions),
    ("Places: geohashes", geo::geohash::functions),
    ("Places: H3 cells", geo::h3::functions),
    ("Places: S2 cells", geo::s2_cells::functions),
    ("Places: IP addresses", geo::ip::functions),
    ("Bins", rounding::functions),
    ("Making datetimes and timespans", datetimes::functions),
    ("The calendar", calendar::functions),
    ("Time zones", time_zones::functions),
    ("Formatting times", time_formats::functions),
    ("Maths", maths::functions),
    ("Statistics", statistics::functions),
    ("Bits", bits::functions),
    ("Making arrays and bags", packing::functions),
    ("Arrays", arrays::functions),
    ("Sorting arrays", array_sort::functions),
    ("Sets", sets::functions),
    ("Bags", bags::functions),
    ("Series: item by item", series::elementwise::functions),
    ("Series: totals and statistics", series::summaries::functions),
    ("Series: filling gaps", series::fills::functions),
    ("Series: filters and transforms", series::filters::functions),
    ("Series: fits", series::fits::functions),
    ("Series: periods", series::periods::functions),
    ("Series: decomposition and anomalies", series::anomalies::functions),
    ("Inspecting values", inspection::functions),
    ("Units", units::functions),
    ("Window functions", windows::functions),
    ("The environment", environment::functions),
    ("Aggregates: counts and sums", aggregates::totals::functions),
    ("Aggregates: extremes", aggregates::extremes::functions),
    ("Aggregates: distinct values", aggregates::distinct::functions),
    ("Aggregates: lists and bags", aggregates::lists::functions),
    ("Aggregates: percentiles", aggregates::percentiles::functions),
    ("Aggregates: variance", aggregates::spread::functions),
    ("Aggregates: bits", aggregates::bitwise::functions),
    ("Aggregates: schemas", aggregates::shapes::functions),
    ("Sketches of distinct values", aggregates::hll::functions),
    ("Digests of percentiles", aggregates::tdigest::functions),
];
