//! Finds the column that another system's name for it means, as `IP address` means `IPAddress`.

use foldhash::HashMap;

pub struct LooseNames(HashMap<String, usize>);

/// From the closest kind of match to the loosest.
const SPELLINGS: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, letters_and_digits];

fn letters_and_digits(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl LooseNames {
    pub fn new<'n>(names: impl IntoIterator<Item = &'n str>) -> LooseNames {
        let (names, mut positions) = (Vec::from_iter(names), HashMap::default());
        for spell in SPELLINGS {
            for (position, name) in names.iter().enumerate() {
                positions.entry(spell(name)).or_insert(position);
            }
        }
        positions.remove("");
        LooseNames(positions)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        SPELLINGS.iter().find_map(|spell| self.0.get(&spell(name)).copied())
    }
}
