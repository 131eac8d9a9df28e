//! How an op appears in the Java API.

#[derive(Clone, Copy, Debug)]
pub struct JavaDef {
    /// Its classes as `package.Class` under `io.tare.op`, with spaces between several. Empty if it
    /// has none.
    pub classes: &'static str,
    /// Inputs, outputs and attributes that Java calls by another name, in snake case.
    pub renames: &'static [(&'static str, &'static str)],
}

impl JavaDef {
    pub(super) const NONE: Self = Self { classes: "", renames: &[] };

    /// Each class as `(package, Class)`. Panics on a malformed name, which any build of the Java
    /// API finds.
    pub fn names(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        self.classes.split_whitespace().map(|name| {
            name.split_once('.').unwrap_or_else(|| panic!("'{name}' is not like 'math.Add'"))
        })
    }

    /// What Java calls an input, output or attribute, in snake case.
    pub fn rename(&self, name: &'static str) -> &'static str {
        self.renames.iter().find(|(from, _)| *from == name).map_or(name, |(_, to)| to)
    }
}
