//! `parse_user_agent`, by the patterns of the ua-parser project, as in Kusto.

use std::sync::LazyLock;

use ua_parser::{Regexes, device, os, user_agent};

use crate::error::{Error, Result};
use crate::functions::{Body, Function, specialised, write};
use crate::types::{BagWriter, ColumnBuilder, Value};

const PATTERNS: &str = include_str!(concat!(env!("OUT_DIR"), "/user_agents.yaml"));

// Each takes a while to compile, so only those that a query asks for are built.
static BROWSERS: LazyLock<Option<user_agent::Extractor>> =
    LazyLock::new(|| user_agent::Builder::new().push_all(patterns()?.user_agent_parsers).ok()?.build().ok());
static SYSTEMS: LazyLock<Option<os::Extractor>> =
    LazyLock::new(|| os::Builder::new().push_all(patterns()?.os_parsers).ok()?.build().ok());
static DEVICES: LazyLock<Option<device::Extractor>> =
    LazyLock::new(|| device::Builder::new().push_all(patterns()?.device_parsers).ok()?.build().ok());

/// Adds what it finds out about an agent to the bag. `None` when the patterns are missing.
type Target = fn(&mut BagWriter, &str) -> Option<()>;

const TARGETS: [(&str, Target); 3] = [("browser", browser), ("os", system), ("device", hardware)];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "parse_user_agent",
            "A bag of `Browser`, `OperatingSystem` or `Device`, given `browser`, `os`, `device` or an array of them.",
        ).failing()
        .example("parse_user_agent('Mozilla/5.0 (Windows NT 10.0; Win64; x64)', 'os').OperatingSystem.Family", r#""Windows""#)
        .form("(agent: string, look_for: dynamic|string = 'browser') -> dynamic", specialised(1..2, parser)),
    ]
}

fn patterns() -> Option<Regexes<'static>> {
    serde_yaml_ng::from_str(PATTERNS).ok()
}

fn parser(look_for: &[Value]) -> Result<Body> {
    let names: Vec<Value> = look_for[0].as_array().map_or(look_for.to_vec(), |array| array.iter().collect());
    let target = |name: &Value| TARGETS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.as_str()));
    let targets: Option<Vec<Target>> = names.iter().map(|name| Some(target(name)?.1)).collect();
    let targets = targets
        .ok_or_else(|| Error::translation("`parse_user_agent` looks for 'browser', 'os' or 'device'"))?;
    Ok(write(move |out: &mut ColumnBuilder, agent: &str| {
        let mut bag = out.bag();
        let outcome = targets.iter().try_for_each(|target| target(&mut bag, agent));
        outcome.ok_or_else(|| {
            Error::unsupported("this build of kqlite lacks the patterns of `parse_user_agent`")
        })
    }))
}

/// An agent that no pattern knows is of the family `Other`.
fn describe(mut bag: BagWriter, family: &str, details: &[(&str, Option<&str>)]) {
    bag.insert("Family", if family.is_empty() { "Other" } else { family });
    details.iter().for_each(|(name, value)| bag.insert(name, value.unwrap_or("")));
}

fn browser(bag: &mut BagWriter, agent: &str) -> Option<()> {
    let found = BROWSERS.as_ref()?.extract(agent).unwrap_or_default();
    let details = [("MajorVersion", found.major), ("MinorVersion", found.minor), ("Patch", found.patch)];
    describe(bag.bag("Browser"), &found.family, &details);
    Some(())
}

fn system(bag: &mut BagWriter, agent: &str) -> Option<()> {
    let found = SYSTEMS.as_ref()?.extract(agent).unwrap_or_default();
    let details = [
        ("MajorVersion", found.major.as_deref()),
        ("MinorVersion", found.minor.as_deref()),
        ("Patch", found.patch.as_deref()),
        ("PatchMinor", found.patch_minor.as_deref()),
    ];
    describe(bag.bag("OperatingSystem"), &found.os, &details);
    Some(())
}

fn hardware(bag: &mut BagWriter, agent: &str) -> Option<()> {
    let found = DEVICES.as_ref()?.extract(agent).unwrap_or_default();
    let details = [("Brand", found.brand.as_deref()), ("Model", found.model.as_deref())];
    describe(bag.bag("Device"), &found.device, &details);
    Some(())
}
