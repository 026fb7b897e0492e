//! A chart in words, for screen readers and for places that show no pictures.

use super::readings::rounded;
use super::{Body, Chart, Mark, Panel, Plot, Series, Unit, largest};
use crate::display::words::grouped;

/// Of bars or anomalies. A listener cannot skim a longer list.
const MOST_LISTED: usize = 5;

impl Chart {
    /// One line of plain text.
    pub fn alt_text(&self) -> String {
        let summary = match &self.body {
            Body::Plot(plot) => plot.summary(),
            Body::Pie { slices } => {
                let parts = slices.iter().map(|slice| format!("{} {}", slice.short_label, slice.percent));
                format!("Pie chart: {}.", list(parts))
            }
            Body::Cards { cards } => {
                list(cards.iter().map(|card| format!("{}: {}", card.label, card.value))) + "."
            }
            Body::Empty { message } => message.clone(),
        };
        let title = self.title.iter().map(|title| format!("{}.", title.trim_end_matches('.')));
        title.chain([summary]).chain(self.notes.iter().cloned()).collect::<Vec<_>>().join(" ")
    }
}

impl Plot {
    /// The first series of each name and colour: what a legend lists.
    pub(crate) fn named_series(&self) -> Vec<&Series> {
        let mut named: Vec<&Series> = Vec::new();
        for series in self.panels.iter().flat_map(|panel| &panel.series) {
            if !named.iter().any(|other| other.name == series.name && other.color == series.color) {
                named.push(series);
            }
        }
        named
    }

    fn summary(&self) -> String {
        let mark = match self.mark {
            Mark::Line => "Line",
            Mark::Area => "Area",
            Mark::Bar => "Bar",
            Mark::Column => "Column",
            Mark::Scatter => "Scatter",
        };
        let names = list(self.named_series().into_iter().map(|series| series.short_name.clone()));
        let by = self.x.title.as_ref().map_or(String::new(), |title| format!(" by {title}"));
        let stacked = if self.stacked { ", stacked" } else { "" };
        let mut sentences =
            vec![format!("{mark} chart of {names}{by}{}{stacked}.", self.range().unwrap_or_default())];
        sentences.extend(self.panels.iter().flat_map(|panel| self.findings(panel)));
        sentences.join(" ")
    }

    /// The first and the last x, unless they are categories.
    fn range(&self) -> Option<String> {
        let ends = self.panels.iter().flat_map(|panel| &panel.series).flat_map(|series| {
            let mut shown = (0..series.x.len()).filter(|&at| self.x.holds(series.x[at]));
            [shown.next(), shown.next_back()].into_iter().flatten().map(move |at| (series, at))
        });
        let by_x = |a: &(&Series, usize), b: &(&Series, usize)| a.0.x[a.1].total_cmp(&b.0.x[b.1]);
        let [first, last] =
            [ends.clone().min_by(by_x)?, ends.max_by(by_x)?].map(|(series, at)| self.x_words(series, at));
        (self.x.unit != Unit::Category).then(|| format!(", from {first} to {last}"))
    }

    fn findings(&self, panel: &Panel) -> Vec<String> {
        if let ([series], Unit::Category, true) = (&panel.series[..], self.x.unit, self.mark.has_bars()) {
            let sizes: Vec<f64> =
                series.readings.iter().map(|reading| reading.value.abs().max(0.0)).collect();
            let bars =
                largest(&sizes, MOST_LISTED).into_iter().filter(|&at| !series.y[at].is_nan()).map(|at| {
                    format!(
                        "{} {}",
                        self.x_words(series, at),
                        rounded(series.readings[at].value, series.unit)
                    )
                });
            let which = if sizes.len() > MOST_LISTED {
                format!("Largest of {}", sizes.len())
            } else {
                "Values".into()
            };
            return vec![format!("{which}: {}.", list(bars))];
        }
        let has_several = (self.panels.len() > 1 || panel.series.len() > 1) && !self.stacked;
        let words = |spot: (usize, usize)| match has_several {
            true => format!("{} in {}", self.point_words(panel, spot), panel.series[spot.0].short_name),
            false => self.point_words(panel, spot),
        };
        let peaks = [false, true].into_iter().filter_map(|secondary| self.peak(panel, secondary));
        let mut findings: Vec<String> = peaks.map(|spot| format!("Peak: {}.", words(spot))).collect();
        let strongest = list(self.strongest_anomalies(panel).into_iter().take(MOST_LISTED).map(words));
        match panel.series.iter().map(|series| series.anomalies.len()).sum() {
            _ if strongest.is_empty() => {}
            ..=MOST_LISTED => findings.push(format!("Anomalies: {strongest}.")),
            count => findings.push(format!("Strongest of {} anomalies: {strongest}.", grouped(count))),
        }
        findings
    }
}

fn list(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
