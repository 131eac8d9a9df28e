//! Reads an equation such as `...ij,jk->...ik`, and fits it to shapes.

use tare_ops_kit::*;

/// A letter, or one of the axes that an ellipsis stands for.
pub type Label = u16;
pub type Labels = SmallVec<[Label; 8]>;

/// The label of an ellipsis's last axis. Those before it count up, so that they pair off as
/// broadcasting has them.
const LAST_BROADCAST: Label = 128;

/// The labels of one operand, or of the result.
pub struct Term {
    pub letters: Labels,
    /// How many letters come before the ellipsis, if there is one.
    pub ellipsis: Option<usize>,
}

impl Term {
    fn parse(text: &str) -> Result<Self> {
        let (before, after) = text.split_once("...").map_or((text, None), |(a, b)| (a, Some(b)));
        let letters = || before.bytes().chain(after.unwrap_or("").bytes());
        ensure!(
            letters().all(|letter| letter.is_ascii_alphabetic()),
            "a term may hold only letters and one '...'"
        );
        ensure!(letters().count() <= MAX_RANK, "a term has more than {MAX_RANK} letters");
        let letters = letters().map(Label::from).collect();
        Ok(Self { letters, ellipsis: after.map(|_| before.len()) })
    }

    /// The label of each axis, if the ellipsis stands for `spanned` of them.
    pub fn labels(&self, spanned: usize) -> Labels {
        let mut labels = self.letters.clone();
        if let Some(at) = self.ellipsis {
            labels.insert_many(at, (0..spanned as Label).rev().map(|axis| LAST_BROADCAST + axis));
        }
        labels
    }

    /// The dimensions that the ellipsis stands for. Those of the letters are merged into `sizes`.
    fn bind<'d, D: Copy + Into<Dim>>(&self, dims: &'d [D], sizes: &mut Sizes) -> Result<&'d [D]> {
        let (rank, count) = (dims.len(), self.letters.len());
        ensure!(
            rank == count || (rank > count && self.ellipsis.is_some()),
            "it has rank {rank}, but its term has {count} letters"
        );
        let (before, rest) = dims.split_at(self.ellipsis.unwrap_or(0));
        let (spanned, after) = rest.split_at(rank - count);
        for (&letter, &dim) in self.letters.iter().zip(before.iter().chain(after)) {
            let size = &mut sizes.0[usize::from(letter as u8 - b'A')];
            *size = StaticShape::merge_dims(*size, dim.into())
                .map_err(|error| error.within(format_args!("axis '{}'", letter as u8 as char)))?;
        }
        Ok(spanned)
    }
}

/// The size of each letter, as far as it is known.
struct Sizes([Dim; (b'z' - b'A') as usize + 1]);

impl Sizes {
    fn new() -> Self {
        Self([None; _])
    }

    fn of(&self, letter: Label) -> Dim {
        self.0[usize::from(letter as u8 - b'A')]
    }
}

pub struct Equation {
    pub inputs: Vec<Term>,
    pub output: Term,
}

impl Equation {
    pub fn of(node: &Node) -> Result<Self> {
        let text: &str = node.attr("equation")?;
        let place = || format!("equation \"{}\"", text.escape_debug());
        Self::parse(text, node.attr("N")?).map_err(|error| error.within(place()))
    }

    fn parse(text: &str, count: usize) -> Result<Self> {
        let Some((inputs, output)) = text.split_once("->") else { bail!("it lacks '->'") };
        let terms = inputs.split(',').count();
        ensure!(terms <= 2, "it has {terms} operands, but may have one or two");
        ensure!(terms == count, "it has {terms} operands, but the node has {count} inputs");
        let inputs = inputs.split(',').map(Term::parse).collect::<Result<Vec<_>>>()?;
        let output = Term::parse(output)?;
        for letter in &output.letters {
            let is_bound = inputs.iter().any(|input| input.letters.contains(letter));
            ensure!(is_bound, "no operand has the result's axis '{}'", *letter as u8 as char);
        }
        Ok(Self { inputs, output })
    }

    fn check_spanned(&self, rank: usize) -> Result<()> {
        let fits = rank == 0 || self.output.ellipsis.is_some();
        ensure!(fits, "'...' stands for {rank} axes of an input, so the result needs one too");
        Ok(())
    }

    /// The result's labels and shape, for inputs that are held to the equation.
    pub fn result<'t>(&self, inputs: impl Iterator<Item = &'t Tensor>) -> Result<(Labels, Shape)> {
        let (mut sizes, mut spanned) = (Sizes::new(), Shape::SCALAR);
        for (index, (term, input)) in self.inputs.iter().zip(inputs).enumerate() {
            let own = term.bind(input.shape(), &mut sizes);
            let own = own.map_err(|error| error.within(format_args!("input {index}, {input}")))?;
            spanned = broadcast_shapes(&spanned, own)?;
        }
        self.check_spanned(spanned.rank())?;
        let labels = self.output.labels(spanned.rank());
        let size = |&label: &Label| match label.checked_sub(LAST_BROADCAST) {
            Some(from_end) => spanned[spanned.rank() - 1 - usize::from(from_end)],
            None => sizes.of(label).unwrap_or(0),
        };
        let shape: Shape = labels.iter().map(size).collect();
        shape.checked_size()?;
        Ok((labels, shape))
    }

    /// The result's shape, as far as it is known.
    pub fn static_result(&self, op: &Inference<'_>) -> Result<StaticShape> {
        let (mut sizes, mut spanned) = (Sizes::new(), StaticShape::scalar());
        for (index, term) in self.inputs.iter().enumerate() {
            let shape = op.input(index);
            let blame = |error: Error| error.within(format_args!("input {index}, {shape}"));
            let own = match shape.dims() {
                Some(dims) => term.bind(dims, &mut sizes).map_err(blame)?.to_vec().into(),
                None if term.ellipsis.is_some() => StaticShape::UNKNOWN,
                None => StaticShape::scalar(),
            };
            spanned = broadcast_static(&spanned, &own)?;
        }
        self.check_spanned(spanned.rank().unwrap_or(0))?;
        let named = |letters: &[Label]| StaticShape::of(letters.iter().map(|&at| sizes.of(at)));
        let letters = &self.output.letters;
        Ok(match self.output.ellipsis {
            Some(at) => named(&letters[..at]).concat(&spanned).concat(&named(&letters[at..])),
            None => named(letters),
        })
    }
}
