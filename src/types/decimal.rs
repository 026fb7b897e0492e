//! KQL's `decimal`: an IEEE 754 decimal128, with 34 significant digits.
//!
//! A result that needs no rounding is worked out in integers. The `dec` library does the rest.

use std::cmp::Ordering;
use std::fmt;
use std::hint::select_unpredictable;

use dec::{Context, Decimal128, Rounding};

const DIGITS: usize = 34;
const EXPONENT_BITS: u32 = 14;
/// Within this, no coefficient takes a number out of range.
const SAFE_EXPONENT: u32 = 6000;

const POWERS: [i128; DIGITS + 1] = {
    let (mut powers, mut digits) = ([1; DIGITS + 1], 1);
    while digits <= DIGITS {
        powers[digits] = 10 * powers[digits - 1];
        digits += 1;
    }
    powers
};

/// A coefficient above a power of ten. It is finite and has no trailing zeros, so equal numbers have equal bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal(i128);

/// A coefficient that may have trailing zeros, and its power of ten.
#[derive(Clone, Copy)]
struct Scaled(i128, i32);

impl Scaled {
    #[inline(always)]
    fn fits(self) -> bool {
        self.0.unsigned_abs() < POWERS[DIGITS].cast_unsigned() && self.1.unsigned_abs() <= SAFE_EXPONENT
    }

    /// Both coefficients under the lesser exponent.
    #[inline(always)]
    fn aligned(self, other: Scaled) -> Option<(i128, i128, i32)> {
        let exponent = self.1.min(other.1);
        let scale = |it: Scaled| product(it.0, *POWERS.get((it.1 - exponent) as usize)?);
        Some((scale(self)?, scale(other)?, exponent))
    }

    #[inline(always)]
    fn plus(self, other: Scaled) -> Option<Scaled> {
        let (a, b, exponent) = self.aligned(other)?;
        Some(Scaled(a.checked_add(b)?, exponent)).filter(|sum| sum.fits())
    }

    #[inline(always)]
    fn reduced(self) -> Decimal {
        let Scaled(mut coefficient, mut exponent) = self;
        if coefficient == 0 {
            return Decimal::ZERO;
        }
        // Dividing 128 bits is a call, and many times slower.
        if let Ok(mut small) = i64::try_from(coefficient) {
            // Whether money ends in a zero is too random for a branch.
            for (power, zeros) in [(100, 2), (10, 1)] {
                let (quotient, stays) = (small / power, (small, exponent));
                (small, exponent) =
                    select_unpredictable(quotient * power == small, (quotient, exponent + zeros), stays);
            }
            while small % 10 == 0 {
                (small, exponent) = (small / 10, exponent + 1);
            }
            coefficient = small.into();
        } else {
            while coefficient % 10 == 0 {
                (coefficient, exponent) = (coefficient / 10, exponent + 1);
            }
        }
        Decimal(coefficient << EXPONENT_BITS | i128::from(exponent) & ((1 << EXPONENT_BITS) - 1))
    }
}

#[inline(always)]
fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        _ => a.checked_mul(b),
    }
}

impl Decimal {
    pub const ZERO: Decimal = Decimal(0);

    fn from_ieee(raw: Decimal128) -> Option<Decimal> {
        raw.is_finite().then(|| Scaled(raw.coefficient(), raw.exponent()).reduced())
    }

    fn to_ieee(self) -> Decimal128 {
        let (Scaled(coefficient, exponent), mut context) = (self.scaled(), Context::<Decimal128>::default());
        // The library takes a multiplication and an addition for each further 32 bits.
        let mut raw = match (i32::try_from(coefficient), i64::try_from(coefficient)) {
            (Ok(small), _) => small.into(),
            (_, Ok(medium)) => medium.into(),
            _ => context.from_i128(coefficient),
        };
        if exponent.unsigned_abs() > SAFE_EXPONENT {
            return context.scaleb(raw, exponent.into());
        }
        context.set_exponent(&mut raw, exponent);
        raw
    }

    #[inline(always)]
    fn scaled(self) -> Scaled {
        Scaled(self.0 >> EXPONENT_BITS, (self.0 as i32) << (32 - EXPONENT_BITS) >> (32 - EXPONENT_BITS))
    }

    /// The parts of a number of up to 14 digits, as money is, which take no 128-bit steps.
    #[inline(always)]
    fn small(self) -> Option<(i64, i32)> {
        i64::try_from(self.0).ok().map(|bits| (bits >> EXPONENT_BITS, self.scaled().1))
    }

    #[cold]
    fn rounding(
        self,
        other: Decimal,
        operation: fn(Decimal128, Decimal128) -> Decimal128,
    ) -> Option<Decimal> {
        Decimal::from_ieee(operation(self.to_ieee(), other.to_ieee()))
    }

    /// Rounds to 34 digits.
    pub fn parse(text: &str) -> Option<Decimal> {
        Decimal::from_ieee(Context::<Decimal128>::default().parse(text.trim()).ok()?)
    }

    /// The shortest decimal that reads back as `real`.
    pub fn from_f64(real: f64) -> Option<Decimal> {
        Decimal::parse(zmij::Buffer::new().format(real))
    }

    /// `coefficient × 10^exponent`, unless that takes more than 34 digits.
    #[inline]
    pub fn from_parts(coefficient: i128, exponent: i32) -> Option<Decimal> {
        if Scaled(coefficient, exponent).fits() {
            return Some(Scaled(coefficient, exponent).reduced());
        }
        let mut context = Context::<Decimal128>::default();
        let raw = context.parse(format!("{coefficient}E{exponent}")).ok()?;
        Decimal::from_ieee(raw).filter(|_| !context.status().inexact())
    }

    /// The coefficient and the power of ten.
    pub fn parts(self) -> (i128, i32) {
        let Scaled(coefficient, exponent) = self.scaled();
        (coefficient, exponent)
    }

    pub fn to_f64(self) -> f64 {
        match self.parts() {
            // Both are exact as reals, so one division rounds rightly.
            (coefficient, exponent @ -18..=0) if coefficient.unsigned_abs() < 1 << 53 => {
                coefficient as i64 as f64 / POWERS[-exponent as usize] as i64 as f64
            }
            (coefficient, exponent) => {
                fast_float2::parse(format!("{coefficient}E{exponent}")).unwrap_or(f64::NAN)
            }
        }
    }

    /// Drops the fraction.
    pub fn to_i64(self) -> Option<i64> {
        let (coefficient, exponent) = self.round_with(0, Rounding::Down).parts();
        coefficient.checked_mul(10i128.checked_pow(exponent.try_into().ok()?)?)?.try_into().ok()
    }

    /// As a column holds it.
    #[inline(always)]
    pub fn from_bits(bits: i128) -> Decimal {
        Decimal(bits)
    }

    #[inline(always)]
    pub fn to_bits(self) -> i128 {
        self.0
    }

    /// IEEE 754's densely packed form, which a dynamic value holds.
    pub fn from_le_bytes(bytes: [u8; 16]) -> Option<Decimal> {
        Decimal::from_ieee(Decimal128::from_le_bytes(bytes))
    }

    pub fn to_le_bytes(self) -> [u8; 16] {
        self.to_ieee().to_le_bytes()
    }

    #[inline(always)]
    pub fn checked_add(self, other: Decimal) -> Option<Decimal> {
        self.scaled().plus(other.scaled()).map(Scaled::reduced).or_else(|| self.rounding(other, |a, b| a + b))
    }

    #[inline(always)]
    pub fn checked_sub(self, other: Decimal) -> Option<Decimal> {
        self.checked_add(-other)
    }

    #[inline(always)]
    pub fn checked_mul(self, other: Decimal) -> Option<Decimal> {
        if let (Some(a), Some(b)) = (self.small(), other.small())
            && let Some(digits) = a.0.checked_mul(b.0)
            && (a.1 + b.1).unsigned_abs() <= SAFE_EXPONENT
        {
            return Some(Scaled(digits.into(), a.1 + b.1).reduced());
        }
        let (a, b) = (self.scaled(), other.scaled());
        let exact = product(a.0, b.0).map(|digits| Scaled(digits, a.1 + b.1)).filter(|it| it.fits());
        exact.map(Scaled::reduced).or_else(|| self.rounding(other, |a, b| a * b))
    }

    pub fn checked_div(self, other: Decimal) -> Option<Decimal> {
        self.rounding(other, |a, b| a / b)
    }

    /// Never negative, like KQL's `%`.
    pub fn checked_rem_euclid(self, other: Decimal) -> Option<Decimal> {
        let remainder = self.rounding(other, |a, b| a % b)?;
        if remainder < Decimal::ZERO { remainder.checked_add(other.abs()) } else { Some(remainder) }
    }

    pub fn abs(self) -> Decimal {
        self.max(-self)
    }

    pub fn floor(self) -> Decimal {
        self.round_with(0, Rounding::Floor)
    }

    pub fn ceil(self) -> Decimal {
        self.round_with(0, Rounding::Ceiling)
    }

    /// Halves go away from zero.
    pub fn round(self, places: i32) -> Decimal {
        self.round_with(places, Rounding::HalfUp)
    }

    fn round_with(self, places: i32, rounding: Rounding) -> Decimal {
        let exponent = -places.clamp(-6000, 6000);
        if self.scaled().1 >= exponent {
            return self;
        }
        let mut context = Context::<Decimal128>::default();
        context.set_rounding(rounding);
        let mut unit = Decimal128::ONE;
        context.set_exponent(&mut unit, exponent);
        Decimal::from_ieee(context.quantize(self.to_ieee(), unit)).unwrap_or(self)
    }
}

/// A running total, as of [`Decimal::checked_add`], which keeps its trailing zeros until the end.
#[derive(Clone, Copy, Default)]
pub struct DecimalSum {
    coefficient: i128,
    exponent: i32,
    has_overflowed: bool,
}

impl DecimalSum {
    #[inline(always)]
    pub fn add(&mut self, decimal: Decimal) {
        // A total soon has the least exponent, and then only the other number needs scaling.
        if let Some((small, exponent)) = decimal.small()
            && let Some(&power) = POWERS[..=18].get((exponent - self.exponent) as usize)
            && let sum = self.coefficient + i128::from(small) * i128::from(power as i64)
            && ((sum >> 64) as i64).unsigned_abs() < (POWERS[DIGITS] >> 64) as u64
            && exponent.unsigned_abs() <= SAFE_EXPONENT
        {
            self.coefficient = sum;
        } else {
            self.rescale_and_add(decimal);
        }
    }

    #[cold]
    fn rescale_and_add(&mut self, decimal: Decimal) {
        let so_far = Scaled(self.coefficient, self.exponent);
        match so_far
            .plus(decimal.scaled())
            .or_else(|| so_far.reduced().checked_add(decimal).map(Decimal::scaled))
        {
            Some(sum) => Scaled(self.coefficient, self.exponent) = sum,
            None => self.has_overflowed = true,
        }
    }

    pub fn merge(&mut self, later: DecimalSum) {
        self.has_overflowed |= later.has_overflowed;
        later.total().into_iter().for_each(|total| self.add(total));
    }

    pub fn total(self) -> Option<Decimal> {
        (!self.has_overflowed).then(|| Scaled(self.coefficient, self.exponent).reduced())
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(integer: i64) -> Decimal {
        Scaled(integer.into(), 0).reduced()
    }
}

impl std::ops::Neg for Decimal {
    type Output = Decimal;

    #[inline(always)]
    fn neg(self) -> Decimal {
        Decimal(self.0 - (self.scaled().0 << EXPONENT_BITS) - (self.scaled().0 << EXPONENT_BITS))
    }
}

impl Ord for Decimal {
    #[inline(always)]
    fn cmp(&self, other: &Decimal) -> Ordering {
        let (a, b) = (self.scaled(), other.scaled());
        match a.aligned(b) {
            Some((a, b, _)) => a.cmp(&b),
            // The one with the greater exponent is far larger in size, unless it is zero.
            None if a.0.signum() != b.0.signum() => a.0.cmp(&b.0),
            None if a.0 < 0 => b.1.cmp(&a.1),
            None => a.1.cmp(&b.1),
        }
    }
}

impl PartialOrd for Decimal {
    #[inline(always)]
    fn partial_cmp(&self, other: &Decimal) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (coefficient, exponent) = self.parts();
        let (sign, mut buffer) = (if coefficient < 0 { "-" } else { "" }, itoa::Buffer::new());
        let (digits, places) = (buffer.format(coefficient.unsigned_abs()), exponent.unsigned_abs() as usize);
        match exponent {
            ..-60 | 61.. => self.to_ieee().fmt(f),
            0.. => write!(f, "{sign}{digits}{:0<places$}", ""),
            _ if places >= digits.len() => write!(f, "{sign}0.{digits:0>places$}"),
            _ => write!(f, "{sign}{}.{}", &digits[..digits.len() - places], &digits[digits.len() - places..]),
        }
    }
}
