//! NumPy's `.npy` files: a header that is a Python dictionary, and then the elements.

use std::io::{self, Write};

use tare::core::{DType, Purse, Result, Shape, StringsBuilder, Tensor, bail, ensure, error};

use super::Number;

const MAGIC: &[u8] = b"\x93NUMPY";
const ALIGNMENT: usize = 64;
const TYPES: [(DType, &str); 14] = [
    (DType::Bool, "b1"),
    (DType::I8, "i1"),
    (DType::I16, "i2"),
    (DType::I32, "i4"),
    (DType::I64, "i8"),
    (DType::U8, "u1"),
    (DType::U16, "u2"),
    (DType::U32, "u4"),
    (DType::U64, "u8"),
    (DType::F16, "f2"),
    (DType::F32, "f4"),
    (DType::F64, "f8"),
    (DType::C64, "c8"),
    (DType::C128, "c16"),
];

pub fn is_npy(file: &[u8]) -> bool {
    file.starts_with(MAGIC)
}

struct Array<'a> {
    /// Such as `f4`, or `U7` for text of up to seven characters.
    kind: &'a str,
    is_big_endian: bool,
    is_column_major: bool,
    shape: Shape,
    data: &'a [u8],
}

impl<'a> Array<'a> {
    fn parse(file: &'a [u8]) -> Option<Self> {
        let mut rest = file.strip_prefix(MAGIC)?;
        let length_bytes = if rest.split_off(..2)?[0] == 1 { 2 } else { 4 };
        let len = rest.split_off(..length_bytes)?.iter().rfold(0, |len, &b| len << 8 | b as usize);
        let header = str::from_utf8(rest.split_off(..len)?).ok()?;
        let after = |key: &str| Some(header.split_once(&format!("'{key}':"))?.1.trim_start());
        let (order, kind) =
            after("descr")?.strip_prefix('\'')?.split_once('\'')?.0.split_at_checked(1)?;
        let sizes = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
        let sizes = sizes.filter(|size| !size.is_empty()).map(|size| size.parse().ok());
        Some(Self {
            kind,
            is_big_endian: order == ">",
            is_column_major: after("fortran_order")?.starts_with("True"),
            shape: Shape::from_ints(&sizes.take(256).collect::<Option<Vec<_>>>()?).ok()?,
            data: rest,
        })
    }

    /// The elements' bytes, in row-major order.
    fn elements(&self, width: usize) -> Result<impl Iterator<Item = &'a [u8]>> {
        let (count, has) = (self.shape.checked_size()?, self.data.len());
        let fits = count.checked_mul(width) == Some(has);
        ensure!(
            fits,
            "its header promises {count} elements of {width} bytes, but {has} bytes follow"
        );
        let transposed = |mut rest: usize| {
            let mut place = 0;
            for &dim in self.shape.iter().rev() {
                (place, rest) = (place * dim + rest % dim, rest / dim);
            }
            place
        };
        let places =
            (0..count).map(move |at| if self.is_column_major { transposed(at) } else { at });
        Ok(places.map(move |place| &self.data[place * width..][..width]))
    }

    fn number(&self, dtype: DType, element: &[u8]) -> Number {
        let mut bytes = [0; 16];
        let bytes = &mut bytes[..element.len()];
        bytes.copy_from_slice(element);
        if self.is_big_endian {
            let part = element.len() / if dtype.is_complex() { 2 } else { 1 };
            bytes.chunks_mut(part).for_each(<[u8]>::reverse);
        }
        Number::read(dtype, bytes)
    }

    /// Strings are padded with zeros to one length. Text has four bytes a character.
    fn strings(&self, purse: &Purse) -> Result<Tensor> {
        let unit = if self.kind.starts_with('U') { 4 } else { 1 };
        let width = self.kind[1..].parse::<usize>().ok().and_then(|len| len.checked_mul(unit));
        let elements = self.elements(width.ok_or_else(|| error!("'{}' is no type", self.kind))?)?;
        let mut strings = StringsBuilder::new(self.shape.checked_size()?, purse)?;
        for element in elements {
            let len = element.iter().rposition(|&byte| byte != 0).map_or(0, |last| last / unit + 1);
            let used = &element[..len * unit];
            let code = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
            for &character in used.as_chunks().0.iter().filter(|_| unit == 4) {
                let character = char::from_u32(code(character));
                let character = character.ok_or_else(|| error!("its text isn't Unicode"))?;
                strings.append(character.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
            strings.push(if unit == 4 { &[] } else { used })?;
        }
        strings.finish(&self.shape)
    }
}

/// Reads an array as `dtype`, which need not be the type that it was saved with.
pub fn read(file: &[u8], dtype: DType, purse: &Purse) -> Result<Tensor> {
    let array =
        Array::parse(file).ok_or_else(|| error!("it isn't a .npy file of a plain array"))?;
    let stored = TYPES.iter().find(|(_, kind)| *kind == array.kind).map(|&(dtype, _)| dtype);
    let widths = stored.and_then(|stored| Some((stored, stored.width()?, dtype.width()?)));
    let Some((stored, stored_width, width)) = widths else {
        match array.kind {
            kind if dtype == DType::String && kind.starts_with(['S', 'U']) => {
                return array.strings(purse);
            }
            "O" => {
                bail!("it holds pickled objects. Save `array.astype(bytes)` or `array.astype(str)`")
            }
            kind => bail!("it holds NumPy's '{kind}', which can't be read as {dtype}"),
        }
    };
    let elements = array.elements(stored_width)?;
    let mut tensor = Tensor::unfilled(dtype, &array.shape, purse)?;
    for (from, to) in elements.zip(tensor.bytes_mut()?.chunks_exact_mut(width)) {
        match stored == dtype && !array.is_big_endian {
            true => to.copy_from_slice(from),
            false => array.number(stored, from).write(dtype, to)?,
        }
    }
    Ok(tensor)
}

/// NumPy has no bfloat16, so that is written as float.
pub fn write(tensor: &Tensor, to: &mut dyn Write) -> io::Result<()> {
    if let Ok(strings) = tensor.strings() {
        let width = strings.iter().map(<[u8]>::len).fold(1, usize::max);
        write_header(&format!("|S{width}"), tensor.shape(), to)?;
        return strings.iter().try_for_each(|string| {
            to.write_all(string)?;
            (string.len()..width).try_for_each(|_| to.write_all(&[0]))
        });
    }
    let bytes = tensor.bytes().map_err(io::Error::other)?;
    let Some((_, kind)) = TYPES.iter().find(|(dtype, _)| *dtype == tensor.dtype()) else {
        write_header("<f4", tensor.shape(), to)?;
        return bytes
            .as_chunks()
            .0
            .iter()
            .try_for_each(|&[low, high]| to.write_all(&[0, 0, low, high]));
    };
    write_header(&format!("<{kind}"), tensor.shape(), to)?;
    to.write_all(bytes)
}

fn write_header(descr: &str, shape: &Shape, to: &mut dyn Write) -> io::Result<()> {
    let sizes: String = shape.iter().map(|size| format!("{size},")).collect();
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({sizes}), }}");
    let before = MAGIC.len() + 4;
    let len = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    to.write_all(&[MAGIC, &[1, 0], &(len as u16).to_le_bytes()].concat())?;
    writeln!(to, "{header:width$}", width = len - 1)
}

#[cfg(test)]
mod tests {
    use tare::core::{Account, Kind};

    use super::*;

    fn read_as(dtype: DType, descr: &str, order: &str, shape: &str, data: &[u8]) -> Result<Tensor> {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
        let file = [MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), data].concat();
        read(&file, dtype, &Account::root("test").purse(Kind::Tensors))
    }

    #[test]
    fn a_transposed_big_endian_array_of_another_type_keeps_its_values() {
        let data = [0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 255, 250];
        let tensor = read_as(DType::F32, ">i2", "True", "(2, 3)", &data).unwrap();
        assert_eq!(tensor.values::<f32>().unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, -6.0]);
    }

    #[test]
    fn text_loses_its_padding_and_comes_back_from_a_file() {
        let data: Vec<_> = "ö\0ab".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
        let mut file = Vec::new();
        write(&read_as(DType::String, "<U2", "False", "(2,)", &data).unwrap(), &mut file).unwrap();
        let again =
            read(&file, DType::String, &Account::root("test").purse(Kind::Tensors)).unwrap();
        assert!(again.strings().unwrap().iter().eq(["ö".as_bytes(), b"ab"]));
    }

    #[test]
    fn a_cut_or_pickled_file_says_so() {
        let cut = read_as(DType::F32, "<f4", "False", "(1000000000000,)", &[0; 4]).unwrap_err();
        assert!(cut.message().contains("but 4 bytes follow"), "{cut}");
        let pickled = read_as(DType::String, "|O", "False", "(1,)", &[]).unwrap_err();
        assert!(pickled.message().contains("astype"), "{pickled}");
    }
}
