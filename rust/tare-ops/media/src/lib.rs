//! Images and their file formats, boxes, audio and Fourier transforms.

mod audio;
mod codec;
mod detection;
mod image;
mod inputs;
mod resize;
mod sample;
mod spectral;
mod tasks;

use tare_ops_kit::OpDef;

pub const OPS: &[&[OpDef]] = &[
    audio::mfcc::OPS,
    audio::spectrogram::OPS,
    audio::wav::OPS,
    codec::decode::OPS,
    codec::encode::OPS,
    detection::combined::OPS,
    detection::draw::OPS,
    detection::suppression::OPS,
    image::colour::OPS,
    image::crop::OPS,
    image::projective::OPS,
    resize::bilinear::OPS,
    resize::filters::OPS,
    resize::nearest::OPS,
    spectral::fft::OPS,
];
