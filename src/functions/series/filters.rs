//! Signal processing: FIR and IIR filters, and the Fourier transform.

use rustfft::FftDirection;
use rustfft::num_complex::Complex64;

use super::numbers::finite;
use super::{fourier, with_results};
use crate::error::{Error, Result};
use crate::functions::{Function, Naming, row};
use crate::types::{Array, Dynamic, Type};

/// Up to this many products, a convolution is summed directly, which keeps whole numbers exact.
const MOST_DIRECT_PRODUCTS: usize = 1 << 26;
/// Feedback cannot be sped up, nor interrupted.
const MOST_FEEDBACK_PRODUCTS: usize = 1 << 30;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "series_fir",
            "A moving weighted sum. Weights are scaled to add up to 1, unless one is negative.",
        )
        .naming(Naming::Argument)
        .example("series_fir(dynamic([4, 8, 2]), dynamic([1, 1]))", "[2.0,6.0,5.0]")
        .form(
            "(series: dynamic, filter: dynamic, normalize?: bool, center: bool = false) -> dynamic",
            row(fir),
        ),
        Function::new(
            "series_iir",
            "A filter that also feeds on its own output, as a running total or exponential smoothing does.",
        )
        .failing()
        .naming(Naming::Argument)
        .example("series_iir(dynamic([8, 0, 0]), dynamic([1]), dynamic([2, -1]))", "[4.0,2.0,1.0]")
        .form("(series: dynamic, numerators: dynamic, denominators: dynamic) -> dynamic", row(iir)),
        transform(
            "series_fft",
            "The Fourier transform, as the columns `real` and `imag`.",
            FftDirection::Forward,
        )
        .example("print s = dynamic([3, 1]) | extend (re, im) = series_fft(s) | project re", "[4.0,2.0]"),
        transform("series_ifft", "The inverse of `series_fft`.", FftDirection::Inverse).example(
            "print s = dynamic([4, 2]) | extend (re, im) = series_ifft(s) | project re",
            "[3.0,1.0]",
        ),
    ]
}

fn fir(series: Array, filter: Array, normalizes: Option<bool>, is_centred: bool) -> Option<Dynamic> {
    let (items, weights) = (finite(series)?, finite(filter)?);
    let is_signed = weights.iter().any(|weight| *weight < 0.0);
    let divisor = match normalizes.unwrap_or(!is_signed) {
        true => Some(weights.iter().sum()).filter(|sum| !is_signed && *sum > 0.0)?,
        false => 1.0,
    };
    let reach = weights.len().checked_sub(1)?;
    let delay = if is_centred { reach / 2 } else { 0 };
    let mut sums = convolve(&items, &weights, items.len() + delay);
    sums.iter_mut().for_each(|sum| *sum /= divisor);
    Some(Dynamic::reals(&sums[delay..]))
}

fn convolve(items: &[f64], weights: &[f64], length: usize) -> Vec<f64> {
    if items.len().saturating_mul(weights.len()) > MOST_DIRECT_PRODUCTS {
        return fourier::convolve(items, weights, length);
    }
    let mut sums = vec![0.0; length];
    for (lag, weight) in weights.iter().enumerate().take(length) {
        sums[lag..].iter_mut().zip(items).for_each(|(sum, item)| *sum += weight * item);
    }
    sums
}

fn iir(series: Array, numerators: Array, denominators: Array) -> Result<Option<Dynamic>> {
    let (Some(items), Some(numerators), Some(denominators)) =
        (finite(series), finite(numerators), finite(denominators))
    else {
        return Ok(None);
    };
    let Some((divisor, feedback)) = denominators.split_first().filter(|(divisor, _)| **divisor != 0.0) else {
        return Err(Error::execution("the first denominator of `series_iir` must be a number other than 0"));
    };
    if items.len().saturating_mul(feedback.len()) > MOST_FEEDBACK_PRODUCTS {
        return Err(Error::execution("`series_iir` has too many denominators for a series this long")
            .hint(format!("use at most {}", MOST_FEEDBACK_PRODUCTS / items.len())));
    }
    let mut outputs = convolve(&items, &numerators, items.len());
    for index in 0..outputs.len() {
        let echo: f64 =
            outputs[..index].iter().rev().zip(feedback).map(|(output, weight)| output * weight).sum();
        outputs[index] = (outputs[index] - echo) / divisor;
    }
    Ok(Some(Dynamic::reals(&outputs)))
}

fn transform(name: &'static str, about: &'static str, direction: FftDirection) -> Function {
    let body = row(move |real: Array, imaginary: Option<Array>| {
        let mut points: Vec<Complex64> = finite(real)?.into_iter().map(Complex64::from).collect();
        if let Some(imaginary) = imaginary {
            let parts = finite(imaginary).filter(|parts| parts.len() == points.len())?;
            points.iter_mut().zip(parts).for_each(|(point, part)| point.im = part);
        }
        fourier::transform(&mut points, direction);
        let (real, imaginary): (Vec<f64>, Vec<f64>) = points.iter().map(|point| (point.re, point.im)).unzip();
        Some(Dynamic::array([Dynamic::reals(&real), Dynamic::reals(&imaginary)]))
    });
    let results = &[("real", Type::Dynamic), ("imag", Type::Dynamic)];
    with_results(Function::new(name, about), "(real: dynamic, imaginary?: dynamic) -> dynamic", results, body)
}
