//! The colours of series and slices, and the memory that gives a key the same one in every chart.

use std::sync::{LazyLock, Mutex};

use hashlink::LinkedHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::Color;
use crate::display::words::grouped;
use crate::runtime::lock;

/// Okabe and Ito's colours for colour-blind readers come first, then a brown and some of Paul Tol's. Each stands
/// out from white, and from black once a dark theme has inverted its lightness.
pub const PALETTE: [Color; 12] = [
    Color(0x0072b2),
    Color(0xe69f00),
    Color(0x009e73),
    Color(0xcc79a7),
    Color(0x56b4e9),
    Color(0xd55e00),
    Color(0x332288),
    Color(0x8b5a2b),
    Color(0x882255),
    Color(0x999933),
    Color(0x222222),
    Color(0xaa4499),
];
/// How many of those are Okabe and Ito's.
const CLEAREST: usize = 6;

/// For what did not get a colour of its own.
pub const OTHER: Color = Color(0xbbbbbb);

/// The count tells it from a key that is itself called Other.
pub fn other_name(count: usize, things: &str) -> String {
    format!("Other ({} {things})", grouped(count))
}

const MOST_REMEMBERED: usize = 1000;

/// The keys that this process has drawn, the latest last. A hash alone would give two keys one colour, or change
/// a key's colour with its company.
static DRAWN: LazyLock<Mutex<LinkedHashMap<u64, Drawn>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy)]
struct Drawn {
    /// A hash of the names of the columns that the key came from.
    columns: u64,
    slot: usize,
}

/// A different colour for each of up to twelve values of `columns`, whatever their order.
///
/// A key keeps the colour that it had, unless another key here has it too. A new key gets the colour that the
/// fewest values of its columns have, and its hash chooses among those, so that processes tend to agree.
pub fn colors_of_keys(keys: &[impl AsRef<str>], columns: &[&str]) -> Vec<Color> {
    let columns = xxh3_64(columns.join("\0").as_bytes());
    let mut drawn = lock(&DRAWN);
    let mut keys: Vec<(u64, usize)> =
        keys.iter().map(|key| xxh3_64(key.as_ref().as_bytes())).zip(0..).collect();
    keys.sort_unstable();
    let (mut colors, mut is_taken) = (vec![OTHER; keys.len()], [false; PALETTE.len()]);
    keys.retain(|(key, at)| match drawn.to_back(key).filter(|known| !is_taken[known.slot]) {
        Some(known) => {
            (colors[*at], is_taken[known.slot]) = (PALETTE[known.slot], true);
            false
        }
        None => true,
    });
    for (key, at) in keys {
        let rank = |&slot: &usize| {
            let users = drawn.values().filter(|other| (other.columns, other.slot) == (columns, slot)).count();
            (users, slot / CLEAREST, (key % CLEAREST as u64 + slot as u64) % CLEAREST as u64)
        };
        let Some(slot) = (0..PALETTE.len()).filter(|&slot| !is_taken[slot]).min_by_key(rank) else { break };
        (colors[at], is_taken[slot]) = (PALETTE[slot], true);
        drawn.entry(key).or_insert(Drawn { columns, slot });
    }
    while drawn.len() > MOST_REMEMBERED {
        drawn.pop_front();
    }
    colors
}
