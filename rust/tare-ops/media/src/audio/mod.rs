//! From a WAV file to the features that speech models take.

pub mod mfcc;
pub mod spectrogram;
pub mod wav;
