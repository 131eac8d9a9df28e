//! Hashes of strings and of tensors.

use tare_ops_kit::*;

use crate::elements::{Quoted, measure_strings, scalar_string};
use crate::hashes::{fingerprint64, keyed_hash, murmur64};

const NUM_BUCKETS: Attr = Attr::int("num_buckets").min(1);
const FINGERPRINT_METHOD: &[u8] = b"farmhash64";

pub const OPS: &[OpDef] = &[
    OpDef::new("StringToHashBucketFast(input: string) -> (output: int64)")
        .attrs(&[NUM_BUCKETS])
        .java("strings.ToHashBucketFast")
        .doc("Gives each string's bucket by its FarmHash fingerprint.")
        .shape(same_as_input)
        .kernel(|node| to_buckets(node, fingerprint64)),
    OpDef::new("StringToHashBucket(string_tensor: string) -> (output: int64)")
        .attrs(&[NUM_BUCKETS])
        .java("strings.ToHashBucket")
        .doc("Gives each string's bucket by its MurmurHash.")
        .shape(same_as_input)
        .kernel(|node| to_buckets(node, murmur64)),
    OpDef::new("StringToHashBucketStrong(input: string) -> (output: int64)")
        .attrs(&[NUM_BUCKETS, Attr::int("key").list()])
        .java("strings.ToHashBucketStrong")
        .doc("Gives each string's bucket by its SipHash under a key.")
        .shape(same_as_input)
        .kernel(|node| {
            let key = <[i64; 2]>::try_from(node.attr::<Vec<i64>>("key")?);
            let key =
                key.map_err(|key| error!("the key must have 2 numbers, not {}", key.len()))?;
            to_buckets(node, move |string| keyed_hash(key, string))
        }),
    OpDef::new("Fingerprint(data: T, method: string) -> (fingerprint: uint8)")
        .attrs(&[Attr::dtype("T", NUMBERS.with(DType::Bool).with(DType::String))])
        .java("core.Fingerprint")
        .doc("Gives the eight bytes of each row's FarmHash fingerprint.")
        .shape(|op| {
            op.input(0).with_rank_at_least(1)?;
            op.input(1).with_rank::<0>()?;
            let method = op.fact(1).value.as_ref().map(check_method).transpose()?;
            op.output([op.input(0).dim(0), method.map(|()| size_of::<u64>())])
        })
        .run(fingerprint),
];

fn to_buckets(
    node: &Node,
    hash: impl Fn(&[u8]) -> u64 + Send + Sync + 'static,
) -> Result<Box<dyn Kernel>> {
    let buckets = node.attr::<i64>("num_buckets")? as u64;
    kernel(move |ctx| measure_strings(ctx, |string| Ok((hash(string) % buckets) as i64)))
}

fn check_method(method: &Tensor) -> Result<()> {
    let method = scalar_string(method, "method")?;
    ensure!(
        method == FINGERPRINT_METHOD,
        "the method must be \"farmhash64\", not {}",
        Quoted(method)
    );
    Ok(())
}

fn fingerprint(ctx: &mut Ctx<'_>) -> Result<()> {
    check_method(ctx.input(1))?;
    let mut data = ctx.input(0).clone();
    let Some(&rows) = data.shape().first() else { bail!("data must have rows, but is {data}") };
    if let Ok(strings) = data.strings() {
        // A row of several strings has the fingerprint of their fingerprints.
        let mut each = ctx.unfilled(DType::U8, [data.len(), size_of::<u64>()])?;
        for (print, string) in each.words_mut()?.iter_mut().zip(strings.iter()) {
            *print = fingerprint64(string).to_le_bytes();
        }
        if data.len() == rows {
            return ctx.output(each);
        }
        data = each;
    }
    let (bytes, mut output) = (data.bytes()?, ctx.unfilled(DType::U8, [rows, size_of::<u64>()])?);
    let row_len = bytes.len() / rows.max(1);
    for (row, print) in output.words_mut()?.iter_mut().enumerate() {
        *print = fingerprint64(&bytes[row * row_len..][..row_len]).to_le_bytes();
    }
    ctx.output(output)
}
