//! Numbers of bytes, as people write them.

use bytesize::ByteSize;

pub fn size(bytes: impl TryInto<u64>) -> String {
    ByteSize(bytes.try_into().unwrap_or(u64::MAX)).to_string()
}

/// Reads a size as Java's `-Xmx` does: bytes, or powers of 1024 with `k`, `m`, `g` or `t`.
pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let lower = text.to_ascii_lowercase();
    let scaled = |(power, unit)| Some((lower.strip_suffix(unit)?, power));
    let (digits, power) = (1..).zip(['k', 'm', 'g', 't']).find_map(scaled).unwrap_or((&lower, 0));
    let bytes = digits.parse::<usize>().ok().zip(1024_usize.checked_pow(power));
    let bytes = bytes.and_then(|(number, unit)| number.checked_mul(unit));
    bytes.ok_or("write a whole number of bytes, or one with k, m, g or t, such as 512m")
}
