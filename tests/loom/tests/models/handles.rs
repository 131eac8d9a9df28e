use loom::sync::Arc;
use loom::thread;

use crate::explore;
use crate::table::{Entry, Table};

/// Loom fails a model that leaks one of its `Arc`s.
type Object = Arc<&'static str>;

impl Entry for Object {
    fn is_tensor(&self) -> bool {
        true
    }
}

fn table_with(name: &'static str) -> (Arc<Table<Object>>, i64) {
    let table = Arc::new(Table::new());
    let handle = table.insert(0, Arc::new(name)).unwrap();
    (table, handle)
}

fn spawn<T: 'static>(
    table: &Arc<Table<Object>>,
    work: impl FnOnce(&Table<Object>) -> T + 'static,
) -> thread::JoinHandle<T> {
    let table = table.clone();
    thread::spawn(move || work(&table))
}

#[test]
fn of_two_threads_that_close_an_object_one_gets_it() {
    explore(3, || {
        let (table, handle) = table_with("only");
        let cleaner = spawn(&table, move |table| table.remove(handle));
        let removed = [table.remove(handle), cleaner.join().unwrap()];
        assert_eq!(removed.iter().flatten().count(), 1);
        assert_eq!(table.tensor_count(), 0);
    });
}

#[test]
fn a_use_that_races_a_close_gets_its_own_object_or_none_and_never_the_slots_next() {
    explore(3, || {
        let (table, handle) = table_with("old");
        let user = spawn(&table, move |table| table.with(handle, |object| Some(object.clone())));
        let closer = spawn(&table, move |table| drop(table.remove(handle)));
        let next = table.insert(0, Arc::new("new")).unwrap();
        assert!(user.join().unwrap().is_none_or(|object| *object == "old"));
        closer.join().unwrap();
        assert!(table.remove(handle).is_none());
        assert_eq!(*table.remove(next).unwrap(), "new");
    });
}

#[test]
fn threads_that_share_a_shard_get_handles_of_their_own() {
    explore(3, || {
        let (table, stale) = table_with("old");
        table.remove(stale).unwrap();
        let other = spawn(&table, |table| table.insert(0, Arc::new("theirs")).unwrap());
        let mine = table.insert(0, Arc::new("mine")).unwrap();
        let theirs = other.join().unwrap();
        assert_eq!(table.tensor_count(), 2);
        let names = [stale, mine, theirs].map(|handle| table.remove(handle).map(|object| *object));
        assert_eq!(names, [None, Some("mine"), Some("theirs")]);
    });
}
