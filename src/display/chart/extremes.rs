//! Chooses what to draw when there is no room for every series, panel or category.

use super::axis::Extent;
use super::largest;

/// How far one of the things to choose from reaches along one y axis.
#[derive(Clone, Copy)]
pub struct Reach {
    pub thing: usize,
    pub axis: usize,
    pub extent: Option<Extent>,
    pub has_anomaly: bool,
}

/// Compared field by field.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Rank {
    holds_extreme: bool,
    has_anomaly: bool,
    peak: f64,
}

/// Up to `most` of `count` things, in their own order. First come those with the highest and the lowest
/// value of each axis, then those with anomalies, and then those that reach furthest from zero.
pub fn most_extreme(count: usize, reaches: &[Reach], most: usize) -> Vec<usize> {
    let mut ranks = vec![Rank::default(); count];
    for reach in reaches {
        let rank = &mut ranks[reach.thing];
        rank.has_anomaly |= reach.has_anomaly;
        if let Some(Extent(low, high)) = reach.extent {
            rank.peak = rank.peak.max(high).max(-low);
        }
    }
    let axes = reaches.iter().map(|reach| reach.axis + 1).max().unwrap_or(0);
    let ends: [fn(Extent) -> f64; 2] = [|extent| extent.1, |extent| -extent.0];
    for end in ends {
        let mut holders: Vec<Option<(f64, usize)>> = vec![None; axes];
        for &Reach { thing, axis, extent, .. } in reaches {
            let Some(value) = extent.map(end) else { continue };
            // A tie goes to the thing that is likelier to be drawn anyway.
            if holders[axis].is_none_or(|(best, holder)| (value, ranks[thing]) > (best, ranks[holder])) {
                holders[axis] = Some((value, thing));
            }
        }
        holders.into_iter().flatten().for_each(|(_, thing)| ranks[thing].holds_extreme = true);
    }
    largest(&ranks, most)
}
