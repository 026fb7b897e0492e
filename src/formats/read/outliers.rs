//! The few cells, such as `Total` or `00/00/0000`, that keep a column of numbers or dates from its type.

use super::evidence::{form, forms_of, is_placeholder};
use super::grid::{Cell, Grid, Slot};
use crate::types::quote_string;

#[derive(Clone, Debug)]
pub(super) struct Outliers {
    /// Those that fit all the other cells. None if the outliers are many.
    forms: u8,
    others: usize,
    count: usize,
    first: Option<Outlier>,
}

#[derive(Clone, Debug)]
struct Outlier {
    text: String,
    /// In its grid's text.
    at: usize,
    /// How an error about its line would begin.
    place: String,
}

impl Outliers {
    /// For `cells` that all fit the `forms`.
    pub fn none(forms: u8, cells: usize) -> Outliers {
        Outliers { forms, others: cells, count: 0, first: None }
    }

    pub fn among(grid: &Grid, slots: &[Slot]) -> Outliers {
        let (mut found, mut unescaped) = (Outliers::none(u8::MAX, 0), String::new());
        for slot in slots {
            let cell = slot.cell(grid.text, &mut unescaped);
            // Nothing but a date is ever read out of a JSON string.
            let possible = if let Cell::String(_) = cell { form::DATETIME } else { u8::MAX };
            match forms_of(cell.text()) & possible {
                0 if is_placeholder(cell.text().trim_ascii()) => {}
                0 => {
                    let text = || cell.text().chars().take(40).collect();
                    found.first.get_or_insert_with(|| Outlier {
                        text: text(),
                        at: slot.start as usize,
                        place: String::new(),
                    });
                    found.count += 1;
                }
                forms => (found.forms, found.others) = (found.forms & forms, found.others + 1),
            }
            if !found.may_be_few() {
                return Outliers::none(0, 0);
            }
        }
        found
    }

    pub fn may_be_few(&self) -> bool {
        self.forms != 0 && self.count <= 20 + self.others / 20
    }

    pub fn locate(&mut self, place: impl FnOnce(usize) -> String) {
        if let Some(first) = &mut self.first {
            first.place = place(first.at);
        }
    }

    pub fn merge(&mut self, other: &Outliers) {
        (self.others, self.count) = (self.others + other.others, self.count + other.count);
        self.forms = if self.may_be_few() { self.forms & other.forms } else { 0 };
        self.first = self.first.take().or_else(|| other.first.clone());
    }

    pub fn notice(&self, column: &str) -> Option<String> {
        let Outlier { text, place, .. } =
            self.first.as_ref().filter(|_| self.may_be_few() && self.others >= 2 * self.count)?;
        let values = match self.forms {
            forms if forms & form::NUMBER != 0 => "numbers",
            forms if forms & form::DATETIME != 0 => "dates",
            form::BOOL => "booleans",
            form::TIMESPAN => "timespans",
            _ => "JSON",
        };
        let cells = match self.count {
            1 => format!("`{text}` keeps"),
            count => format!("{count} cells such as `{text}` keep"),
        };
        Some(format!(
            "{place}{cells} column `{column}` as text, though the rest are {values}; correct or remove such cells, \
             or accept the text with text={}.",
            quote_string(column)
        ))
    }
}
