//! Which instruction set the kernels use: the best that the processor has, unless another is forced.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A family of vector instructions. The environment variable `TARE_ISA` forces one by its name, if it is available.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    Avx512,
    /// With FMA.
    Avx2,
    Neon,
    /// Plain Rust, for any processor.
    Portable,
    /// Plain Rust with the tiles of NEON, so that they are tested on every machine.
    #[cfg(test)]
    PortableNarrow,
    /// Plain Rust with the width and the tiles of AVX-512, likewise.
    #[cfg(test)]
    PortableWide,
}

/// Best first, in the order of declaration.
const ALL: &[InstructionSet] = &[
    InstructionSet::Avx512,
    InstructionSet::Avx2,
    InstructionSet::Neon,
    InstructionSet::Portable,
    #[cfg(test)]
    InstructionSet::PortableNarrow,
    #[cfg(test)]
    InstructionSet::PortableWide,
];

/// The index in `ALL` of an available set, or past its end before the first use.
static CURRENT: AtomicU8 = AtomicU8::new(u8::MAX);

impl InstructionSet {
    /// The set that kernels use now.
    #[inline]
    pub fn current() -> Self {
        ALL.get(usize::from(CURRENT.load(Relaxed))).copied().unwrap_or_else(Self::choose)
    }

    /// The sets that this processor has, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        ALL.iter().copied().filter(|set| set.is_available())
    }

    /// Makes the whole process use this set, for tests. Returns false, and changes nothing, if it is not available.
    #[must_use]
    pub fn force(self) -> bool {
        if self.is_available() {
            CURRENT.store(self as u8, Relaxed);
        }
        self.is_available()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Neon => "neon",
            Self::Portable => "portable",
            #[cfg(test)]
            Self::PortableNarrow => "portable-narrow",
            #[cfg(test)]
            Self::PortableWide => "portable-wide",
        }
    }

    fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => is_x86_feature_detected!("avx512f") && Self::Avx2.is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx512 | Self::Avx2 => false,
            Self::Neon => cfg!(target_arch = "aarch64"),
            _ => true,
        }
    }

    #[cold]
    fn choose() -> Self {
        let chosen = Self::named_or_best(&std::env::var("TARE_ISA").unwrap_or_default());
        let _ = CURRENT.compare_exchange(u8::MAX, chosen as u8, Relaxed, Relaxed);
        Self::current()
    }

    fn named_or_best(name: &str) -> Self {
        let named = Self::available().find(|set| set.name().eq_ignore_ascii_case(name));
        named.or_else(|| Self::available().next()).unwrap_or(Self::Portable)
    }
}

/// Runs `test` with each available set forced in turn, while no other test may force one.
#[cfg(test)]
pub(crate) fn on_each_instruction_set(mut test: impl FnMut()) {
    static FORCING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = FORCING.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    for set in InstructionSet::available() {
        assert!(set.force());
        assert_eq!(InstructionSet::current(), set);
        println!("on {}", set.name());
        test();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_picks_its_set_and_any_other_text_the_best() {
        assert_eq!(InstructionSet::named_or_best("Portable"), InstructionSet::Portable);
        assert_eq!(Some(InstructionSet::named_or_best("mmx")), InstructionSet::available().next());
    }

    #[test]
    fn a_set_that_the_processor_lacks_cannot_be_forced() {
        let foreign =
            if cfg!(target_arch = "aarch64") { InstructionSet::Avx2 } else { InstructionSet::Neon };
        assert!(!foreign.force());
        assert_ne!(InstructionSet::current(), foreign);
    }
}
