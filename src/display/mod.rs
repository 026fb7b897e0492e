//! Results for people: tables as HTML and text, charts as a description and a PNG.

mod bundle;
mod chart;
mod draw;
mod notices;
mod table;
mod words;

pub use bundle::{Bundle, chart_bundle, notices_bundle};
pub use chart::*;
pub use draw::{Hover, HoverMark, HoverSeries, Png, Shape};
pub use notices::{notices_html, notices_text};
pub use table::{TableOptions, table_bundle, table_html, table_text};
pub use words::{counted, grouped};
