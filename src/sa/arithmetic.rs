//! The operations of formulas and of recorded models, on any [`Scalar`].

use serde::Deserialize;

use super::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Function {
    Negate,
    Abs,
    Exp,
    Log,
    Sqrt,
    Log1p,
    Expm1,
    Sin,
    Cos,
    Tanh,
    Arctan,
    /// 1 if so, and 0 if not.
    IsPositive,
    /// With a constant exponent, so that a whole one also takes a negative base.
    Power(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Max,
    Min,
}

impl Function {
    #[inline(always)]
    pub fn of<T: Scalar>(self, x: T) -> T {
        let is_zero = x.re() == 0.0;
        match self {
            Self::Negate => -x,
            Self::Abs => maximum(&[x, -x]),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Log1p => x.ln_1p(),
            Self::Expm1 => x.exp_m1(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tanh => tanh(x),
            Self::Arctan => x.atan(),
            Self::IsPositive if x.re().is_nan() => x,
            Self::IsPositive => T::from(f64::from(x.re() > 0.0)),
            Self::Power(exponent) if f64::from(exponent as i32) == exponent => {
                x.powi(exponent as i32)
            }
            // A root has no derivative at 0, as for the spread of a single action. The search for kinks finds out if that matters.
            Self::Sqrt if is_zero => T::from(0.0),
            Self::Power(exponent) if is_zero && exponent > 0.0 => T::from(0.0),
            Self::Sqrt => x.sqrt(),
            Self::Power(exponent) => x.powf(exponent),
        }
    }
}

/// A dual number's is sinh over cosh, which overflow. Beyond 20 it is ±1 to the last bit.
#[inline(always)]
fn tanh<T: Scalar>(x: T) -> T {
    if x.re().abs() > 20.0 { T::from(x.re().signum()) } else { x.tanh() }
}

impl Operator {
    #[inline(always)]
    pub fn of<T: Scalar>(self, x: T, y: T) -> T {
        match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::Power => x.powd(y),
            Self::Max => maximum(&[x, y]),
            Self::Min => -maximum(&[-x, -y]),
        }
    }
}

/// At a tie its derivatives are the mean of those of the tied values.
#[inline(always)]
pub(crate) fn maximum<T: Scalar>(row: &[T]) -> T {
    maximum_of(row.iter().copied())
}

#[inline(always)]
pub(crate) fn maximum_of<T: Scalar>(values: impl Iterator<Item = T> + Clone) -> T {
    let top = values
        .clone()
        .map(|q| q.re())
        .reduce(|top, q| if q > top { q } else { top })
        .unwrap_or_default();
    if T::NDERIV == 0 {
        return T::from(top);
    }
    let tied = values.filter(|q| q.re() == top);
    tied.clone().map(|q| q - top).sum::<T>() / tied.count() as f64 + top
}
