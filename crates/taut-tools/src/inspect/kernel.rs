//! Finds one kernel, wherever it lies under a path, and disassembles it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use taut_catalog::{is_source_kernel, kernel_name};
use taut_library::host::HostLibrary;
use taut_library::{Folder, Library, Part, Role};
use taut_object::fat_binary::KpackFile;
use taut_object::{Code, CodeObject};
use taut_support::{Progress, ReadError, read_file};

use super::code::with_codes;
use super::subject::{Subject, is_wanted};
use crate::Error;
use crate::archive::Unpacked;
use crate::listing::Listing;

type Targets<'a> = Option<&'a [String]>;
type Found = Result<Option<Listing>, Error>;

/// Lists a kernel's code for the first target that has it. `name` is a kernel's or a solution's, or in a library a
/// solution's index.
pub fn disassemble(path: &Path, name: &str, targets: Targets, progress: &dyn Progress) -> Result<Listing, Error> {
    within(path, name, targets, progress)?.ok_or_else(|| Error::NoKernel { path: path.into(), name: name.into() })
}

fn within(path: &Path, name: &str, targets: Targets, progress: &dyn Progress) -> Found {
    match Subject::of(path)? {
        Subject::Folder => first(Library::open(path)?.choose(targets)?, |folder| in_folder(&folder, name)),
        Subject::Code => in_file(path, name, targets),
        Subject::Host => {
            let host = HostLibrary::open(path)?;
            first(0..host.units(), |unit| host.read_unit(unit, |codes| listing(path, &codes, name, targets))?)
        }
        Subject::Kpack => {
            let kpack = KpackFile::open(path)?;
            first(kpack.keys(), |key| listing(path, &kpack.codes(key)?, name, targets))
        }
        Subject::Archive => {
            let archive = Unpacked::open(path, progress)?;
            let inner = [archive.library_folders(), archive.hosts(), archive.kpacks()].concat();
            first(inner, |path| within(&path, name, targets, progress))
        }
        Subject::Catalog => Err(Error::OnlyACatalog(path.into())),
    }
}

fn in_folder(folder: &Folder, name: &str) -> Found {
    let (homes, _) = folder.walk(|part| home_in(part, name));
    let (name, named) = homes.into_iter().flatten().next().unwrap_or_else(|| (name.to_owned(), Vec::new()));
    let holds_code = |role| !matches!(role, Role::Mapping | Role::ExtOps);
    let sides: BTreeSet<_> = folder.side_files().into_iter().filter(|&(_, role)| holds_code(role)).collect();
    let files = named.into_iter().chain(sides.into_iter().map(|(path, _)| path).filter(|path| path.exists()));
    first(files, |file| in_file(&file, &name, Some(&[folder.target().to_owned()])))
}

/// The kernel's name, and the files that the catalog says it is in.
fn home_in(part: &Part, name: &str) -> Option<(String, Vec<PathBuf>)> {
    let (index, mut home) = (name.parse().ok(), None);
    part.for_each_solution(|solution| {
        let is_named = [kernel_name(solution), solution["name"].text()].contains(&Some(name));
        if home.is_none() && (is_named || index.is_some() && solution["index"].integer() == index) {
            home = kernel_name(solution).map(|kernel| (kernel.to_owned(), part.code(is_source_kernel(solution))));
        }
    });
    home
}

fn in_file(path: &Path, name: &str, targets: Targets) -> Found {
    let image = read_file(path).map_err(ReadError::at(path))?;
    with_codes(&image, |codes, _| listing(path, &codes, name, targets)).map_err(ReadError::at(path))?
}

fn listing(path: &Path, codes: &[Code], name: &str, targets: Targets) -> Found {
    first(codes.iter().filter(|code| is_wanted(code, targets)), |code| {
        let object = CodeObject::view(&code.bytes).map_err(ReadError::at(path))?;
        Ok(object.kernel(name).map(|kernel| Listing::of(&object, kernel)))
    })
}

fn first<T>(places: impl IntoIterator<Item = T>, mut look: impl FnMut(T) -> Found) -> Found {
    places.into_iter().find_map(|place| look(place).transpose()).transpose()
}
