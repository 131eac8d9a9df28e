//! Replaces a checkpoint so that a whole one, old or new, is there at every moment.
//!
//! A checkpoint is several files, and only one can be renamed at a time. But the names of its shards
//! hold their count, so shards of another count leave it alone until the index is replaced. When the
//! counts are equal, the new checkpoint goes in twice: first with one more shard, which is empty.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tare_core::Result;

use crate::staged::Staged;

/// Writes the index, for that many shards.
type WriteIndex<'a> = dyn Fn(usize, &mut dyn Write) -> io::Result<()> + 'a;

pub fn index_path(prefix: &Path) -> PathBuf {
    prefixed(prefix, ".index")
}

pub fn shard_path(prefix: &Path, at: usize, count: usize) -> PathBuf {
    prefixed(prefix, &format!(".data-{at:05}-of-{count:05}"))
}

fn prefixed(prefix: &Path, ending: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

pub fn publish(prefix: &Path, shards: Vec<Staged>, index: &WriteIndex<'_>) -> Result<()> {
    static PUBLISHING: Mutex<()> = Mutex::new(());
    let _alone = PUBLISHING.lock().unwrap_or_else(PoisonError::into_inner);
    let count = shards.len();
    for (staged, destination) in renames(prefix, shards, index)? {
        staged.publish(&destination)?;
    }
    remove_other_shards(prefix, count);
    Ok(())
}

/// Writes all that takes space, and gives the renames that are left to do, in order.
fn renames(
    prefix: &Path,
    shards: Vec<Staged>,
    index: &WriteIndex<'_>,
) -> Result<Vec<(Staged, PathBuf)>> {
    let index_path = index_path(prefix);
    let mut versions = Vec::new();
    if index_path.exists() && index_counts(prefix, shards.len()) {
        let twins = shards.iter().map(|shard| Staged::twin(shard.path(), &index_path));
        let empty = Staged::file(&index_path, |_| Ok(()));
        versions.push(twins.chain([empty]).collect::<Result<Vec<_>>>()?);
    }
    versions.push(shards);
    let mut renames = Vec::new();
    for shards in versions {
        let count = shards.len();
        renames.extend(shards.into_iter().zip((0..count).map(|at| shard_path(prefix, at, count))));
        renames.push((Staged::file(&index_path, |file| index(count, file))?, index_path.clone()));
    }
    Ok(renames)
}

/// Whether the checkpoint that is there has that many shards. The files can't say, since a killed
/// save leaves shards of two counts.
fn index_counts(prefix: &Path, shards: usize) -> bool {
    let purse = tare_core::Account::root("a checkpoint's index").purse(tare_core::Kind::Graph);
    super::Checkpoint::at(prefix, &purse).is_ok_and(|previous| previous.shards.len() == shards)
}

fn remove_other_shards(prefix: &Path, count: usize) {
    let Some((folder, stem)) = prefix.parent().zip(prefix.file_name()) else { return };
    let start = format!("{}.data-", stem.to_string_lossy());
    let count_of = |name: &str| {
        let (at, count) = name.strip_prefix(&start)?.split_once("-of-")?;
        at.parse::<usize>().and(count.parse::<usize>()).ok()
    };
    for file in fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten() {
        if count_of(&file.file_name().to_string_lossy()).is_some_and(|own| own != count) {
            _ = fs::remove_file(file.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use tare_core::{Account, DType, Kind, Tensor};
    use tare_graph::Cancel;

    use super::super::{Checkpoint, Item, save, table, table_writer};
    use super::*;
    use crate::proto::BundleHeaderProto;

    fn save_number(prefix: &Path, number: i64) {
        let items = [Item { key: b"n", part: b"", tensor: &Tensor::scalar(number) }];
        save(prefix, &items, &Account::root("save").purse(Kind::Graph), &Cancel::default())
            .unwrap();
    }

    /// Saves `number` over `prefix`, but stops after `done` renames.
    fn save_until(prefix: &Path, number: i64, done: usize) {
        let (source, purse) =
            (prefix.with_file_name("source"), Account::root("").purse(Kind::Graph));
        save_number(&source, number);
        let mut entries = Vec::new();
        table::read(&fs::read(index_path(&source)).unwrap(), &purse, &mut |key, value| {
            entries.push((key.to_vec(), value.to_vec()));
            Ok(())
        })
        .unwrap();
        let index = |count, file: &mut dyn Write| {
            let header = BundleHeaderProto { num_shards: count as i32, ..Default::default() };
            let header = (&[][..], prost::Message::encode_to_vec(&header));
            table_writer::write([header, (&entries[1].0, entries[1].1.clone())].into_iter(), file)
        };
        let shard = Staged::twin(&shard_path(&source, 0, 1), prefix).unwrap();
        for (staged, to) in renames(prefix, vec![shard], &index).unwrap().into_iter().take(done) {
            staged.publish(&to).unwrap();
        }
    }

    fn number_in(prefix: &Path) -> i64 {
        let purse = Account::root("read").purse(Kind::Graph);
        let stored = Checkpoint::at(prefix, &purse).unwrap().find(b"n", b"", DType::I64);
        stored.unwrap().read(&purse).unwrap().value().unwrap()
    }

    #[test]
    fn saves_that_are_killed_after_any_rename_leave_a_whole_checkpoint() {
        for (first, second) in (0..=5).flat_map(|first| (0..=5).map(move |second| (first, second)))
        {
            let folder = tempfile::tempdir().unwrap();
            let prefix = folder.path().join("step");
            save_number(&prefix, 1);
            save_until(&prefix, 2, first);
            let survivor = if first < 3 { 1 } else { 2 };
            assert_eq!(number_in(&prefix), survivor);
            save_until(&prefix, 3, second);
            assert!([survivor, 3].contains(&number_in(&prefix)));
        }
    }

    #[test]
    fn a_full_disk_leaves_the_previous_checkpoint_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let prefix = folder.path().join("step");
        save_number(&prefix, 1);
        let shard = Staged::file(&prefix, |file| file.write_all(&[9; 8])).unwrap();
        let error = publish(&prefix, vec![shard], &|_, _| Err(io::ErrorKind::StorageFull.into()));
        assert_eq!(error.unwrap_err().code(), tare_core::Code::ResourceExhausted);
        assert_eq!((number_in(&prefix), fs::read_dir(folder.path()).unwrap().count()), (1, 2));
    }
}
