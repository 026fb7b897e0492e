//! Text that names one thing in the world, such as an address or a hash, and so is no column's name.

use std::net::{IpAddr, SocketAddr};

/// Other long endings, as in `host.name`, are as often the end of a column's name.
const COMMON_ENDINGS: [&str; 17] = [
    "biz", "com", "dll", "edu", "example", "exe", "gov", "icu", "net", "online", "onion", "org", "ps1",
    "shop", "site", "top", "xyz",
];
/// These look like countries, and end names such as `source.ip`.
const NAME_ENDINGS: [&str; 9] = ["at", "by", "cc", "id", "ip", "ms", "os", "to", "ts"];

pub(super) fn is_identifier(text: &str) -> bool {
    // Lists of indicators write `evil[.]com`, so that nobody follows the link.
    let text = text.trim().replace("[.]", ".").to_ascii_lowercase();
    let is_link = text.contains("://") && !text.contains(' ');
    let is_mail = text
        .split_once('@')
        .is_some_and(|(user, host)| is_dotted(host) && is_label(&user.replace(['.', '+'], "")));
    is_address(&text) || is_hex(&text) || is_domain(&text) || is_link || is_mail || is_numbered(&text)
}

fn is_address(text: &str) -> bool {
    let start = text.split(['/', '-']).next().unwrap_or(text);
    start.parse::<IpAddr>().is_ok() || text.parse::<SocketAddr>().is_ok()
}

/// A hash, a GUID or a MAC address.
fn is_hex(text: &str) -> bool {
    let digits = text.trim_start_matches("0x").replace(['-', ':', '{', '}'], "");
    digits.len() >= 12 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// As `CVE-2024-3094` and `S-1-5-18`.
fn is_numbered(text: &str) -> bool {
    let number = text.strip_prefix("cve-").or_else(|| text.strip_prefix("s-1-"));
    number.is_some_and(|number| number.split('-').all(|part| part.parse::<u64>().is_ok()))
}

/// A domain, or the name of a program's file.
fn is_domain(text: &str) -> bool {
    let ending = text.rsplit('.').next().unwrap_or_default();
    let is_country = ending.len() == 2 && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_dotted(text.trim_start_matches("*."))
        && (COMMON_ENDINGS.contains(&ending) || is_country && !NAME_ENDINGS.contains(&ending))
}

fn is_dotted(text: &str) -> bool {
    text.contains('.') && text.split('.').all(is_label)
}

fn is_label(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
