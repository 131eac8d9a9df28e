//! Joins strings: across tensors, along axes, or by segment.

use tare_ops_kit::*;

const SEPARATOR: Attr = Attr::string("separator").or_str("");

pub const OPS: &[OpDef] = &[
    OpDef::new("StringJoin(inputs: N * string) -> (output: string)")
        .attrs(&[Attr::int("N").min(0), SEPARATOR])
        .java("strings.Join")
        .doc("Joins the corresponding strings of several tensors. A scalar joins with every one.")
        .shape(across_shape)
        .kernel(|node| with_separator(node, across)),
    OpDef::new("ReduceJoin(inputs: string, reduction_indices: int32) -> (output: string)")
        .attrs(&[Attr::bool("keep_dims").or_bool(false), SEPARATOR])
        .java("strings.ReduceJoin")
        .doc("Joins strings along axes, the first of which is joined first.")
        .shape(along_axes_shape)
        .kernel(|node| {
            let keep_dims = node.attr("keep_dims")?;
            with_separator(node, move |ctx, separator| along_axes(ctx, separator, keep_dims))
        }),
    OpDef::new(
        "UnsortedSegmentJoin(inputs: string, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: string)",
    )
    .attrs(&[
        SEPARATOR,
        Attr::dtype("Tindices", INDICES),
        Attr::dtype("Tnumsegments", INDICES).or_type(DType::I32),
    ])
    .java("strings.UnsortedSegmentJoin")
    .doc("Joins the strings that have the same segment id.")
    .shape(by_segment_shape)
    .kernel(|node| with_separator(node, by_segment)),
];

fn with_separator(
    node: &Node,
    join: impl Fn(&Ctx<'_>, &[u8]) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Box<dyn Kernel>> {
    let separator = node.attr::<&[u8]>("separator")?.to_vec();
    kernel(move |ctx| ctx.output(join(ctx, &separator)?))
}

/// Adds `parts` to the string that is being built, with `separator` between them.
pub fn append_joined<'a>(
    parts: impl Iterator<Item = &'a [u8]>,
    separator: &[u8],
    output: &mut StringsBuilder,
) -> Result<()> {
    parts.enumerate().try_for_each(|(index, part)| {
        output.append(if index > 0 { separator } else { &[] })?;
        output.append(part)
    })
}

fn across_shape(op: &mut Inference<'_>) -> Result<()> {
    let shapes = (0..op.input_count()).map(|input| op.input(input));
    if shapes.clone().all(|shape| shape.rank() == Some(0)) {
        return op.output([]);
    }
    let mut others = shapes.filter(|shape| shape.rank().is_some_and(|rank| rank > 0));
    let merged = others.try_fold(StaticShape::UNKNOWN, |merged, shape| merged.merge(shape))?;
    op.output(merged)
}

fn across(ctx: &Ctx<'_>, separator: &[u8]) -> Result<Tensor> {
    let inputs = ctx.inputs(0..ctx.input_count());
    let mut shapes = inputs.clone().map(Tensor::shape).filter(|shape| shape.rank() > 0);
    let shape = shapes.next().cloned().unwrap_or_default();
    if let Some(other) = shapes.find(|&other| *other != shape) {
        bail!("the inputs must be scalars or have one shape, but have {shape} and {other}");
    }
    let mut lists = ChargedVec::new(ctx.purse(), "the inputs");
    inputs.into_iter().try_for_each(|input| lists.push(input.strings()?))?;
    let len = shape.checked_size()?;
    let mut output = StringsBuilder::new(len, ctx.purse())?;
    for index in 0..len {
        ctx.cancel().check()?;
        append_joined(
            lists.iter().map(|list| list.get(index.min(list.len() - 1))),
            separator,
            &mut output,
        )?;
        output.push(&[])?;
    }
    output.finish(shape)
}

/// The dimensions that are left when `axes` are joined. `one` takes their place, if it is given.
fn reduced<D: Copy>(dims: &[D], axes: &[usize], one: Option<D>) -> impl Iterator<Item = D> {
    dims.iter()
        .enumerate()
        .filter_map(move |(axis, &dim)| if axes.contains(&axis) { one } else { Some(dim) })
}

fn along_axes_shape(op: &mut Inference<'_>) -> Result<()> {
    let keep_dims: bool = op.node.attr("keep_dims")?;
    let (Some(dims), axes) = (op.input(0).dims(), op.ints(1)) else { return Ok(()) };
    let Some(axes) = axes else {
        return if keep_dims { op.output(StaticShape::of_rank(dims.len())) } else { Ok(()) };
    };
    let axes = axes.iter().map(|&axis| axis_index(axis, dims.len())).collect::<Result<Vec<_>>>()?;
    op.output(StaticShape::of(reduced(dims, &axes, keep_dims.then_some(Some(1)))))
}

fn along_axes(ctx: &Ctx<'_>, separator: &[u8], keep_dims: bool) -> Result<Tensor> {
    let (dims, strings) = (ctx.input(0).shape(), ctx.input(0).strings()?);
    let mut axes = SmallVec::<[usize; 4]>::new();
    for axis in ints(ctx.input(1))? {
        let axis = axis_index(axis, dims.rank()).map_err(|error| error!(OutOfRange, "{error}"))?;
        ensure!(!axes.contains(&axis), "axis {axis} is given twice");
        axes.push(axis);
    }
    let shape: Shape = reduced(dims, &axes, keep_dims.then_some(1)).collect();
    if strings.is_empty() {
        return ctx.zeros(DType::String, shape);
    }
    let kept: SmallVec<[usize; 4]> =
        (0..dims.rank()).rev().filter(|axis| !axes.contains(axis)).collect();
    let strides: Shape = (0..dims.rank()).map(|axis| dims[axis + 1..].iter().product()).collect();
    // Where an index over some axes, of which the first varies fastest, lies in the input.
    let offset = |index: usize, axes: &[usize]| {
        let step = |(offset, rest), &axis: &usize| {
            (offset + rest % dims[axis] * strides[axis], rest / dims[axis])
        };
        axes.iter().fold((0, index), step).0
    };
    let len = shape.checked_size()?;
    let mut output = StringsBuilder::new(len, ctx.purse())?;
    for index in 0..len {
        let start = offset(index, &kept);
        let parts = (0..strings.len() / len).map(|part| strings.get(start + offset(part, &axes)));
        append_joined(parts, separator, &mut output)?;
        output.push(&[])?;
    }
    output.finish(shape)
}

fn by_segment_shape(op: &mut Inference<'_>) -> Result<()> {
    op.input(2).with_rank::<0>()?;
    let Some(ids_rank) = op.input(1).rank() else { return Ok(()) };
    let Some(dims) = op.input(0).with_rank_at_least(ids_rank)? else { return Ok(()) };
    op.input(1).merge(&dims[..ids_rank].to_vec().into())?;
    let count = op.int(2).map(|count| Shape::from_ints(&[count])).transpose()?;
    op.output([&[count.map(|count| count[0])], &dims[ids_rank..]].concat())
}

fn by_segment(ctx: &Ctx<'_>, separator: &[u8]) -> Result<Tensor> {
    let [input, ids, count] = [0, 1, 2].map(|index| ctx.input(index));
    ensure!(count.rank() == 0, "num_segments must be a scalar, but is {count}");
    ensure!(ids.rank() > 0, "segment_ids must have a dimension, but is {ids}");
    let Some(inner) = input.shape().strip_prefix(&**ids.shape()) else {
        bail!("the shape of the inputs {input} must start with that of segment_ids {ids}")
    };
    let mut shape = shape_from(count)?;
    shape.extend(inner.iter().copied());
    let (count, row_len) = (shape[0], inner.iter().product::<usize>());
    let mut members = ChargedVec::with_capacity(ids.len(), ctx.purse(), "segments")?;
    for (row, &id) in indices(ids, ctx.purse())?.iter().enumerate() {
        let id = usize::try_from(id)
            .ok()
            .filter(|&id| id < count)
            .ok_or_else(|| error!("segment id {id} is not in [0, {count})"))?;
        members.push((id, row))?;
    }
    members.sort_unstable();
    let (len, strings) = (shape.checked_size()?, input.strings()?);
    let (mut output, mut rest) = (StringsBuilder::new(len, ctx.purse())?, &members[..]);
    for segment in 0..len.checked_div(row_len).unwrap_or(0) {
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|&(id, _)| id == segment));
        for column in 0..row_len {
            let parts = own.iter().map(|&(_, row)| strings.get(row * row_len + column));
            // TensorFlow puts no separator after the empty strings with which a segment starts.
            append_joined(parts.skip_while(|part| part.is_empty()), separator, &mut output)?;
            output.push(&[])?;
        }
    }
    output.finish(shape)
}
