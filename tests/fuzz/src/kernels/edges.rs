//! The values at which code tends to break.

use tare::core::DType;
use tare::graph::{Attr, AttrKind, AttrValue, StaticShape};

use super::choices::Choices;
use super::literal::Scalar;

const HUGE: &[i64] = &[
    1 << 20,
    1 << 30,
    i32::MAX as i64,
    1 << 31,
    1 << 32,
    1 << 40,
    1 << 61,
    1 << 62,
    i64::MAX - 1,
    i64::MAX,
];

#[rustfmt::skip]
const FLOATS: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 1e-45, 1e-10, 300.0, 1e5, 3e9, -3e9, 1e19, -1e19, 3.4e38, -3.4e38,
    f64::MAX, f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY,
];

/// Numbers, encodings, formats, patterns and equations, most of them faulty.
#[rustfmt::skip]
const TEXTS: &[&[u8]] = &[
    b"", b" ", b"a", b"a b  c", b"0", b"-", b"-9223372036854775809", b"1e999", b"0x", b"nan", b"=", b"\0",
    b"\xff", b"\xc3", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", "é€😀İß".as_bytes(), b"UTF-8", b"UTF-16-BE",
    b"UTF-32-BE", b"utf-8", b"%", b"%s", b"{}", b"\\", b"\\9", b"(a*)*", b"(", b"[", b"[^", b"a{999}{999}",
    b"\\pL{99}", b"\\x{", b"(?", b"\\Q", b"\\b|", b"->", b",->", b"...->", b"aa->a", b"a...a,...->...",
    b"ab,bc->", b"a,b->ab", b"SAME", b"VALID", b"NCHW", b"ROW_SPLITS", b"VALUE_ROWIDS", b"FIRST_DIM_SIZE",
    b"BiasAdd", b"FusedBatchNorm", b"Add", b"Relu",
];

impl Choices<'_> {
    pub fn huge(&mut self) -> usize {
        self.pick(HUGE) as usize
    }

    pub fn int(&mut self, old: i64) -> i64 {
        match self.below(10) {
            0..3 => self.below(9) as i64 - 3,
            3 | 4 => old.wrapping_add(self.pick(&[-1, 1, old])),
            5 => self.pick(&[7, 16, 31, 32, 33, 63, 64, 65, 127, 255, 256, 1000, 46_341, 65_536]),
            6 => self.pick(&[i64::MIN, i64::MIN + 1, i64::MAX]),
            7 => -self.pick(HUGE),
            _ => self.pick(HUGE),
        }
    }

    pub fn dim(&mut self, old: usize) -> usize {
        match self.below(8) {
            0 | 1 => 0,
            2 => 1,
            3 => old.saturating_add(1),
            4 => old.saturating_sub(1),
            5 => self.below(9),
            6 => self.pick(&[15, 16, 17, 33, 48, 65, 130, 257, 1100, 4200, 11_000]),
            _ => self.huge(),
        }
    }

    pub fn scalar(&mut self, dtype: DType, old: &Scalar) -> Scalar {
        match dtype {
            DType::String => Scalar::Text(self.text(&old.text())),
            _ if dtype.is_float() || dtype.is_complex() => Scalar::Float(self.pick(FLOATS)),
            _ => Scalar::Int(self.int(old.int())),
        }
    }

    /// Another text, or the old one damaged. It may be an image or a message.
    pub fn text(&mut self, old: &[u8]) -> Vec<u8> {
        if old.is_empty() || self.one_in(4) {
            return self.pick(TEXTS).repeat(self.pick(&[1, 1, 1, 1, 2, 300]));
        }
        let mut text = old.to_vec();
        for _ in 0..=self.below(3) {
            // Headers are where the sizes are.
            let reach = self.pick(&[40, 200, usize::MAX]).min(text.len());
            let at = self.below(reach);
            let word = self.int(0).to_le_bytes();
            let (new, removed) = match self.below(8) {
                0 => (vec![], text.len()),
                1 => (vec![], 1),
                2 => (self.pick(TEXTS).into(), 0),
                3 => (text[at..].iter().take(self.below(64)).copied().collect(), 0),
                4 => (word[..4].into(), 4),
                5 => (vec![word[1], word[0]], 2),
                _ => (vec![self.byte()], 1),
            };
            text.splice(at..text.len().min(at + removed), new);
        }
        text
    }

    /// A value of the declared kind that is near `old`, if there is one.
    pub fn attr(&mut self, attr: &Attr, old: Option<&AttrValue>) -> Option<AttrValue> {
        if !attr.is_list {
            return self.item(attr, old);
        }
        let Some(AttrValue::List(mut items)) = old.cloned() else {
            let items = (0..self.below(6)).map(|_| self.item(attr, None));
            return items.collect::<Option<_>>().map(AttrValue::List);
        };
        let at = self.below(items.len());
        match self.below(8) {
            _ if items.is_empty() => items.push(self.item(attr, None)?),
            0 => items.push(items[at].clone()),
            1 => drop(items.remove(at)),
            2 => {
                // Such as the spatial ones among a window's sizes.
                let item = self.item(attr, Some(&items[at]))?;
                items.iter_mut().skip(at).take(2 + self.below(3)).for_each(|x| *x = item.clone());
            }
            _ => items[at] = self.item(attr, Some(&items[at]))?,
        }
        Some(AttrValue::List(items))
    }

    fn item(&mut self, attr: &Attr, old: Option<&AttrValue>) -> Option<AttrValue> {
        Some(match (attr.kind, old) {
            (AttrKind::Int, Some(&AttrValue::Int(old))) => AttrValue::Int(self.int(old)),
            (AttrKind::Int, _) => AttrValue::Int(self.pick(&[1, 1, 1, 2, 2, 3, 0])),
            (AttrKind::Float, _) => AttrValue::Float(self.pick(FLOATS) as f32),
            (AttrKind::Bool, Some(AttrValue::Bool(old))) => AttrValue::Bool(!old),
            (AttrKind::Bool, _) => AttrValue::Bool(self.one_in(2)),
            (AttrKind::String, _) if !attr.choices.is_empty() => {
                AttrValue::Bytes(self.pick(attr.choices).into())
            }
            (AttrKind::String, Some(AttrValue::Bytes(old))) => AttrValue::Bytes(self.text(old)),
            (AttrKind::String, _) => AttrValue::Bytes(self.text(b"")),
            (AttrKind::Type, _) => AttrValue::Type(self.among(attr.types.iter())?),
            (AttrKind::Shape, Some(AttrValue::Shape(old))) => AttrValue::Shape(self.shape(old)),
            (AttrKind::Shape, _) => AttrValue::Shape(self.shape(&StaticShape::UNKNOWN)),
            (AttrKind::Tensor | AttrKind::Function, _) => return None,
        })
    }

    fn shape(&mut self, old: &StaticShape) -> StaticShape {
        let mut dims = old.dims().unwrap_or_default().to_vec();
        for _ in 0..=self.below(2) {
            let at = self.below(dims.len());
            match self.below(8) {
                0 => return StaticShape::UNKNOWN,
                1 => dims.truncate(at),
                2 => dims.insert(at, None),
                3 | 4 if !dims.is_empty() => dims[at] = Some(self.dim(dims[at].unwrap_or(1))),
                _ => dims.insert(at, Some(self.dim(2))),
            }
        }
        StaticShape::of(dims.into_iter().map(|dim| dim.map(|dim| dim.min(i64::MAX as usize))))
    }
}
