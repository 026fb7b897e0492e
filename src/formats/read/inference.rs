//! From the evidence on every column to how each is read. What is left open is an error, never a guess.

use super::evidence::{Evidence, form, seen};
use super::lookalike::{names_lists, names_ports, names_versions};
use super::options::ReadOptions;
use super::reading::Reading;
use crate::error::{Error, Result};
use crate::types::{Type, Value};

const SAY_ORDER: &str = "say which comes first, as in file(path, dayfirst=true) or dayfirst=false; for all files, `set file_dayfirst = true;`";
const SAY_MARK: &str = "name the decimal mark, as in file(path, decimal=',') or decimal='.'";

/// One file writes all its dates and numbers one way, so a column that is clear settles the others.
pub(super) struct Conventions<'a> {
    options: &'a ReadOptions,
    day_first: Option<bool>,
    decimal_comma: Option<bool>,
    has_semicolons: bool,
    /// Such dates come from places where a comma is usually the decimal mark.
    has_dotted_dates: bool,
}

impl<'a> Conventions<'a> {
    /// `order_of_rows` is asked only if no column shows whether the day comes first.
    pub fn of<'e>(
        columns: impl Iterator<Item = &'e Evidence> + Clone,
        has_semicolons: bool,
        options: &'a ReadOptions,
        order_of_rows: impl FnOnce() -> Option<bool>,
    ) -> Conventions<'a> {
        let any =
            |form: u8, sign: u32| columns.clone().any(|column| column.forms == form && column.has(sign));
        let only = |yes: bool, no: bool| (yes != no).then_some(yes);
        let dates = columns.clone().filter(|column| column.has_written_dates());
        let has_order = |form: u8| dates.clone().any(|column| column.forms == form);
        let day_first = only(has_order(form::DAY_FIRST), has_order(form::MONTH_FIRST));
        let decimal_comma = only(
            any(form::COMMA_NUMBER, seen::COMMA_FRACTION),
            any(form::POINT_NUMBER, seen::POINT_FRACTION),
        );
        // Between semicolons, a column such as 1.10 may as well hold versions.
        let decimal_comma = decimal_comma.filter(|&comma| comma || !has_semicolons);
        Conventions {
            has_dotted_dates: dates.clone().any(|column| column.has(seen::DOTTED_DATE)),
            options,
            day_first: options.day_first.or(day_first).or_else(order_of_rows).or(options.defaults.day_first),
            decimal_comma: options.decimal_comma.or(decimal_comma).or(options.defaults.decimal_comma),
            has_semicolons,
        }
    }

    /// For a column whose table gives its type. The evidence says only how its dates and numbers are written.
    pub fn reading_as(&self, ty: Type, label: &str, name: &str, evidence: &Evidence) -> Result<Reading> {
        let reading = match ty {
            Type::String | Type::Dynamic if !evidence.is_only_null() => Reading::declared(ty, self.options),
            // The table says that these are numbers, even if they look like versions or lists.
            _ if ty.is_number() && evidence.has(seen::TEXT) && evidence.forms & form::NUMBER != 0 => {
                let decimal_comma = self.decimal_comma(label, name, evidence)?;
                Reading { decimal_comma, ..Reading::declared(ty, self.options) }
            }
            _ => self.reading(label, name, evidence)?,
        };
        Ok(Reading { ty, ..reading })
    }

    /// `label` names the files in an error.
    pub fn reading(&self, label: &str, name: &str, evidence: &Evidence) -> Result<Reading> {
        let refuse = |problem: String, hint: &str| refusal(label, name, &problem, hint);
        let example = evidence.ambiguous.as_deref();
        let mut reading = Reading::declared(Type::String, self.options);
        let mut types: Vec<Type> = evidence.types().collect();
        if evidence.has(seen::TEXT | seen::DATE_STRING) {
            types.push(match evidence.forms {
                forms if forms & form::DATETIME != 0 && !evidence.has_written_dates() => Type::String,
                forms if forms & form::NUMBER != 0 && only_looks_like_numbers(name, evidence) => Type::String,
                forms
                    if forms & form::DATETIME != 0
                        && evidence.has(seen::SHORT_DASHED_DATE)
                        && self.options.day_first.or(self.options.defaults.day_first).is_none() =>
                {
                    let problem = "has dates with a two-digit year, which may be first or last".to_owned();
                    let hint = format!(
                        "if it is last, {SAY_ORDER}; if not, keep the column with text={}",
                        Value::String(name).to_json()
                    );
                    return Err(refuse(problem, &hint));
                }
                form::POINT_NUMBER
                    if evidence.has(seen::ONE_COMMA)
                        && self.has_dotted_dates
                        && self.decimal_comma.is_none() =>
                {
                    return Err(refuse(
                        "has numbers with a comma, which may be fractions or thousands".into(),
                        SAY_MARK,
                    ));
                }
                form::BOOL => Type::Bool,
                form::TIMESPAN => Type::Timespan,
                form::JSON => Type::Dynamic,
                form::DATETIME => {
                    if let (None, Some(example)) = (self.day_first, example) {
                        let problem =
                            format!("has dates such as `{example}`, where either day or month may be first");
                        return Err(refuse(problem, SAY_ORDER));
                    }
                    reading.day_first = self.day_first.unwrap_or(false);
                    Type::Datetime
                }
                form::DAY_FIRST | form::MONTH_FIRST => {
                    reading.day_first = self.options.day_first.unwrap_or(evidence.forms == form::DAY_FIRST);
                    Type::Datetime
                }
                form::NUMBER | form::POINT_NUMBER | form::COMMA_NUMBER => {
                    reading.decimal_comma = self.decimal_comma(label, name, evidence)?;
                    self.number_type(evidence, reading.decimal_comma)
                }
                _ => Type::String,
            });
        }
        reading.ty = unite(types, evidence);
        reading.is_null = evidence.is_only_null();
        Ok(reading)
    }

    fn decimal_comma(&self, label: &str, name: &str, evidence: &Evidence) -> Result<bool> {
        let (form::NUMBER, Some(example)) = (evidence.forms, &evidence.ambiguous) else {
            return Ok(evidence.forms == form::COMMA_NUMBER);
        };
        // Semicolons part the fields where commas are decimal marks.
        let is_usual = example.contains(',') == self.has_semicolons;
        self.decimal_comma.or(is_usual.then_some(self.has_semicolons)).ok_or_else(|| {
            let problem = format!("has numbers such as `{example}`, which may be fractions or thousands");
            refusal(label, name, &problem, SAY_MARK)
        })
    }

    fn number_type(&self, evidence: &Evidence, decimal_comma: bool) -> Type {
        let has_fraction =
            evidence.has(if decimal_comma { seen::COMMA_FRACTION } else { seen::POINT_FRACTION });
        let is_only_dotted = evidence.forms == form::COMMA_NUMBER && !has_fraction;
        let is_overruled = evidence.forms == form::COMMA_NUMBER && self.options.decimal_comma == Some(false);
        match has_fraction {
            _ if is_overruled || is_only_dotted && self.decimal_comma != Some(true) => Type::String,
            // Ports such as 80,443 and 3389.
            false if !decimal_comma && evidence.has(seen::GROUPED) && evidence.has(seen::UNGROUPED) => {
                Type::String
            }
            false if evidence.has(seen::POWER) => Type::String,
            true if evidence.has(seen::WIDE) => Type::String,
            true => Type::Real,
            false => Type::Long,
        }
    }
}

fn refusal(label: &str, name: &str, problem: &str, hint: &str) -> Error {
    Error::execution(format!("`{label}`: column `{name}` {problem}")).hint(hint)
}

fn only_looks_like_numbers(name: &str, evidence: &Evidence) -> bool {
    let are_versions = evidence.has(seen::POINT_FRACTION | seen::COMMA_FRACTION) && names_versions(name)
        || evidence.forms & form::POINT_NUMBER != 0 && evidence.fractions.collide();
    let are_lists = evidence.has(seen::COMMA)
        && (names_lists(name)
            || !evidence.has(seen::NOT_COMMON_PORTS)
            || names_ports(name) && evidence.has(seen::NOT_ONE_PORT));
    are_versions || are_lists
}

/// The type that holds values of all the `types`, and the JSON strings that were seen, without loss.
fn unite(mut types: Vec<Type>, evidence: &Evidence) -> Type {
    let is_all = |wanted: fn(Type) -> bool| !types.is_empty() && types.iter().copied().all(wanted);
    let (is_numbers, is_times) = (is_all(Type::is_number), is_all(|ty| ty == Type::Datetime));
    if evidence.has(seen::NOT_FINITE_STRING) {
        types.push(if is_numbers { Type::Real } else { Type::String });
    }
    if evidence.has(seen::PLACEHOLDER_STRING) && !is_times {
        types.push(Type::String);
    }
    types.sort_unstable();
    types.dedup();
    match types[..] {
        [] | [Type::Datetime, Type::String] => Type::String,
        [Type::Long] if evidence.has(seen::HUGE) => Type::String,
        [only] => only,
        [.., Type::Long] | [.., Type::Decimal] if !types.contains(&Type::Real) && types[0].is_number() => {
            types[types.len() - 1]
        }
        [Type::Int | Type::Long, .., Type::Real] if !evidence.has(seen::WIDE) => Type::Real,
        _ if evidence.has(seen::TEXT) => Type::String,
        _ => Type::Dynamic,
    }
}
