//! Feeds a loop over plain slices, whatever the shapes. An operand that is broadcast, or that is
//! also the output, is first copied a tile at a time to the stack.

use bytemuck::{cast_slice, cast_slice_mut};
use tare_ops_kit::cpu::Threads;
use tare_ops_kit::*;

use super::{MAX_OPERANDS, Operand, Walk, task_len};

const TILE_BYTES: usize = 4096;

type Tile = SmallVec<[u64; TILE_BYTES / 8]>;

/// An inner loop. It gets the bytes of equally many elements of each operand and of the output.
pub type Body<'a> = &'a (dyn Fn(&[&[u8]], &mut [u8]) + Sync);

enum Source<'a> {
    Full(&'a [u8]),
    Scalar(&'a [u8]),
    Broadcast(&'a [u8], Walk<1>),
    Output,
}

/// Fills `out` with `body` of up to three operands, which the caller knows to broadcast to it.
pub fn sweep(
    operands: &[Operand<'_>],
    out: &mut Tensor,
    threads: Threads<'_>,
    body: Body<'_>,
) -> Result<()> {
    let (len, count) = (out.len(), operands.len());
    if len == 0 {
        return Ok(());
    }
    let mut whole: [&[u8]; MAX_OPERANDS] = Default::default();
    let mut is_direct = task_len(len) == len;
    for (whole, operand) in whole.iter_mut().zip(operands) {
        match operand {
            Operand::Tensor(tensor) if tensor.len() == len => *whole = tensor.bytes()?,
            _ => is_direct = false,
        }
    }
    if is_direct {
        body(&whole[..count], out.bytes_mut()?);
        return Ok(());
    }
    sweep_tiles(operands, out, threads, body)
}

// Apart, so that a direct call doesn't pay for this one's stack frame.
#[inline(never)]
fn sweep_tiles(
    operands: &[Operand<'_>],
    out: &mut Tensor,
    threads: Threads<'_>,
    body: Body<'_>,
) -> Result<()> {
    let (len, count, out_width) = (out.len(), operands.len(), width(out)?);
    let mut sources = [const { Source::Output }; MAX_OPERANDS];
    let mut widths = [out_width; MAX_OPERANDS];
    for (at, operand) in operands.iter().enumerate() {
        let Operand::Tensor(tensor) = operand else { continue };
        widths[at] = width(tensor)?;
        sources[at] = match tensor.len() {
            all if all == len => Source::Full(tensor.bytes()?),
            1 => Source::Scalar(tensor.bytes()?),
            _ => Source::Broadcast(tensor.bytes()?, Walk::new(out.shape(), [tensor.shape()])),
        };
    }
    let tile_len = TILE_BYTES / widths.into_iter().fold(1, usize::max);
    threads.for_each_chunk(out.bytes_mut()?, task_len(len) * out_width, |offset, chunk| {
        let mut tiles = [Tile::new(), Tile::new(), Tile::new()];
        let first = offset / out_width;
        for (index, out) in chunk.chunks_mut(tile_len * out_width).enumerate() {
            let (start, len) = (first + index * tile_len, out.len() / out_width);
            let mut inputs: [&[u8]; MAX_OPERANDS] = Default::default();
            for (at, tile) in tiles[..count].iter_mut().enumerate() {
                inputs[at] = sources[at].read(start, len, widths[at], tile, out);
            }
            body(&inputs[..count], out);
        }
    });
    Ok(())
}

fn width(tensor: &Tensor) -> Result<usize> {
    let dtype = tensor.dtype();
    dtype.width().ok_or_else(|| error!(Unimplemented, "it has no kernel for {dtype}"))
}

impl Source<'_> {
    /// What goes into `len` elements of the output from `start` on, which now hold `out`.
    fn read<'a>(
        &'a self,
        start: usize,
        len: usize,
        width: usize,
        tile: &'a mut Tile,
        out: &[u8],
    ) -> &'a [u8] {
        if let Self::Full(bytes) = self {
            return &bytes[start * width..][..len * width];
        }
        let is_new = tile.is_empty();
        if is_new {
            // A task's first tile is its longest.
            tile.extend_from_slice(&ZEROS[..(len * width).div_ceil(8)]);
        }
        let tile = &mut cast_slice_mut(tile)[..len * width];
        match (self, width) {
            (Self::Output, _) => tile.copy_from_slice(out),
            (Self::Scalar(_), _) if !is_new => {}
            (_, 1) => self.spread::<u8>(start, tile),
            (_, 2) => self.spread::<u16>(start, tile),
            (_, 4) => self.spread::<u32>(start, tile),
            (_, 8) => self.spread::<u64>(start, tile),
            _ => self.spread::<[u64; 2]>(start, tile),
        }
        tile
    }

    fn spread<W: Pod>(&self, start: usize, tile: &mut [u8]) {
        let tile: &mut [W] = cast_slice_mut(tile);
        match self {
            Self::Scalar(bytes) => tile.fill(cast_slice(bytes)[0]),
            Self::Broadcast(bytes, walk) => gather(cast_slice(bytes), walk, start, tile),
            Self::Full(_) | Self::Output => {}
        }
    }
}

static ZEROS: [u64; TILE_BYTES / 8] = [0; TILE_BYTES / 8];

fn gather<W: Pod>(values: &[W], walk: &Walk<1>, start: usize, tile: &mut [W]) {
    // Merging leaves a lone operand varying along just one of the two innermost axes.
    let (_, is_row) = walk.varies(0);
    let mut done = 0;
    for block in walk.blocks(start..start + tile.len()) {
        let values = &values[block.offsets[0]..];
        let rows = tile[done..].chunks_exact_mut(block.columns).take(block.rows);
        if is_row {
            rows.for_each(|row| row.copy_from_slice(&values[..block.columns]));
        } else {
            rows.zip(values).for_each(|(row, &value)| row.fill(value));
        }
        done += block.rows * block.columns;
    }
}
