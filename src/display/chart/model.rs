//! A chart with everything decided but its pixels. The PNG and Python's figure are both drawn from it.
//!
//! In JSON, variants are lower-case words, and a gap in a series (NaN here) is `null`.

use serde::{Serialize, Serializer};

use crate::types::Datetime;

#[derive(Clone, Debug, Serialize)]
pub struct Chart {
    pub title: Option<String>,
    /// Whether to name the series or slices.
    pub legend: bool,
    /// Sentences that say what the picture leaves out. Show them beneath it.
    pub notes: Vec<String>,
    /// In JSON its fields are the chart's own, beside `kind`.
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body {
    Plot(Plot),
    /// Clockwise from the top.
    Pie {
        slices: Vec<Slice>,
    },
    Cards {
        cards: Vec<Card>,
    },
    /// There is nothing to draw, and `message` says why.
    Empty {
        message: String,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Plot {
    pub mark: Mark,
    /// Series lie on one another, each from its `base` to its `y`. If not, bars stand side by side.
    pub stacked: bool,
    /// Shared by the panels. For [`Mark::Bar`] it runs down the left side, with `min` at the top.
    pub x: Axis,
    /// How much of the x axis the bars at one x fill together. On a log axis it counts powers of ten.
    pub bar_width: f64,
    /// One above another; for [`Mark::Bar`], side by side.
    pub panels: Vec<Panel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Line,
    Area,
    /// Horizontal bars.
    Bar,
    /// Vertical bars.
    Column,
    Scatter,
}

#[derive(Clone, Debug, Serialize)]
pub struct Panel {
    pub title: Option<String>,
    pub y: Axis,
    /// On the opposite side, for the series marked `secondary`.
    pub y2: Option<Axis>,
    pub series: Vec<Series>,
    /// Values to write in the plot: of each bar, or of the peak and the strongest anomalies.
    pub labels: Vec<Label>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Label {
    /// A position in the panel's `series`.
    pub series: usize,
    /// A position in that series' `x` and `y`.
    pub at: usize,
    pub text: String,
    pub side: Side,
    /// Whether it lies under its point, and not over it. The end of a bar decides for itself.
    pub below: bool,
}

/// Where a label lies from its point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Middle,
    Left,
    Right,
    /// Beyond the end of a bar.
    End,
}

#[derive(Clone, Debug, Serialize)]
pub struct Axis {
    pub title: Option<String>,
    pub unit: Unit,
    pub log: bool,
    /// Finite, below `max`, and above zero on a log axis.
    pub min: f64,
    pub max: f64,
    /// The labels of a [`Unit::Category`] axis.
    pub categories: Vec<String>,
    /// Some of those by position, shortened and still distinct. The PNG measures its text, and shortens its own.
    pub ticks: Vec<(usize, String)>,
}

/// What the numbers along an axis mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Number,
    /// Whole numbers, which get no ticks between them.
    Integer,
    /// From 0 to 100.
    Percent,
    /// Seconds since 1970-01-01, in UTC.
    Datetime,
    /// Seconds.
    Timespan,
    /// Positions in `categories`, from 0.
    Category,
}

#[derive(Clone, Debug, Serialize)]
pub struct Series {
    /// Series with one name have one colour in every panel.
    pub name: String,
    /// Shortened as [`Axis::ticks`] are.
    pub short_name: String,
    pub color: Color,
    /// Finite and in ascending order.
    pub x: Vec<f64>,
    /// As drawn: accumulated, scaled to percent and stacked already.
    pub y: Vec<f64>,
    /// Where each stacked value starts. Otherwise bars and areas start at zero, or at the axis' edge.
    pub base: Option<Vec<f64>>,
    /// Measured against the panel's `y2`.
    pub secondary: bool,
    /// Positions in `x` and `y` of the points to mark.
    pub anomalies: Vec<usize>,
    /// One for each x.
    #[serde(skip)]
    pub readings: Vec<Reading>,
    /// Of the readings' values.
    #[serde(skip)]
    pub unit: Unit,
}

/// What a point stands for, which its coordinates do not tell exactly.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The x on a datetime axis. As seconds in floating point, it loses its last digit.
    pub instant: Option<Datetime>,
    /// Added up and accumulated, but not stacked. NaN where the series has none.
    pub value: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Slice {
    pub label: String,
    /// Shortened as [`Axis::ticks`] are.
    pub short_label: String,
    pub value: f64,
    /// The value and the share, rounded for reading.
    pub amount: String,
    pub percent: String,
    /// The value with every digit.
    #[serde(skip)]
    pub exact: String,
    /// Of the whole pie, from 0 to 1.
    pub share: f64,
    pub color: Color,
}

#[derive(Clone, Debug, Serialize)]
pub struct Card {
    pub label: String,
    /// Formatted for reading.
    pub value: String,
    /// The value with every digit.
    #[serde(skip)]
    pub exact: String,
}

/// `0xRRGGBB`, and `"#rrggbb"` in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub u32);

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("#{:06x}", self.0))
    }
}
