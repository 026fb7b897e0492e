//! Decides which series a plot names, and what it shows of the others.

use std::ops::RangeInclusive;

use super::abbreviate::abbreviate_to;
use super::axis::Extent;
use super::extremes::{Reach, most_extreme};
use super::gather::{Point, SeriesReader};
use super::palette::{OTHER, PALETTE, colors_of_keys, other_name};
use super::points::{LeftOut, arrange};
use super::settings::{Settings, Split, Stacking};
use super::stack::accumulate;
use super::{Axis, Color, LONGEST_NAME, LONGEST_SHORT_NAME, Mark, Unit, kept_note};
use crate::display::words::grouped;

const MOST_PANELS: usize = 5;

pub struct Selected {
    pub identity: Identity,
    /// A position in `Roles::measures`.
    pub measure: usize,
    pub points: Vec<Point>,
    /// Whether the points belong to many series, so that no line may join them.
    pub is_loose: bool,
}

#[derive(Clone)]
pub struct Identity {
    pub name: String,
    pub short_name: String,
    pub color: Color,
}

impl Identity {
    fn other(count: usize) -> Identity {
        let name = other_name(count, "series");
        Identity { short_name: name.clone(), name, color: OTHER }
    }

    /// Series that no key names are coloured in order.
    fn of_all(names: &[String], key_columns: &[&str]) -> Vec<Identity> {
        let colors =
            if key_columns.is_empty() { PALETTE.to_vec() } else { colors_of_keys(names, key_columns) };
        let names = abbreviate_to(names, LONGEST_NAME);
        let short_names = abbreviate_to(&names, LONGEST_SHORT_NAME);
        let all = names.into_iter().zip(short_names).zip(colors);
        all.map(|((name, short_name), color)| Identity { name, short_name, color }).collect()
    }
}

pub struct Selector<'a> {
    pub settings: &'a Settings,
    pub mark: Mark,
    pub measures: usize,
    /// Whether each measure has its own y axis.
    pub by_measure: bool,
    /// Whether each measure has its own panel, so that series are named and chosen by their keys alone.
    pub by_key: bool,
    pub x: &'a Axis,
    /// What `xmin` and `xmax` leave of the x axis, on its linear scale.
    pub window: RangeInclusive<f64>,
}

impl Selector<'_> {
    pub fn select(&self, reader: &mut SeriesReader, notes: &mut Vec<String>) -> Vec<Selected> {
        let per_group = if self.by_key { 1 } else { self.measures };
        let (groups, count) = (reader.group_count(), reader.group_count() * per_group);
        let candidate = |group: usize, measure: usize| group * per_group + measure % per_group;
        let all = || (0..groups).flat_map(|group| (0..self.measures).map(move |measure| (group, measure)));
        let has_panel_each = self.settings.split != Split::None && !self.by_measure;
        let most = if has_panel_each { MOST_PANELS } else { PALETTE.len() };
        // The rest become one series, so that a stack keeps its height.
        let adds_up_rest = self.settings.stacking != Stacking::None && !has_panel_each && count > most;

        let mut reaches = Vec::new();
        if count > most || (self.by_measure && self.measures > MOST_PANELS) {
            reaches.extend(all().map(|(group, measure)| {
                let (extent, has_anomaly) = self.reach(reader.points(group, measure));
                let axis = if self.by_measure { measure } else { 0 };
                Reach { thing: candidate(group, measure), axis, extent, has_anomaly }
            }));
        }
        let panels = self.panels(&reaches, notes);
        reaches.retain(|reach| !self.by_measure || panels.contains(&reach.axis));
        let kept = most_extreme(count, &reaches, most - usize::from(adds_up_rest));
        if kept.len() < count {
            notes.push(kept_note(kept.len(), count, "most extreme", "series", adds_up_rest));
        }

        let name = |&thing: &usize| reader.name(thing / per_group, thing % per_group, per_group > 1);
        let identities = Identity::of_all(&kept.iter().map(name).collect::<Vec<_>>(), &reader.key_columns());
        let mut selected = Vec::new();
        let mut rest = vec![Vec::new(); if self.by_measure { self.measures } else { 1 }];
        let mut marked = 0;
        for (group, measure) in all() {
            let has_panel = !self.by_measure || panels.contains(&measure);
            let rest = &mut rest[if self.by_measure { measure } else { 0 }];
            match kept.binary_search(&candidate(group, measure)) {
                Ok(slot) if has_panel => {
                    let mut identity = identities[slot].clone();
                    // With no key, each panel's one series has the name of its own column.
                    if self.by_key && groups == 1 && reader.key_columns().is_empty() {
                        identity = Identity::of_all(&[reader.name(group, measure, true)], &[]).remove(0);
                    }
                    let points = reader.points(group, measure);
                    selected.push(Selected { identity, measure, points, is_loose: false });
                }
                _ if adds_up_rest && has_panel => rest.append(&mut reader.points(group, measure)),
                _ if self.settings.marks_anomalies() => {
                    let before = rest.len();
                    let points = self.as_drawn(reader.points(group, measure));
                    rest.extend(points.into_iter().filter(|point| point.is_anomaly && !point.y.is_nan()));
                    marked += usize::from(rest.len() > before);
                }
                _ => {}
            }
        }
        if marked > 0 {
            notes.push(format!("The anomalies of {} more series are marked as Other.", grouped(marked)));
        }
        for (measure, points) in rest.into_iter().enumerate() {
            let identity = Identity::other(if adds_up_rest { count - kept.len() } else { marked });
            selected.push(Selected { identity, measure, points, is_loose: !adds_up_rest });
        }
        selected.retain(|series| !series.points.is_empty());
        selected
    }

    /// The measures that get an axis, if each is to have its own.
    fn panels(&self, reaches: &[Reach], notes: &mut Vec<String>) -> Vec<usize> {
        let of_measures: Vec<Reach> =
            reaches.iter().map(|reach| Reach { thing: reach.axis, axis: 0, ..*reach }).collect();
        let panels = most_extreme(self.measures, &of_measures, MOST_PANELS);
        if self.by_measure && panels.len() < self.measures {
            notes.push(kept_note(panels.len(), self.measures, "most extreme", "panels", false));
        }
        panels
    }

    /// The points as they would be drawn if the series stood alone.
    fn as_drawn(&self, mut points: Vec<Point>) -> Vec<Point> {
        arrange(&mut points, self.x, self.settings.adds_up(), &mut LeftOut::default());
        if self.settings.accumulate {
            accumulate(points.iter_mut().map(|point| &mut point.y), false);
        }
        points.retain(|point| self.window.contains(&self.x.linear(point.x)));
        points
    }

    /// Also says whether there is an anomaly.
    fn reach(&self, points: Vec<Point>) -> (Option<Extent>, bool) {
        let points = self.as_drawn(points);
        let y = Axis::new(Unit::Number, None, &self.settings.y);
        let shown = points.iter().map(|point| point.y).filter(|value| y.can_show(*value));
        let extent = Extent::of(shown.chain(self.mark.is_filled().then_some(0.0)));
        (extent, points.iter().any(|point| point.is_anomaly && !point.y.is_nan()))
    }
}
