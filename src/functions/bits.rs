//! Bitwise operations on longs.

use super::vector::{binary, unary};
use super::{Function, Naming};

pub fn functions() -> Vec<Function> {
    let named = |name, about| Function::new(name, about).naming(Naming::Argument).counting_bools();
    let (one, two, shift) =
        ("(value: long) -> long", "(a: long, b: long) -> long", "(value: long, places: long) -> long");
    vec![
        named("binary_and", "The bits that are set in both.")
            .example("binary_and(0x1F4, 0xFF)", "244")
            .form(two, binary(|a: i64, b: i64| Some(a & b))),
        named("binary_or", "The bits that are set in either.")
            .example("binary_or(8, 9)", "9")
            .form(two, binary(|a: i64, b: i64| Some(a | b))),
        named("binary_xor", "The bits that are set in just one.")
            .example("binary_xor(12, 10)", "6")
            .form(two, binary(|a: i64, b: i64| Some(a ^ b))),
        named("binary_not", "Flips every bit.")
            .example("binary_not(0)", "-1")
            .form(one, unary(|value: i64| Some(!value))),
        named("binary_shift_left", "Shifts left by a count taken modulo 64. A negative count gives null.")
            .example("binary_shift_left(3, 68)", "48")
            .form(shift, binary(|value: i64, places: i64| (places >= 0).then(|| value << (places % 64)))),
        named(
            "binary_shift_right",
            "Shifts right, keeping the sign, by a count taken modulo 64. A negative count gives null.",
        )
        .example("binary_shift_right(-40, 3)", "-5")
        .form(shift, binary(|value: i64, places: i64| (places >= 0).then(|| value >> (places % 64)))),
        named("bitset_count_ones", "How many of the 64 bits are set.")
            .example("bitset_count_ones(0xF0F)", "8")
            .form(one, unary(|value: i64| Some(i64::from(value.count_ones())))),
    ]
}
