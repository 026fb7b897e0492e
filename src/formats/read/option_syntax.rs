//! Reads `file()`'s options, and Kusto's ingestion properties.

use encoding_rs::Encoding;

use super::options::{Defaults, ReadOptions};
use super::registry::FORMATS;
use crate::error::{Error, Result};
use crate::formats::setting::Setting;
use crate::types::Value;

impl ReadOptions {
    pub const NAMES: [&str; 15] = [
        "schema",
        "withsource",
        "format",
        "delimiter",
        "header",
        "quoted",
        "encoding",
        "dayfirst",
        "timezone",
        "decimal",
        "skip",
        "sheet",
        "year",
        "text",
        "ignoreFirstRecord",
    ];

    /// The `set` options that answer for every file, each with the option that answers for one.
    pub const DEFAULTS: [(&str, &str); 3] =
        [("file_dayfirst", "dayfirst"), ("file_decimal", "decimal"), ("file_timezone", "timezone")];

    /// Takes what `defaults` says for whatever the files leave open.
    pub fn fall_back_on(&mut self, defaults: &ReadOptions) {
        let ReadOptions { day_first, decimal_comma, timezone, .. } = *defaults;
        self.defaults = Defaults { day_first, decimal_comma, timezone };
    }

    /// For `externaldata` and inline data, which have just the columns that are declared.
    pub fn refuse_other_columns(&self) -> Result<()> {
        match self.schema.is_some() || self.source_column.is_some() {
            true => Err(Error::translation("the columns are declared here, so no option can change them")
                .hint("`schema` and `withsource` are options of `file()`")),
            false => Ok(()),
        }
    }

    pub fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let setting = Setting { name, value };
        match name.to_ascii_lowercase().as_str() {
            "format" => {
                let names = FORMATS.iter().flat_map(|it| it.names.iter().map(|name| (*name, it.names[0])));
                self.format = Some(setting.one_of(&Vec::from_iter(names))?);
            }
            "header" | "ignorefirstrecord" => self.header = Some(setting.flag()?),
            "quoted" => self.quoted = Some(setting.flag()?),
            "dayfirst" => self.day_first = Some(setting.flag()?),
            "decimal" => self.decimal_comma = Some(setting.one_of(&[(".", false), (",", true)])?),
            "skip" => {
                let lines = setting.integer().and_then(|lines| lines.try_into().ok());
                self.skip = Some(lines.ok_or_else(|| setting.must_be("a number of lines"))?);
            }
            "schema" => self.schema = Some(setting.text()?.into()),
            "withsource" => self.source_column = Some(setting.text()?.into()),
            "sheet" => self.sheet = Some(setting.text()?.into()),
            "year" => {
                let year = setting.integer().filter(|year| (1970..=9999).contains(year));
                self.year = Some(year.ok_or_else(|| setting.must_be("a year, such as 2024"))? as i32);
            }
            "text" => {
                let names = value.as_array().map_or_else(|| vec![value], |names| names.iter().collect());
                let name = |value| Setting { name, value }.text().map(String::from);
                self.text.extend(names.into_iter().map(name).collect::<Result<Vec<_>>>()?);
            }
            "delimiter" => {
                self.delimiter = Some(match setting.text()?.as_bytes() {
                    b"\\t" => b'\t',
                    &[byte] if !b"\"\r\n".contains(&byte) => byte,
                    _ => return Err(setting.must_be("one ASCII character other than a quote or a line end")),
                });
            }
            "encoding" => {
                let label = setting.text()?;
                let known = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
                let encoding = known(label).or_else(|| known(&label.replace('-', "")));
                let expected = "an encoding's name, such as 'windows-1252' or 'utf-16le'";
                self.encoding = Some(encoding.ok_or_else(|| setting.must_be(expected))?);
            }
            "timezone" => {
                let zone = setting.text()?;
                self.timezone = Some(zone.parse().map_err(|_| {
                    let error = setting.must_be("a time zone's name, such as 'Europe/Berlin' or 'UTC'");
                    error.suggest(zone, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()))
                })?);
            }
            "ignorelastrecord" | "ignorelastrecordifinvalid" | "validationpolicy" => {
                return Err(Error::unsupported(format!("the ingestion property `{name}` is not supported"))
                    .hint("remove it; a record that cannot be read is an error here"));
            }
            "ingestionmapping" | "ingestionmappingreference" => {
                return Err(Error::unsupported("ingestion mappings are not supported")
                    .hint("read the file with `file()`, and choose its columns with `project`"));
            }
            _ => return Err(setting.unknown(&ReadOptions::NAMES)),
        }
        Ok(())
    }
}
