//! Addresses with a prefix length, and sets of them. IPv4 is held as the IPv6 addresses that it maps to.

use std::cmp::Ordering;
use std::net::Ipv6Addr;

const IPV4_MAPPED: u128 = 0xffff << 32;

/// Which addresses a function reads. `V6` takes IPv4 too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    V4,
    V6,
}

#[derive(Clone, Copy)]
pub struct Network {
    address: u128,
    /// How many low bits do not count.
    host_bits: u32,
    /// It ends in dotted decimal.
    is_dotted: bool,
}

impl Version {
    /// `address` or `address/prefix`. After dotted decimal the prefix counts IPv4's bits. Surrounding spaces
    /// and an IPv6 `%zone` are dropped.
    #[inline]
    pub fn parse(self, text: &str) -> Option<Network> {
        let text = text.trim_ascii();
        let (network, rest) = match read_ipv4(text.as_bytes()) {
            Some((address, rest)) => (Network::ipv4(address), rest),
            None if self == Version::V4 => return None,
            None => {
                let (written, rest) = text.split_at(text.find('/').unwrap_or(text.len()));
                let written = written.split_once('%').map_or(written, |(address, _)| address);
                let address = written.parse::<Ipv6Addr>().ok()?.to_bits();
                (Network { address, host_bits: 0, is_dotted: written.contains('.') }, rest.as_bytes())
            }
        };
        if rest.is_empty() {
            return Some(network);
        }
        let (prefix, []) = read_byte(rest.strip_prefix(b"/")?)? else { return None };
        network.masked(if network.is_dotted { Version::V4 } else { Version::V6 }, prefix.into())
    }

    /// Orders two addresses by the bits that their own prefixes and `prefix` all keep.
    pub fn compare(self, first: &str, second: &str, prefix: i64) -> Option<Ordering> {
        let (a, b) = (self.parse(first)?.comparable(), self.parse(second)?.comparable());
        let counts_ipv4 = a.is_dotted && b.is_dotted && prefix <= 32;
        let host_bits =
            a.masked(if counts_ipv4 { Version::V4 } else { self }, prefix)?.host_bits.max(b.host_bits);
        Some(Network { host_bits, ..a }.first().cmp(&Network { host_bits, ..b }.first()))
    }
}

impl Network {
    pub fn ipv4(address: u32) -> Network {
        Network { address: IPV4_MAPPED | u128::from(address), host_bits: 0, is_dotted: true }
    }

    /// The shorter prefix wins. `None` for one that the version cannot have.
    pub fn masked(self, version: Version, prefix: i64) -> Option<Network> {
        let bits: u32 = if version == Version::V4 { 32 } else { 128 };
        Some(Network { host_bits: bits.checked_sub(prefix.try_into().ok()?)?.max(self.host_bits), ..self })
    }

    /// Kusto prints `::1.2.3.4` as written, but compares it as `1.2.3.4`.
    pub fn comparable(self) -> Network {
        let is_ipv4 = self.is_dotted && self.address >> 32 == 0;
        Network { address: self.address | if is_ipv4 { IPV4_MAPPED } else { 0 }, ..self }
    }

    fn host_mask(self) -> u128 {
        !u128::MAX.unbounded_shl(self.host_bits)
    }

    pub fn first(self) -> u128 {
        self.address & !self.host_mask()
    }

    pub fn last(self) -> u128 {
        self.address | self.host_mask()
    }

    pub fn first_ipv4(self) -> std::net::Ipv4Addr {
        (self.first() as u32).into()
    }

    pub fn ipv4_prefix(self) -> i64 {
        32 - i64::from(self.host_bits)
    }
}

/// Up to three digits.
#[inline]
fn read_byte(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count());
    let value = digits.iter().fold(0, |value, digit| 10 * value + u32::from(digit - b'0'));
    Some((u8::try_from(value).ok().filter(|_| !digits.is_empty())?, rest))
}

/// A leading zero is refused, since some programs read it as octal.
#[inline]
fn read_octet(text: &[u8]) -> Option<(u8, &[u8])> {
    if let [b'0', b'0'..=b'9', ..] = text { None } else { read_byte(text) }
}

/// The address at the start of some text, and what follows it.
#[inline]
pub fn read_ipv4(text: &[u8]) -> Option<(u32, &[u8])> {
    let (first, rest) = read_octet(text)?;
    (0..3).try_fold((u32::from(first), rest), |(address, rest), _| {
        let (byte, rest) = read_octet(rest.strip_prefix(b".")?)?;
        Some((address << 8 | u32::from(byte), rest))
    })
}

/// The first and last addresses of sorted ranges that do not overlap.
pub struct Networks(Vec<(u128, u128)>);

impl Networks {
    pub fn new(networks: impl Iterator<Item = Network>) -> Networks {
        let mut ranges: Vec<_> = networks.map(|network| (network.first(), network.last())).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
            overlaps
        });
        Networks(ranges)
    }

    pub fn contains(&self, address: u128) -> bool {
        let at = self.0.partition_point(|&(_, last)| last < address);
        self.0.get(at).is_some_and(|&(first, _)| first <= address)
    }
}
