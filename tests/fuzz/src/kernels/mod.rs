//! Kernels, shape functions and fused steps, with arbitrary shapes, values and attributes.
//!
//! Few random inputs get past an op's checks. So the bytes choose a valid program, and then a few
//! changes to it.

mod choices;
mod edges;
mod grow;
mod literal;
mod mutate;
mod notation;
mod oracle;
mod program;
mod seeds;
mod trial;

use self::choices::Choices;
pub use self::program::Program;
pub use self::seeds::fusions;

/// What a trial may allocate: its limit on memory, and the harness's own copies of the program.
pub const MOST_HEAP: usize = trial::MEMORY + (12 << 20);

/// Enough bytes for any program's choices.
pub fn seeded_bytes(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; 128];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// The program that the bytes stand for.
pub fn program(bytes: &[u8]) -> Program {
    let choices = &mut Choices::new(bytes);
    let mut program = seeds::choose(choices);
    if program.nodes.is_empty() {
        program.graft(choices);
    }
    for _ in 0..choices.pick(&[1, 1, 1, 2, 2, 2, 3, 4, 6]) {
        program.mutate(choices);
    }
    program
}
