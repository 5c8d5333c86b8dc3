//! Rewrites catalogs, side tables and names for the new GPU.
//!
//! A test for the old processor becomes one that always holds. Naming the new one would not do: the hosts reject a
//! catalog that names gfx1033 or gfx1152, and never match gfx1031. A master is only ever opened on the GPU in its name.

use std::collections::BTreeSet;

use taut_catalog::{FALLBACK, RawCatalog, RawSolution, Value, Xnack, ZLIB_SUFFIX, admits};
use taut_library::{Folder, Part};

use super::pair::Retarget;

impl Retarget {
    /// The new name of a file or a placeholder. It is the new GPU's alone, so that both libraries fit in one folder.
    /// Only the fallback catalogs keep theirs, since all targets share them.
    pub(super) fn renamed(&self, name: &str) -> String {
        if name.contains(self.from.name) || name.contains(FALLBACK) {
            return name.replace(self.from.name, self.to.name);
        }
        let modes = Xnack::BOTH.map(|mode| format!("-{}", mode.name()));
        let suffixes = [ZLIB_SUFFIX, ".dat", ".co", ".hsaco", &modes[0], &modes[1]];
        let stem = suffixes.iter().fold(name, |rest, suffix| rest.strip_suffix(suffix).unwrap_or(rest));
        format!("{stem}_{}{}", self.to.name, &name[stem.len()..])
    }

    /// The catalog's new MessagePack, or `None` if the old will do. Indices stay as they are.
    pub(super) fn catalog<'a>(&self, part: &Part, whole: RawCatalog<'a>) -> Option<Vec<u8>> {
        let mut tree = whole.tree;
        let mut changed = self.rewrite(&mut tree) | Folder::is_shared(part.path);
        let is_kept = |solution: &RawSolution| !Folder::is_shared(part.path) || part.serves(solution);
        let rewritten = |solution: RawSolution<'a>| {
            let new = solution.with_field("hardwarePredicate", |predicate| self.rewrite(predicate));
            changed |= new.is_some();
            new.unwrap_or(solution)
        };
        let solutions = whole.solutions.into_iter().filter(is_kept).map(rewritten).collect();
        let catalog = RawCatalog { solutions, tree, version: whole.version, is_indexed: false };
        changed.then(|| catalog.to_bytes())
    }

    /// Rewrites a node or a predicate and all below it, and says whether anything changed.
    fn rewrite(&self, value: &mut Value) -> bool {
        match (value.tag(), value["value"].text()) {
            ("Processor" | "TargetProcessor", Some(name)) => {
                let outcome = if name == self.from.name { "TruePred" } else { "FalsePred" };
                *value = Value::Map(vec![("type".into(), outcome.into())]);
                true
            }
            ("Placeholder", Some(name)) => {
                let new = Value::Text(self.renamed(name).into());
                value.get_mut("value").is_some_and(|old| std::mem::replace(old, new) != *old)
            }
            _ => {
                let mut changed = self.drop_foreign_rows(value);
                value.visit_children(|child| changed |= self.rewrite(child));
                changed
            }
        }
    }

    /// Drops the rows for other GPUs, which lead to solutions and shards that are not copied.
    fn drop_foreign_rows(&self, node: &mut Value) -> bool {
        let Some(Value::List(rows)) = node.get_mut("rows") else { return false };
        let before = rows.len();
        rows.retain(|row| admits(&row["predicate"], self.from.name));
        rows.len() < before
    }

    /// The entries of hipBLASLt's table of indices that lead to these shards.
    pub(super) fn mapping<'a>(&self, table: &Value<'a>, shards: &BTreeSet<&str>) -> Value<'a> {
        let entry = |(index, shard): &(Value<'a>, Value)| {
            let shard = shard.text().filter(|shard| shards.contains(shard))?;
            Some((index.clone(), Value::Text(self.renamed(shard).into())))
        };
        Value::Map(table.entries().iter().filter_map(entry).collect())
    }

    /// The old GPU's part of hipBLASLt's table of ExtOps, under the new GPU's name.
    pub(super) fn ext_ops<'a>(&self, table: &Value<'a>) -> Value<'a> {
        let mut operations = table[self.from.name].clone();
        self.rename_code_paths(&mut operations);
        Value::Map(Vec::from_iter((operations != Value::Nil).then(|| (self.to.name.into(), operations))))
    }

    fn rename_code_paths(&self, value: &mut Value) {
        if let Some(Value::Text(path)) = value.get_mut("co_path") {
            *path = self.renamed(path).into();
        }
        value.visit_children(|child| self.rename_code_paths(child));
    }
}
