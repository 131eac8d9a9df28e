//! Files that are damaged, or that claim more than they hold.

mod running;

use running::{file, gif_of_noise, noise, run_in};
use tare_core::Account;
use tare_ops_kit::*;

fn encoded(op: &str, attrs: running::Given<'_>) -> Vec<u8> {
    let file = run_in(&Account::root("files"), op, &[noise(&[9, 10, 3])], attrs).unwrap();
    file.string().unwrap().to_vec()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn bmp(side: u32) -> Vec<u8> {
    [&b"BM"[..], &words(&[0, 0, 34, 20, side, side, 32 << 16, 0]), &[7; 16]].concat()
}

#[test]
fn a_damaged_file_gives_an_image_or_an_error_and_leaks_nothing() {
    let format = words(&[16, 1 | 1 << 16, 8000, 16_000, 2 | 16 << 16]);
    let files = [
        ("DecodePng", encoded("EncodePng", &[])),
        ("DecodeJpeg", encoded("EncodeJpeg", &[])),
        ("DecodeJpeg", encoded("EncodeJpeg", &[("progressive", AttrValue::Bool(true))])),
        ("DecodeGif", gif_of_noise(3, 4).string().unwrap().to_vec()),
        ("DecodeBmp", bmp(2)),
        ("DecodeWav", [&b"RIFF\0\0\0\0WAVEfmt "[..], &format, b"data\x04\0\0\0abcd"].concat()),
    ];
    let account = Account::root("the test");
    account.set_limit(Some(1 << 21));
    for (op, whole) in files {
        let decode = |bytes: &[u8]| run_in(&account, op, &[file(bytes)], &[]).err();
        assert!(decode(&whole).is_none(), "{op}");
        assert!(decode(&whole[..whole.len() * 9 / 10]).is_some(), "{op}");
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= [0xff, 0x01, 0x10][at % 3];
            for error in [decode(&whole[..at]), decode(&changed)].into_iter().flatten() {
                let expected = [Code::InvalidArgument, Code::ResourceExhausted];
                assert!(expected.contains(&error.code()), "{op} at byte {at}: {error}");
            }
        }
        assert_eq!(account.live(), 0, "{op}");
    }
}

#[test]
fn an_image_past_the_pixel_limit_is_refused_from_its_header() {
    let mut png = Vec::new();
    drop(png::Encoder::new(&mut png, 60_000, 60_000).write_header().unwrap());
    let mut jpeg = encoded("EncodeJpeg", &[]);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..][..4].fill(0xea);
    let gif =
        b"GIF89a\xff\xff\xff\xff\x80\0\0\0\0\0\0\0\0,\0\0\0\0\xff\xff\xff\xff\0\x02\x01\x2c\0;";
    for bytes in [&png[..], &jpeg, gif, &bmp(60_000)] {
        let account = Account::root("the test");
        let error = run_in(&account, "DecodeImage", &[file(bytes)], &[]).unwrap_err();
        assert!(error.message().contains("must have from 1 to 268435456"), "{error}");
        assert!(account.peak() < 1 << 20);
    }
}
