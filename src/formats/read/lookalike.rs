//! Text that only looks like a number: versions such as `1.10`, and lists such as `80,443`.

/// A column of versions repeats a few values. One with more than this holds measurements.
const MOST_VERSIONS: usize = 128;
const VERSION_WORDS: [&str; 7] = ["version", "versions", "ver", "build", "firmware", "release", "revision"];
const LIST_WORDS: [&str; 6] = ["ports", "ids", "pids", "codes", "vlans", "list"];
const PORT_WORDS: [&str; 5] = ["port", "dport", "sport", "dstport", "srcport"];
const COMMON_PORTS: [&str; 34] = [
    "20", "21", "22", "23", "25", "53", "67", "68", "69", "80", "88", "110", "111", "123", "135", "137",
    "138", "139", "143", "161", "162", "389", "443", "445", "464", "465", "514", "587", "593", "631", "636",
    "873", "993", "995",
];

/// The different ways in which a column writes short fractions, in sorted order.
#[derive(Clone, Debug, Default)]
pub(super) struct Fractions {
    /// Each is its text, padded with NULs.
    spellings: Vec<u64>,
    are_measurements: bool,
}

impl Fractions {
    #[inline]
    pub fn observe(&mut self, text: &str) {
        if self.are_measurements {
            return;
        }
        match text.as_bytes() {
            [b'0'..=b'9', rest @ ..] if rest.len() < 8 => {
                let packed = text.bytes().fold(0, |packed, byte| packed << 8 | u64::from(byte));
                self.insert(packed << (8 * (8 - text.len())));
            }
            _ => self.are_measurements = true,
        }
    }

    #[inline]
    fn insert(&mut self, spelling: u64) {
        if let Err(place) = self.spellings.binary_search(&spelling) {
            self.spellings.insert(place, spelling);
            self.are_measurements |= self.spellings.len() > MOST_VERSIONS;
        }
    }

    pub fn merge(&mut self, other: &Fractions) {
        self.are_measurements |= other.are_measurements;
        if !self.are_measurements {
            other.spellings.iter().for_each(|&spelling| self.insert(spelling));
        }
    }

    /// Whether two of them would become one number, as `1.1` and `1.10` would. Such a pair sorts side by side.
    pub fn collide(&self) -> bool {
        let digits = |spelling: u64| {
            let bytes = spelling.to_be_bytes();
            String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '0']).to_owned()
        };
        let is_pair = |pair: &[u64]| digits(pair[0]) == digits(pair[1]) && !digits(pair[0]).ends_with('.');
        !self.are_measurements && self.spellings.windows(2).any(is_pair)
    }
}

pub(super) fn is_common_ports(text: &str) -> bool {
    text.split(',').all(|part| COMMON_PORTS.contains(&part))
}

pub(super) fn names_versions(name: &str) -> bool {
    ends_in(name, &VERSION_WORDS)
}

pub(super) fn names_lists(name: &str) -> bool {
    ends_in(name, &LIST_WORDS)
}

pub(super) fn names_ports(name: &str) -> bool {
    ends_in(name, &PORT_WORDS)
}

/// A name's last word says what it holds: `OSVersion` has versions, and `BuildSeconds` has not.
fn ends_in(name: &str, words: &[&str]) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_alphabetic());
    let name =
        ["Number", "_number", " number", " Number"].iter().fold(name, |name, end| name.trim_end_matches(end));
    words.iter().any(|word| {
        let Some((before, last)) =
            name.len().checked_sub(word.len()).and_then(|at| name.split_at_checked(at))
        else {
            return false;
        };
        let is_apart = !before.ends_with(char::is_alphabetic)
            || last.starts_with(char::is_uppercase)
                && (before.ends_with(char::is_lowercase) || last.ends_with(char::is_lowercase));
        last.eq_ignore_ascii_case(word) && is_apart
    })
}
