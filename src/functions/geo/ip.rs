//! Where IP addresses are, from a MaxMind-format file that the user supplies.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use maxminddb::{MaxMindDbError, Reader, geoip2};

use crate::error::{Error, Result};
use crate::functions::{Body, Call, Function, prepare, write};
use crate::runtime::lock;
use crate::types::ColumnBuilder;

const HOW_TO_GET_ONE: &str = "download GeoLite2 City from maxmind.com or IP to City Lite from db-ip.com as an .mmdb file, \
    then name it with `set geoip_database = 'path';` or the environment variable KQLITE_GEOIP";

type Database = Arc<Reader<Vec<u8>>>;
/// A file's path, size and time of change.
type Version = (PathBuf, u64, Option<SystemTime>);

/// Such files are large, so the last one is kept between queries.
static LAST_OPENED: Mutex<Option<(Version, Database)>> = Mutex::new(None);

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "geo_info_from_ip_address",
            "An address's country, state, city, latitude and longitude, from the file named by `set geoip_database`.",
        )
        .example("geo_info_from_ip_address('not an address')", "null")
        .form("(ip: string) -> dynamic", prepare(|call| locator(call))),
    ]
}

/// The file is opened at the first address, so that planning and completion never read it.
fn locator(call: &Call) -> Result<Body> {
    let named = call.settings.option("geoip_database")?.map(|path| path.value().as_str());
    let path = match named {
        Some(path) => (!path.is_empty()).then(|| call.settings.files.resolve(path)).transpose()?,
        None => std::env::var_os("KQLITE_GEOIP").filter(|path| !path.is_empty()).map(PathBuf::from),
    };
    let opened = OnceLock::new();
    Ok(write(move |out: &mut ColumnBuilder, address: &str| {
        let Ok(address) = address.parse::<IpAddr>() else { return Ok(()) };
        let path = path.as_deref().ok_or_else(|| {
            Error::execution("`geo_info_from_ip_address` needs a database of addresses").hint(HOW_TO_GET_ONE)
        })?;
        let database = opened.get_or_init(|| open(path)).as_ref().map_err(Error::clone)?;
        describe(out, database, address.to_canonical())
            .map_err(|_| unreadable(path, "it is damaged, or holds no cities"))
    }))
}

fn unreadable(path: &Path, why: &str) -> Error {
    Error::execution(format!("cannot read the address database `{}`: {why}", path.display()))
        .hint(HOW_TO_GET_ONE)
}

fn open(path: &Path) -> Result<Database> {
    let file = path
        .metadata()
        .ok()
        .filter(|file| file.is_file())
        .ok_or_else(|| unreadable(path, "there is no such file"))?;
    let version = (path.to_owned(), file.len(), file.modified().ok());
    let mut last = lock(&LAST_OPENED);
    if let Some((_, database)) = last.as_ref().filter(|(known, _)| *known == version) {
        return Ok(database.clone());
    }
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error.kind().to_string()))?;
    let reader = Reader::from_source(bytes).map_err(|_| unreadable(path, "it is not in MaxMind's format"))?;
    Ok(last.insert((version, Arc::new(reader))).1.clone())
}

fn describe(
    out: &mut ColumnBuilder,
    database: &Database,
    address: IpAddr,
) -> std::result::Result<(), MaxMindDbError> {
    let is_covered = address.is_ipv4() || database.metadata().ip_version == 6;
    let record: Option<geoip2::City> = if is_covered { database.lookup(address)?.decode()? } else { None };
    let mut bag = out.bag();
    let Some(record) = record else { return Ok(()) };
    let state = record.subdivisions.first().and_then(|state| state.names.english);
    for (key, name) in
        [("country", record.country.names.english), ("state", state), ("city", record.city.names.english)]
    {
        name.into_iter().for_each(|name| bag.insert(key, name));
    }
    for (key, degrees) in [("latitude", record.location.latitude), ("longitude", record.location.longitude)] {
        degrees.into_iter().for_each(|degrees| bag.insert(key, degrees));
    }
    Ok(())
}
