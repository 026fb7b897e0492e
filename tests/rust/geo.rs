//! Looks addresses up in a tiny MaxMind-format database.

use kqlite::runtime::Control;
use serde_json::{Value as Json, json};

use crate::support::{last, rows, session};

/// Each value starts with its type in three bits and its size in five.
fn encode(value: &Json) -> Vec<u8> {
    match value {
        Json::String(text) => [&[0x40 | text.len() as u8], text.as_bytes()].concat(),
        Json::Number(real) if real.is_f64() => [&[0x68], &real.as_f64().unwrap().to_be_bytes()[..]].concat(),
        Json::Array(items) => {
            [items.len() as u8, 4].into_iter().chain(items.iter().flat_map(encode)).collect()
        }
        Json::Object(map) => {
            let entries = map.iter().flat_map(|(key, value)| {
                let encoded = match (key.as_str(), value.as_u64()) {
                    ("build_epoch", Some(n)) => vec![1, 2, n as u8],
                    ("node_count", Some(n)) => vec![0xc1, n as u8],
                    (_, Some(n)) => vec![0xa1, n as u8],
                    _ => encode(value),
                };
                [encode(&json!(key)), encoded].concat()
            });
            std::iter::once(0xe0 | map.len() as u8).chain(entries).collect()
        }
        _ => unreachable!(),
    }
}

#[test]
fn addresses_are_found_in_the_named_file() {
    let named = |name| json!({"names": {"en": name}});
    let record = json!({
        "country": named("Utopia"), "subdivisions": [named("North")], "city": named("Amaurot"),
        "location": {"latitude": 1.5, "longitude": -2.5},
    });
    let metadata = json!({
        "binary_format_major_version": 2, "binary_format_minor_version": 0, "build_epoch": 1,
        "database_type": "City", "description": {}, "ip_version": 4, "languages": ["en"],
        "node_count": 1, "record_size": 24,
    });
    // One node: addresses whose first bit is 0 lead to nothing, and the others to the record.
    let tree = [0, 0, 1, 0, 0, 17];
    let bytes =
        [&tree[..], &[0; 16], &encode(&record), b"\xab\xcd\xefMaxMind.com", &encode(&metadata)].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    let query = format!(
        "set geoip_database = @'{}'; datatable(ip: string)['192.0.2.1', '10.0.0.1', '2001:db8::1', 'x']
        | project geo_info_from_ip_address(ip)",
        file.path().display()
    );
    let run = || last(&session(), &query, &Control::default()).map(|table| rows(&table));

    std::fs::write(&file, bytes).unwrap();
    let found =
        json!({"country": "Utopia", "state": "North", "city": "Amaurot", "latitude": 1.5, "longitude": -2.5});
    assert_eq!(run().unwrap(), [json!([found]), json!([{}]), json!([{}]), json!([null])]);

    std::fs::write(&file, "something else").unwrap();
    assert!(run().unwrap_err().message().contains("not in MaxMind's format"));
}
