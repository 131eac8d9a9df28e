//! Runs one op by itself, and makes files for it.

use std::sync::LazyLock;

use tare_core::Account;
use tare_graph::{Attrs, Cancel, Registry, Run, evaluate};
use tare_ops_kit::*;

static REGISTRY: LazyLock<Registry> =
    LazyLock::new(|| Registry::new(tare_ops_media::OPS.iter().copied()));
pub static PURSE: LazyLock<Purse> =
    LazyLock::new(|| Account::root("inputs").purse(Kind::Activations));

pub type Given<'a> = &'a [(&'static str, AttrValue)];

/// The op's first output, charged to `account`.
pub fn run_in(account: &Account, op: &str, inputs: &[Tensor], attrs: Given<'_>) -> Result<Tensor> {
    let node = Node::new("", REGISTRY.resolve(op), Attrs::from_iter(attrs.iter().cloned()));
    let (resources, cancel) = (Resources::new(Account::root("resources")), Cancel::after(None));
    let (purse, threads) = (account.purse(Kind::Activations), cpu::Threads::unstoppable());
    let run = Run { purse: &purse, resources: &resources, cancel: &cancel, threads };
    let kernel = node.known_op()?.build(&node)?;
    Ok(evaluate(&*kernel, inputs, node.output_types()?.len(), &run)?.remove(0))
}

pub fn file(bytes: &[u8]) -> Tensor {
    Tensor::from_strings(Shape::SCALAR, [bytes], &PURSE).unwrap()
}

/// Bytes that hardly compress.
pub fn noise(shape: &[usize]) -> Tensor {
    let byte =
        |index: usize| ((index as u64).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8;
    let bytes: Vec<_> = (0..shape.iter().product()).map(byte).collect();
    Tensor::from_values(shape, &bytes, &PURSE).unwrap()
}

pub fn gif_of_noise(height: u16, width: u16) -> Tensor {
    let (palette, indices) = (noise(&[256, 3]), noise(&[height.into(), width.into()]));
    let frame = gif::Frame::from_indexed_pixels(width, height, indices.bytes().unwrap(), None);
    let mut encoder =
        gif::Encoder::new(Vec::new(), width, height, palette.bytes().unwrap()).unwrap();
    (0..2).for_each(|_| encoder.write_frame(&frame).unwrap());
    file(&encoder.into_inner().unwrap())
}
