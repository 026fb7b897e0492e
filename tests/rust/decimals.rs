//! Compares our integer arithmetic on decimals with the `dec` library's on the same numbers.

use dec::{Context, Decimal128};
use fastrand::Rng;
use kqlite::types::{Decimal, DecimalSum};

use crate::generator::seeds;

/// Money, long numbers, and those at the edges of 64 bits, of 34 digits and of the exponent's range.
fn number(random: &mut Rng) -> String {
    let digits = match random.u8(..8) {
        0 => "0".into(),
        1 => "9".repeat(random.usize(17..=34)),
        2 => (i128::from(i64::MAX) + random.i128(-2..3)).to_string(),
        3 => random.u128(..10u128.pow(34)).to_string(),
        4 => format!("{}000", random.u32(..)),
        _ => random.u32(..100_000).to_string(),
    };
    let exponent = match random.u8(..10) {
        0 => random.i32(-6200..6120),
        1 => [-6176, -6000, 5990, 6111][random.usize(..4)],
        2..5 => random.i32(-70..70),
        _ => random.i32(-4..2),
    };
    format!("{}{digits}E{exponent}", if random.bool() { "-" } else { "" })
}

fn both(random: &mut Rng) -> (Decimal, Decimal128) {
    let text = std::iter::repeat_with(|| number(random)).find(|text| Decimal::parse(text).is_some()).unwrap();
    (Decimal::parse(&text).unwrap(), text.parse().unwrap())
}

fn text(raw: Decimal128) -> Option<String> {
    let raw = if raw.is_zero() { Decimal128::ZERO } else { Context::<Decimal128>::default().reduce(raw) };
    raw.is_finite()
        .then(|| if raw.exponent().abs() > 60 { raw.to_string() } else { raw.to_standard_notation_string() })
}

#[test]
fn integer_arithmetic_gives_what_ieee_754_does() {
    for seed in seeds(20_000) {
        let random = &mut Rng::with_seed(seed);
        let ((a, x), (b, y)) = (both(random), both(random));
        let ours =
            [Some(a), Some(-a), a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b)];
        let theirs = [x, -x, x + y, x - y, x * y, x / y];
        assert_eq!(ours.map(|it| it.map(|it| it.to_string())), theirs.map(text), "{x} and {y}");
        assert_eq!((Some(a.cmp(&b)), a == b), (x.partial_cmp(&y), x == y), "{x} and {y}");
        assert_eq!(a.to_f64(), x.to_string().parse::<f64>().unwrap(), "{x}");
        assert_eq!(Decimal::from_le_bytes(a.to_le_bytes()), Some(a), "{x}");
    }
}

#[test]
fn a_running_total_rounds_as_addition_does() {
    for seed in seeds(3000) {
        let random = &mut Rng::with_seed(seed);
        let (mut ours, mut theirs) = (DecimalSum::default(), Decimal128::ZERO);
        for (term, raw) in std::iter::repeat_with(|| both(random)).take(6) {
            ours.add(term);
            theirs += raw;
            assert_eq!(ours.total().map(|it| it.to_string()), text(theirs), "seed {seed}");
        }
    }
}
