//! Puts a series' points in order, and counts those that cannot be drawn.

use super::Axis;
use super::gather::Point;
use crate::display::words::counted;

/// Counts the values that the picture does not show as they were.
#[derive(Default)]
pub struct LeftOut {
    pub without_x: usize,
    pub infinite: usize,
    pub not_positive: usize,
    pub added_up: bool,
    pub moved_to_floor: bool,
}

impl LeftOut {
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let reasons = [
            (self.without_x, "without a place on the x axis"),
            (self.infinite, "too large to draw"),
            (self.not_positive, "of zero or less, which a log axis cannot show"),
        ];
        let reasons = reasons.into_iter().filter(|(count, _)| *count > 0);
        let notes = reasons.map(|(count, reason)| format!("Left out: {} {reason}.", counted(count, "value")));
        let changes = [
            (self.added_up, "Values of one series at the same x are added up."),
            (self.moved_to_floor, "Anomalies of zero or less are marked at the foot of the log axis."),
        ];
        notes.chain(changes.into_iter().filter(|(is_made, _)| *is_made).map(|(_, note)| note.to_owned()))
    }
}

/// Sorts by x, and makes gaps of infinite values. Returns whether any values were added up.
pub fn arrange(points: &mut Vec<Point>, x: &Axis, adds_up: bool, left_out: &mut LeftOut) -> bool {
    let all = points.len();
    points.retain(|point| x.can_show(point.x));
    left_out.without_x += all - points.len();
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    for point in points.iter_mut().filter(|point| point.y.is_infinite()) {
        left_out.infinite += 1;
        point.y = f64::NAN;
    }
    let placed = points.len();
    if adds_up {
        points.dedup_by(|point, earlier| {
            if point.x == earlier.x && !point.y.is_nan() {
                earlier.y = if earlier.y.is_nan() { point.y } else { earlier.y + point.y };
            }
            point.x == earlier.x
        });
    }
    points.len() < placed
}
