//! The stream of a random node. How far it has been read belongs to the session, so that all plans
//! share it, and a new session starts it afresh.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tare_ops_kit::*;

use super::philox::Philox;

pub const SEED: Attr = Attr::int("seed").or_int(0);
pub const SEED2: Attr = Attr::int("seed2").or_int(0);

/// What each sample moves a stream on by, however little of that it uses.
const BLOCKS_PER_SAMPLE: u128 = 256;

pub enum Stream {
    Seeded { name: String, start: Philox },
    Unseeded,
}

#[derive(Default)]
struct SamplesTaken(AtomicU64);

impl Stream {
    pub fn of(node: &Node) -> Result<Self> {
        let (seed, seed2): (i64, i64) = (node.attr("seed")?, node.attr("seed2")?);
        if (seed, seed2) == (0, 0) {
            return Ok(Self::Unseeded);
        }
        // Eager ops have no names. Those that are alike share a stream, as in TensorFlow.
        let dtype = node.output_types()?[0].dtype;
        let name = format!("{} {dtype} {seed} {seed2} {}", node.op_name(), node.name);
        Ok(Self::Seeded { name, start: Philox::seeded(seed as u64, seed2 as u64) })
    }

    /// Takes the stretch of the stream that this many samples come from.
    pub fn take(&self, samples: usize, resources: &Resources) -> Result<Philox> {
        let Self::Seeded { name, start } = self else { return Ok(Philox::unpredictable()) };
        let taken = resources.named(name, || Ok(SamplesTaken::default()))?;
        let before = taken.0.fetch_add(samples as u64, Relaxed);
        Ok(start.skipping(u128::from(before) * BLOCKS_PER_SAMPLE))
    }
}
