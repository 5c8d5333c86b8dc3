//! Lists one architecture's kernels, by following its catalogs from the master down. No code object is opened.

pub mod files;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use taut_catalog::{Catalog, Solution};

use crate::Finding;
use files::Folder;

/// Of shards that name shards. Libraries in use have one level.
const MAX_SHARD_DEPTH: usize = 8;

/// A kernel, launched in one way. Its solutions differ only in their predicates, and there is at least one.
pub type Listed = Vec<Solution>;

/// Kernels that share a catalog and their code objects.
pub struct Group {
    pub catalog: PathBuf,
    /// Where a kernel is looked for. There is at least one.
    pub code: Vec<PathBuf>,
    /// In order of name.
    pub kernels: Vec<Listed>,
}

#[derive(Default)]
pub struct Listing {
    pub groups: Vec<Group>,
    pub findings: Vec<Finding>,
}

impl Listing {
    pub fn read(folder: &Folder) -> Self {
        let (mut listing, master) = (Self::default(), folder.master());
        let placeholders = listing.add_catalog(folder, &master, None);
        let shards: Vec<_> = placeholders.par_iter().map(|placeholder| Self::read_shard(folder, placeholder)).collect();
        for shard in shards {
            listing.groups.extend(shard.groups);
            listing.findings.extend(shard.findings);
        }
        if listing.groups.is_empty() && listing.findings.is_empty() {
            listing.findings.push(Finding::in_file(&master, "it leads to no kernel"));
        }
        listing
    }

    fn read_shard(folder: &Folder, outermost: &str) -> Self {
        let (mut listing, mut seen) = (Self::default(), BTreeSet::new());
        let mut trails = vec![vec![outermost.to_owned()]];
        while let Some(trail) = trails.pop() {
            let (placeholder, above) = trail.split_last().expect("a trail is never empty");
            let path = folder.shard(placeholder);
            if above.contains(placeholder) {
                listing.findings.push(Finding::in_file(&path, "its placeholders lead back to it"));
            } else if above.len() == MAX_SHARD_DEPTH {
                listing.findings.push(Finding::in_file(&path, format!("it lies below {MAX_SHARD_DEPTH} other shards")));
            } else if seen.insert(path.clone()) {
                let below = listing.add_catalog(folder, &path, Some(outermost));
                trails.extend(below.into_iter().map(|next| [&trail[..], &[next]].concat()));
            }
        }
        listing
    }

    /// Returns the catalog's placeholders.
    fn add_catalog(&mut self, folder: &Folder, path: &Path, outermost: Option<&str>) -> Vec<String> {
        let (solutions, placeholders) = read_catalog(path, folder.architecture).unwrap_or_else(|error| {
            self.findings.push(Finding::in_file(path, error));
            Default::default()
        });
        let (source, assembly): (Vec<_>, _) = solutions.into_iter().partition(|one| one.size_mapping.source_kernel);
        for (solutions, is_source) in [(assembly, false), (source, true)].into_iter().filter(|(all, _)| !all.is_empty())
        {
            let code = outermost.map_or_else(|| folder.master_code(), |name| vec![folder.shard_code(name, is_source)]);
            match code[0].metadata() {
                Ok(_) => self.groups.push(Group { catalog: path.to_owned(), code, kernels: distinct(solutions) }),
                Err(error) => self.findings.push(Finding::in_file(&code[0], error)),
            }
        }
        placeholders
    }
}

/// A solution that no table names still counts, since a caller can ask for it by index.
fn read_catalog(path: &Path, architecture: &str) -> Result<(Vec<Solution>, Vec<String>), Box<dyn Error>> {
    let catalog = Catalog::from_bytes(&files::read(path)?)?;
    let reach = catalog.reach(architecture)?;
    let (reached, placeholders) = (reach.solutions, reach.placeholders.into_iter().map(String::from).collect());
    let is_ours = |solution: &Solution| {
        solution.hardware_predicate.admits(architecture)
            && (!Folder::is_shared(path) || reached.contains(&solution.index))
    };
    Ok((catalog.solutions.into_iter().filter(is_ours).collect(), placeholders))
}

fn distinct(solutions: Vec<Solution>) -> Vec<Listed> {
    let mut kernels = BTreeMap::<_, Listed>::new();
    for solution in solutions {
        let key = (solution.name.clone(), solution.problem_type.clone(), solution.size_mapping.clone());
        kernels.entry(key).or_default().push(solution);
    }
    kernels.into_values().collect()
}
