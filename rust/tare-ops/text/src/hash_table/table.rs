//! What a table's handle leads to. A change that fails leaves the table as it was.

use std::sync::{OnceLock, PoisonError, RwLock, RwLockWriteGuard};

use tare_ops_kit::*;

use super::buckets::Buckets;
use super::column::Column;
use super::entries::Entries;
use crate::elements::{Elements, ElementsBuilder, Quoted};

/// The type and shape of one key, or of one value.
#[derive(Clone)]
pub struct Item {
    pub dtype: DType,
    pub shape: Shape,
}

impl Item {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The shape of these items when they are laid out as `outer`.
    fn within(&self, outer: &[usize]) -> Shape {
        outer.iter().chain(&*self.shape).copied().collect()
    }
}

enum Contents {
    /// Filled once, and then read without a lock.
    Immutable(OnceLock<Entries>),
    Mutable(RwLock<Entries>),
}

pub struct Table {
    name: String,
    pub key: Item,
    pub value: Item,
    contents: Contents,
    buckets: Option<Buckets>,
    purse: Purse,
}

impl Table {
    pub fn immutable(name: &str, key: Item, value: Item, purse: Purse) -> Self {
        let contents = Contents::Immutable(OnceLock::new());
        Self { name: name.to_owned(), key, value, contents, buckets: None, purse }
    }

    pub fn into_mutable(self, buckets: Option<Buckets>) -> Self {
        Self { contents: Contents::Mutable(RwLock::new(self.no_entries())), buckets, ..self }
    }

    pub fn of(handle: &Tensor) -> Result<&Self> {
        handle.object().ok_or_else(|| error!("expected a table's handle, but got another {handle}"))
    }

    fn no_entries(&self) -> Entries {
        let column = |item: &Item| Column::new(item.dtype, item.len(), &self.purse);
        Entries::new(column(&self.key), column(&self.value), &self.purse)
    }

    fn read<T>(&self, read: impl FnOnce(&Entries) -> Result<T>) -> Result<T> {
        match &self.contents {
            Contents::Mutable(lock) => read(&lock.read().unwrap_or_else(PoisonError::into_inner)),
            Contents::Immutable(cell) => read(cell.get().ok_or_else(|| {
                error!(
                    FailedPrecondition,
                    "table '{}' was never initialized; run its initializer first", self.name
                )
            })?),
        }
    }

    fn write(&self) -> Result<RwLockWriteGuard<'_, Entries>> {
        let Contents::Mutable(lock) = &self.contents else {
            bail!(Unimplemented, "table '{}' can't be changed; use a mutable table", self.name)
        };
        Ok(lock.write().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn check_dtypes(&self, key: DType, value: DType) -> Result<()> {
        let Self { name, key: Item { dtype: from, .. }, value: Item { dtype: to, .. }, .. } = self;
        let fits = (key, value) == (*from, *to);
        ensure!(fits, "table '{name}' maps {from} to {to}, not {key} to {value}");
        Ok(())
    }

    /// The shape in which `keys` lays out its keys.
    fn layout<'a>(&self, keys: &'a Tensor) -> Result<&'a [usize]> {
        let (name, shape) = (&self.name, &self.key.shape);
        let outer = keys.shape().strip_suffix(&**shape);
        let outer =
            outer.ok_or_else(|| error!("keys {keys} must end in {shape} for table '{name}'"))?;
        if let Some(buckets) = &self.buckets {
            let elements = Elements::of(keys)?;
            let uses_free =
                (0..keys.len() / self.key.len()).any(|row| buckets.is_free(elements, row));
            ensure!(
                !uses_free,
                "the empty key and the deleted key of table '{name}' can't be used"
            );
        }
        Ok(outer)
    }

    /// The number of entries that these keys and values make.
    fn count_pairs(&self, keys: &Tensor, values: &Tensor) -> Result<usize> {
        self.check_dtypes(keys.dtype(), values.dtype())?;
        let wanted = self.value.within(self.layout(keys)?);
        let fits = *values.shape() == wanted;
        ensure!(fits, "keys {keys} need values of shape {wanted}, but got {values}");
        Ok(keys.len() / self.key.len())
    }

    pub fn size(&self) -> usize {
        self.read(|entries| Ok(entries.len())).unwrap_or(0)
    }

    pub fn find(&self, keys: &Tensor, default: &Tensor, purse: &Purse) -> Result<Tensor> {
        self.check_dtypes(keys.dtype(), default.dtype())?;
        let (one, all) = (&self.value.shape, self.value.within(self.layout(keys)?));
        let fits = default.shape() == one || *default.shape() == all;
        ensure!(fits, "the default must have shape {one} or {all}, but is {default}");
        // TensorFlow's immutable and dense tables take many defaults, but use only the first.
        let uses_each = matches!(self.contents, Contents::Mutable(_)) && self.buckets.is_none();
        let default_step = usize::from(uses_each && *default.shape() == all);
        let (rows, value_len) = (keys.len() / self.key.len(), self.value.len());
        let (keys, default) = (Elements::of(keys)?, Elements::of(default)?);
        let mut found = ElementsBuilder::new(self.value.dtype, all.checked_size()?, purse)?;
        self.read(|entries| {
            (0..rows).try_for_each(|row| match entries.find(keys, row) {
                Some(own) => found.extend(entries.values.row(own)),
                None => found.extend(default.row(row * default_step, value_len)),
            })
        })?;
        found.finish(all)
    }

    pub fn insert(&self, keys: &Tensor, values: &Tensor) -> Result<()> {
        let rows = self.count_pairs(keys, values)?;
        let mut entries = self.write()?;
        if let Some(buckets) = &self.buckets {
            buckets.grow_for(entries.len() + rows);
        }
        self.store(&mut entries, keys, values, rows)
    }

    fn store(
        &self,
        entries: &mut Entries,
        keys: &Tensor,
        values: &Tensor,
        rows: usize,
    ) -> Result<()> {
        let (keys, values) = (Elements::of(keys)?, Elements::of(values)?);
        entries.reserve(keys, values, rows)?;
        let is_free = |row| self.buckets.as_ref().is_some_and(|buckets| buckets.is_free(keys, row));
        for row in (0..rows).filter(|&row| !is_free(row)) {
            match (entries.find(keys, row), &self.contents) {
                (None, _) => entries.add(keys, values, row)?,
                (Some(own), Contents::Mutable(_)) => entries.values.replace(own, values, row)?,
                (Some(own), Contents::Immutable(_)) => ensure!(
                    entries.values.row(own).eq(values.row(row, 1)),
                    FailedPrecondition,
                    "table '{}' is given two different values for key {}",
                    self.name,
                    self.show_key(keys.get(row))
                ),
            }
        }
        Ok(())
    }

    fn show_key(&self, key: &[u8]) -> String {
        match self.key.dtype {
            DType::I32 => bytemuck::pod_read_unaligned::<i32>(key).to_string(),
            DType::I64 => bytemuck::pod_read_unaligned::<i64>(key).to_string(),
            _ => Quoted(key).to_string(),
        }
    }

    pub fn remove(&self, keys: &Tensor) -> Result<()> {
        self.check_dtypes(keys.dtype(), self.value.dtype)?;
        self.layout(keys)?;
        let (mut entries, elements) = (self.write()?, Elements::of(keys)?);
        for row in 0..keys.len() / self.key.len() {
            if let Some(own) = entries.find(elements, row) {
                entries.remove(own);
            }
        }
        Ok(())
    }

    /// Whether an immutable table has been filled. Any other has no initializer.
    pub fn is_initialized(&self) -> Result<bool> {
        let Contents::Immutable(cell) = &self.contents else {
            bail!("table '{}' is mutable, so it takes no initializer; insert into it", self.name)
        };
        Ok(cell.get().is_some())
    }

    /// Replaces a mutable table's entries, or fills an immutable one. Filling that again with as
    /// many entries does nothing, so that an initializer can run twice.
    pub fn import(&self, keys: &Tensor, values: &Tensor) -> Result<()> {
        let rows = match self.buckets {
            Some(_) => self.count_buckets(keys, values)?,
            None => self.count_pairs(keys, values)?,
        };
        let build = || -> Result<Entries> {
            let mut entries = self.no_entries();
            self.store(&mut entries, keys, values, rows)?;
            entries.keys.shrink_to_fit();
            entries.values.shrink_to_fit();
            Ok(entries)
        };
        let Contents::Immutable(cell) = &self.contents else {
            *self.write()? = build()?;
            self.buckets.iter().for_each(|buckets| buckets.set_count(rows));
            return Ok(());
        };
        let name = &self.name;
        ensure!(rows > 0, "table '{name}' can't be initialized with no keys");
        if cell.get().is_none() && cell.set(build()?).is_ok() {
            return Ok(());
        }
        let size = self.size();
        ensure!(
            size == rows,
            FailedPrecondition,
            "table '{name}' was already initialized with {size} entries, and is now given {rows}"
        );
        Ok(())
    }

    fn count_buckets(&self, keys: &Tensor, values: &Tensor) -> Result<usize> {
        self.check_dtypes(keys.dtype(), values.dtype())?;
        let (key_len, value_len) = (self.key.len(), self.value.len());
        let count = keys.shape().first().copied().unwrap_or(0);
        ensure!(
            **keys.shape() == [count, key_len] && **values.shape() == [count, value_len],
            "a dense table imports buckets of shapes [n,{key_len}] and [n,{value_len}], but got {keys} and {values}"
        );
        Ok(count)
    }

    pub fn export(&self, purse: &Purse) -> Result<[Tensor; 2]> {
        self.read(|entries| {
            if let Some(buckets) = &self.buckets {
                return buckets.export(entries, self.value.dtype, purse);
            }
            let tensor = |item: &Item, column: &Column| {
                let mut all = ElementsBuilder::new(item.dtype, entries.len() * item.len(), purse)?;
                (0..entries.len()).try_for_each(|row| all.extend(column.row(row)))?;
                all.finish(item.within(&[entries.len()]))
            };
            Ok([tensor(&self.key, &entries.keys)?, tensor(&self.value, &entries.values)?])
        })
    }
}
