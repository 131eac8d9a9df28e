//! Arithmetic on two operands that are broadcast over one matrix.

use super::{fill, whole_rows};
use crate::isa::{Isa, dispatch};

/// A function of two floats, with the bits that scalar code gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// NaN if either is.
    Maximum,
    /// NaN if either is.
    Minimum,
    SquaredDifference,
}

/// Where one side of a [`Binary`] comes from.
#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// A value for each element of the output.
    Full(&'a [f32]),
    /// One row, repeated for each row of the output.
    Row(&'a [f32]),
    /// One value for each row of the output.
    Column(&'a [f32]),
    Scalar(f32),
    /// What the output holds now: the operation is in place.
    Output,
}

/// An operand whose length has been checked against the output's rows and columns.
#[derive(Clone, Copy)]
struct Source {
    start: *const f32,
    row_stride: usize,
    /// One value stands for its whole row.
    splat: bool,
}

#[derive(Clone, Copy)]
struct Sweep {
    a: Source,
    b: Source,
    out: *mut f32,
    rows: usize,
    columns: usize,
}

impl Binary {
    /// `out = a ∘ b`, where `out` has rows of `columns`. Without a `Row` or a `Column`, `columns` is ignored.
    pub fn apply(self, a: Operand, b: Operand, out: &mut [f32], columns: usize) {
        if out.is_empty() {
            return;
        }
        let (len, out) = (out.len(), out.as_mut_ptr());
        let (mut a, mut b) = (a, b);
        if columns == 1 {
            (a, b) = (a.for_one_column(), b.for_one_column());
        }
        let columns = if a.depends_on_rows() || b.depends_on_rows() { columns } else { len };
        let rows = whole_rows(len, columns);
        let sweep = Sweep {
            a: a.source(out, rows, columns),
            b: b.source(out, rows, columns),
            out,
            rows,
            columns,
        };
        dispatch!(|isa| self.sweep(isa, sweep))
    }

    #[inline(always)]
    fn sweep<I: Isa>(self, isa: I, sweep: Sweep) {
        macro_rules! each {
            (|$a:ident, $b:ident| $body:expr) => {
                sweep.run(
                    isa,
                    #[inline(always)]
                    |$a, $b| $body,
                )
            };
        }
        match self {
            Binary::Add => each!(|a, b| isa.add(a, b)),
            Binary::Sub => each!(|a, b| isa.sub(a, b)),
            Binary::Mul => each!(|a, b| isa.mul(a, b)),
            Binary::Div => each!(|a, b| isa.div(a, b)),
            Binary::Maximum => each!(|a, b| isa.maximum(a, b)),
            Binary::Minimum => each!(|a, b| isa.minimum(a, b)),
            Binary::SquaredDifference => each!(|a, b| isa.mul(isa.sub(a, b), isa.sub(a, b))),
        }
    }
}

impl Operand<'_> {
    fn depends_on_rows(&self) -> bool {
        matches!(self, Operand::Row(_) | Operand::Column(_))
    }

    /// The same operand in a form that lets a matrix of one column be swept as one row.
    fn for_one_column(self) -> Self {
        match self {
            Operand::Row(&[value]) => Operand::Scalar(value),
            Operand::Column(values) => Operand::Full(values),
            other => other,
        }
    }

    fn source(&self, out: *const f32, rows: usize, columns: usize) -> Source {
        let (values, len, row_stride, splat) = match self {
            Operand::Full(values) => (*values, rows * columns, columns, false),
            Operand::Row(values) => (*values, columns, 0, false),
            Operand::Column(values) => (*values, rows, 1, true),
            Operand::Scalar(value) => (std::slice::from_ref(value), 1, 0, true),
            Operand::Output => return Source { start: out, row_stride: columns, splat: false },
        };
        assert_eq!(values.len(), len, "an operand does not fit {rows} rows of {columns}");
        Source { start: values.as_ptr(), row_stride, splat }
    }
}

impl Sweep {
    #[inline(always)]
    fn run<I: Isa>(self, isa: I, f: impl Fn(I::Vector, I::Vector) -> I::Vector + Copy) {
        match (self.a.splat, self.b.splat) {
            (false, false) => self.run_as::<I, false, false>(isa, f),
            (false, true) => self.run_as::<I, false, true>(isa, f),
            (true, false) => self.run_as::<I, true, false>(isa, f),
            (true, true) => self.run_as::<I, true, true>(isa, f),
        }
    }

    #[inline(always)]
    fn run_as<I: Isa, const SPLAT_A: bool, const SPLAT_B: bool>(
        self,
        isa: I,
        f: impl Fn(I::Vector, I::Vector) -> I::Vector,
    ) {
        let (mut a, mut b, mut out) = (self.a.start, self.b.start, self.out);
        for _ in 0..self.rows {
            // SAFETY: for each row a source holds one value if it is splat, and else `columns`, as the output does.
            unsafe {
                let (first_a, first_b) = (isa.splat(*a), isa.splat(*b));
                fill(
                    isa,
                    out,
                    self.columns,
                    #[inline(always)]
                    |i, n| {
                        let x =
                            if SPLAT_A { first_a } else { isa.read_up_to(a.wrapping_add(i), n) };
                        let y =
                            if SPLAT_B { first_b } else { isa.read_up_to(b.wrapping_add(i), n) };
                        f(x, y)
                    },
                );
            }
            a = a.wrapping_add(self.a.row_stride);
            b = b.wrapping_add(self.b.row_stride);
            out = out.wrapping_add(self.columns);
        }
    }
}
