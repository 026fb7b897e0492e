//! Shortens labels so that they stay distinct: each keeps its start, its end, and where it parts from its likes.

use foldhash::HashMap;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Labels may share a start and still part at several later places. Beyond this many, they are numbered.
const MOST_PLACES: usize = 3;

/// To at most `most` columns of a terminal.
pub fn abbreviate_to(labels: &[impl AsRef<str>], most: usize) -> Vec<String> {
    abbreviate(labels, |_, text| text.width() <= most)
}

/// Labels that would still be equal are numbered. `fits` is given a label's position and a form of it.
pub fn abbreviate(labels: &[impl AsRef<str>], fits: impl Fn(usize, &str) -> bool) -> Vec<String> {
    let labels: Vec<&str> = labels.iter().map(AsRef::as_ref).collect();
    let mut short: Vec<String> = labels.iter().map(|&label| label.to_owned()).collect();
    let long: Vec<usize> = (0..labels.len()).filter(|&at| !fits(at, labels[at])).collect();
    // For each label, the offsets of the bytes that tell it from others.
    let mut places = vec![Vec::new(); labels.len()];
    let cut = |at: usize, places: &[usize], suffix: &str| {
        shorten(labels[at], places, |text| fits(at, &format!("{text}{suffix}"))) + suffix
    };

    let mut sorted = long.clone();
    sorted.sort_by_key(|&at| labels[at]);
    for (rank, &at) in sorted.iter().enumerate() {
        let neighbours = [rank.wrapping_sub(1), rank + 1].into_iter().filter_map(|rank| sorted.get(rank));
        places[at].extend(neighbours.map(|&other| shared_start(labels[at], labels[other])).max());
        short[at] = cut(at, &places[at], "");
    }
    for _ in 1..MOST_PLACES {
        for twins in twins(&short) {
            let parting = twins.iter().map(|&at| shared_start(labels[twins[0]], labels[at])).min();
            for at in twins.into_iter().filter(|at| long.binary_search(at).is_ok()) {
                places[at].extend(parting);
                short[at] = cut(at, &places[at], "");
            }
        }
    }
    for twins in twins(&short) {
        for (index, &at) in twins.iter().enumerate().skip(1) {
            short[at] = cut(at, &places[at], &format!(" ({})", index + 1));
        }
    }
    short
}

/// The groups of positions that hold one text.
fn twins(texts: &[String]) -> Vec<Vec<usize>> {
    let mut groups: HashMap<&str, Vec<usize>> = HashMap::default();
    texts.iter().enumerate().for_each(|(at, text)| groups.entry(text).or_default().push(at));
    groups.into_values().filter(|group| group.len() > 1).collect()
}

fn shared_start(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}

/// Keeps as many graphemes as fit, nearest to the start, the end and the `places` first.
pub fn shorten(text: &str, places: &[usize], fits: impl Fn(&str) -> bool) -> String {
    if fits(text) {
        return text.to_owned();
    }
    let graphemes: Vec<(usize, &str)> = text.grapheme_indices(true).collect();
    let index = |place: &usize| graphemes.partition_point(|(start, _)| start <= place).saturating_sub(1);
    let places: Vec<usize> = places.iter().map(index).collect();
    // What follows a place differs, and so is worth more than what leads up to it.
    let distance = |at: usize| {
        let to_places =
            places.iter().map(|&place| if at < place { 3 * (place - at) } else { 2 * (at - place) });
        to_places.fold((3 * at + 1).min(4 * (graphemes.len() - at)), usize::min)
    };
    let mut nearest: Vec<usize> = (0..graphemes.len()).collect();
    nearest.sort_by_cached_key(|&at| distance(at));
    let keeping = |count: usize| {
        let mut kept = nearest[..count].to_vec();
        kept.sort_unstable();
        let (mut short, mut next) = (String::new(), 0);
        for at in kept.into_iter().chain([graphemes.len()]) {
            short.push_str(if at == next + 1 {
                graphemes[next].1
            } else if at > next {
                "…"
            } else {
                ""
            });
            short.push_str(graphemes.get(at).map_or("", |(_, grapheme)| grapheme));
            next = at + 1;
        }
        short
    };
    let counts: Vec<usize> = (1..graphemes.len()).collect();
    keeping(counts.partition_point(|&count| fits(&keeping(count))))
}
