//! The state that outlives a run: variables, tables and random streams. It belongs to one session,
//! so models whose resources have the same names never meet.

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;
use tare_core::{Account, Charge, DType, Kind, Result, error};

use crate::Variable;
use crate::files::Files;

type Named = HashMap<(TypeId, String), (Arc<dyn Any + Send + Sync>, Charge)>;

#[derive(Debug)]
pub struct Resources {
    account: Account,
    named: Mutex<Named>,
    thaws: Arc<AtomicU64>,
    files: Files,
}

impl Resources {
    pub fn new(account: Account) -> Self {
        Self { account, named: Mutex::default(), thaws: Arc::default(), files: Files::default() }
    }

    /// The session's account, which pays for whatever a resource holds.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The resource of that type and name, which `create` makes the first time.
    pub fn named<T: Any + Send + Sync>(
        &self,
        name: &str,
        create: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (TypeId::of::<T>(), name.to_owned());
        if let Some((found, _)) = named.get(&key) {
            let mismatch = |_| error!(Internal, "resource '{name}' is filed under the wrong type");
            return found.clone().downcast().map_err(mismatch);
        }
        let bytes = size_of::<T>() + size_of::<(String, Charge, [usize; 6])>() + 2 * name.len();
        let charge = self.account.purse(Kind::Graph).charge(bytes, &"a resource")?;
        let created = Arc::new(create()?);
        named.insert(key, (created.clone(), charge));
        Ok(created)
    }

    /// The variables that have names, in no order.
    pub fn variables(&self) -> Vec<Arc<Variable>> {
        let named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        named.values().filter_map(|(resource, _)| resource.clone().downcast().ok()).collect()
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// A new variable with no value, which this session pays for.
    pub fn new_variable(&self, name: &str, dtype: DType) -> Variable {
        Variable::new(name, dtype, self.account.purse(Kind::Weights), self.thaws.clone())
    }

    /// Counts the variables that were written after a plan took them for constants. Such a plan is
    /// right only while this stays the same.
    pub fn thaws(&self) -> u64 {
        self.thaws.load(SeqCst)
    }
}
