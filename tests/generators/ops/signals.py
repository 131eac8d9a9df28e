"""Fourier transforms and audio."""

import io
import wave

import tensorflow as tf

from generators.cases import Cases, Const
from generators.values import COMPLEX

_SUFFIXES = {1: "", 2: "2D", 3: "3D"}


def complex_transforms(cases: Cases) -> None:
    for axes, suffix in _SUFFIXES.items():
        for op in (f"FFT{suffix}", f"IFFT{suffix}"):
            for dtype in COMPLEX:
                cases.op(op, cases.random(dtype, [2, 3, 4, 5][-axes - 1 :]))
            cases.op(op, cases.random(tf.complex64, [1, 1, 37][-axes:]))
            cases.op(op, cases.random(tf.complex64, [2, 0, 3]))
            cases.error(op, cases.random(tf.complex64, [2] * (axes - 1)))


def real_transforms(cases: Cases) -> None:
    for axes, suffix in _SUFFIXES.items():
        forward, inverse, shape = f"RFFT{suffix}", f"IRFFT{suffix}", [2, 3, 4, 6][-axes - 1 :]
        for dtype in COMPLEX:
            signal, spectrum = cases.random(dtype.real_dtype, shape), cases.random(dtype, shape)
            for lengths in (Const([3, 4, 6][-axes:]), [2, 3, 5][-axes:], [1] * axes):
                cases.op(forward, signal, lengths, Tcomplex=dtype)
                cases.op(inverse, spectrum, lengths, Treal=dtype.real_dtype)
        signal, spectrum = cases.random(tf.float32, shape), cases.random(tf.complex64, shape)
        cases.op(inverse, spectrum, [3, 4, 11][-axes:])
        for op, values in ((forward, signal), (inverse, spectrum)):
            cases.op(op, values[:0], [2] * axes)
            cases.error(op, values, [12] * axes)
            cases.error(op, values, [2] * (axes + 1))
            cases.error(op, values, [-1] * axes)
        cases.error(forward, signal, [2] * axes, Tcomplex=tf.complex128)


def _wav(frames: bytes, channels: int, width: int = 2) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, 8000, 0, "NONE", ""))
        writer.writeframes(frames)
    return file.getvalue()


def wav_files(cases: Cases) -> None:
    frames = cases.rng.bytes(24)
    stereo = _wav(frames, 2)
    for file in (_wav(frames, 1), stereo, stereo[:36] + b"LIST\4\0\0\0INFO" + stereo[36:]):
        cases.op("DecodeWav", file, exact=True)
    for channels, samples in ((1, 3), (3, 9), (0, -1), (-1, 0)):
        cases.op("DecodeWav", stereo, exact=True, desired_channels=channels, desired_samples=samples)
    for bad in (b"not a sound at all", _wav(frames, 1, 1), stereo[:-3], stereo[:36], stereo + stereo[36:], [stereo]):
        cases.error("DecodeWav", bad)


def spectrograms(cases: Cases) -> None:
    audio = cases.random(tf.float32, [40, 2], -1, 1)
    for size, stride, squared in ((16, 8, False), (10, 3, True), (2, 7, False), (40, 1, True), (41, 1, False)):
        cases.op("AudioSpectrogram", audio, window_size=size, stride=stride, magnitude_squared=squared)
    cases.error("AudioSpectrogram", audio[0], window_size=4, stride=2)


def cepstra(cases: Cases) -> None:
    powers = cases.random(tf.float32, [2, 2, 129], 0, 4)
    for rate in (16000, 8000, 6000):
        cases.op("Mfcc", powers, rate)
    limits = {"lower_frequency_limit": 0.0, "upper_frequency_limit": 7600.0}
    cases.op("Mfcc", powers, 22050, filterbank_channel_count=8, dct_coefficient_count=8, **limits)
    cases.op("Mfcc", powers * 0, 16000, atol=1e-4)
    cases.op("Mfcc", powers[:, :0], 16000)
    cases.error("Mfcc", powers[0], 16000)
    cases.error("Mfcc", powers[..., :1], 16000)
    cases.error("Mfcc", powers, 0)
    cases.error("Mfcc", powers, 16000, filterbank_channel_count=4)
    cases.error("Mfcc", powers, 16000, lower_frequency_limit=5000.0)
