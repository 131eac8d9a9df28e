//! Reads numbers from text as TensorFlow does.

use std::str::FromStr;

use tare_ops_kit::*;

use crate::elements::{ElementsBuilder, Quoted};

/// TensorFlow refuses a float whose text is this long.
const FLOAT_TEXT_LIMIT: usize = 32;

/// C's `isspace`, which unlike Rust's has the vertical tab.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub fn trim_start(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_space(byte)).count()..]
}

pub fn trim(text: &[u8]) -> &[u8] {
    let text = trim_start(text);
    &text[..text.len() - text.iter().rev().take_while(|&&byte| is_space(byte)).count()]
}

/// Adds the element that `text` spells. A string spells itself.
pub fn push_parsed(text: &[u8], dtype: DType, output: &mut ElementsBuilder) -> Result<()> {
    let bad = || unreadable(text, dtype);
    match dtype {
        DType::String => output.push(text),
        DType::F32 => output.push(&float(text, |x| x as f32).ok_or_else(bad)?.to_ne_bytes()),
        DType::F64 => output.push(&float(text, |x| x).ok_or_else(bad)?.to_ne_bytes()),
        _ => by_type!(dtype, [i32, i64, u32, u64], T => {
            output.push(&integer::<T>(text)?.to_ne_bytes())
        }),
    }
}

fn unreadable(text: &[u8], dtype: DType) -> Error {
    error!("{} can't be read as a number of type {dtype}", Quoted(text))
}

pub fn integer<T: FromStr + Element>(text: &[u8]) -> Result<T> {
    let digits = str::from_utf8(trim(text)).ok().filter(|digits| !digits.starts_with('+'));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| unreadable(text, T::DTYPE))
}

fn float<T: FromStr>(text: &[u8], narrow: fn(f64) -> T) -> Option<T> {
    let has_fit_length = (1..FLOAT_TEXT_LIMIT).contains(&text.len());
    let text = str::from_utf8(trim(text)).ok().filter(|_| has_fit_length)?;
    if text.is_empty() {
        return Some(narrow(0.0));
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if let Some(digits) = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        let size = u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        return Some(narrow(if text.starts_with('-') { -(size as f64) } else { size as f64 }));
    }
    text.parse().ok().filter(|_| !unsigned.eq_ignore_ascii_case("infinity"))
}
