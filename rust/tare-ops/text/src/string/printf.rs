//! C's conversions `%d`, `%u`, `%s`, `%f`, `%e` and `%g`, with one flag.

use tare_ops_kit::*;

/// A double has only zeros after this many digits.
const EXACT_DIGITS: usize = 1100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Fixed,
    Scientific,
    Shortest,
}

pub struct Format {
    pub flag: Option<u8>,
    pub width: usize,
    pub precision: usize,
    pub notation: Notation,
}

/// What is written, apart from the padding.
#[derive(Default)]
struct Field<'a> {
    sign: &'a [u8],
    body: &'a [u8],
    trailing_zeros: usize,
    exponent: &'a [u8],
    is_number: bool,
}

impl Format {
    pub fn text(&self, text: &[u8], output: &mut StringsBuilder) -> Result<()> {
        self.pad(&Field { body: text, ..Field::default() }, output)
    }

    pub fn integer(&self, value: i128, is_signed: bool, output: &mut StringsBuilder) -> Result<()> {
        let (sign, digits) =
            (if is_signed { self.sign(value < 0) } else { b"" }, value.abs().to_string());
        self.pad(
            &Field { sign, body: digits.as_bytes(), is_number: true, ..Field::default() },
            output,
        )
    }

    pub fn float(&self, value: f64, output: &mut StringsBuilder) -> Result<()> {
        let (sign, size) = (self.sign(value.is_sign_negative()), value.abs());
        if !size.is_finite() {
            let body = if size.is_nan() { b"nan" } else { b"inf" };
            return self.pad(&Field { sign, body, ..Field::default() }, output);
        }
        let (is_scientific, decimals) = self.choose(size);
        let shown = decimals.min(EXACT_DIGITS);
        let (mut digits, exponent) = if is_scientific {
            let (digits, power) = scientific(size, shown);
            (digits, format!("e{power:+03}"))
        } else {
            (format!("{size:.shown$}"), String::new())
        };
        let mut trailing_zeros = decimals - shown;
        if self.flag == Some(b'#') {
            digits.extend((decimals == 0).then_some('.'));
        } else if self.notation == Notation::Shortest && decimals > 0 {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            trailing_zeros = 0;
        }
        let (body, exponent) = (digits.as_bytes(), exponent.as_bytes());
        self.pad(&Field { sign, body, trailing_zeros, exponent, is_number: true }, output)
    }

    /// Whether a number gets an exponent, and how many digits follow its point.
    fn choose(&self, size: f64) -> (bool, usize) {
        if self.notation != Notation::Shortest {
            return (self.notation == Notation::Scientific, self.precision);
        }
        let decimals = self.precision.saturating_sub(1);
        let (_, power) = scientific(size, decimals.min(EXACT_DIGITS));
        let fixed = decimals.checked_add_signed(-power).filter(|_| power >= -4);
        (fixed.is_none(), fixed.unwrap_or(decimals))
    }

    fn sign(&self, is_negative: bool) -> &'static [u8] {
        match self.flag {
            _ if is_negative => b"-",
            Some(b'+') => b"+",
            Some(b' ') => b" ",
            _ => b"",
        }
    }

    fn pad(&self, field: &Field<'_>, output: &mut StringsBuilder) -> Result<()> {
        let Field { sign, body, trailing_zeros, exponent, is_number } = *field;
        let len = sign.len() + body.len() + trailing_zeros + exponent.len();
        let missing = self.width.saturating_sub(len);
        let (before, zeros, after) = match self.flag {
            Some(b'-') => (0, 0, missing),
            Some(b'0') if is_number => (0, missing, 0),
            _ => (missing, 0, 0),
        };
        output.reserve(len + missing)?;
        let parts = [
            (before, b' ', sign),
            (zeros, b'0', body),
            (trailing_zeros, b'0', exponent),
            (after, b' ', &[]),
        ];
        parts.into_iter().try_for_each(|(count, filler, part)| {
            (0..count).try_for_each(|_| output.append(&[filler]))?;
            output.append(part)
        })
    }
}

/// The digits of a number with one before the point, and its power of ten.
fn scientific(size: f64, decimals: usize) -> (String, isize) {
    let mut digits = format!("{size:.decimals$e}");
    let exponent = digits.split_off(digits.find('e').unwrap_or(digits.len()));
    (digits, exponent.trim_start_matches('e').parse().unwrap_or(0))
}
