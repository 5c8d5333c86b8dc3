//! Compares code objects kernel by kernel: code, descriptor and metadata, wherever in the file each lies.

use std::fmt::Arguments;
use std::path::Path;

use foldhash::HashMap;
use taut_catalog::{Encoded, Value};
use taut_object::{Bundle, Code, CodeObject, Descriptor, Extras, Header, Kernel, PADDING};
use taut_support::{AnyError, read_file};

use super::instructions;
use super::report::{Changes, Harmless, Level, ONLY_IN};
use super::sides::{Pairing, both, paired};
use super::values::{changed_fields, normalise};
use crate::Error;
use crate::listing::Instructions;

/// Compares bare ELF files or bundles, in any mix.
pub(super) fn compare_files(paths: [&Path; 2], changes: &mut Changes) -> Result<(), Error> {
    let images = both(paths, paths, read_file)?;
    let bundles =
        both(paths, images.each_ref(), |image| Bundle::is_one(image).then(|| Bundle::read(image)).transpose())?;
    let codes = both(paths, [0, 1], |side| match &bundles[side] {
        Some(bundle) => Ok(bundle.codes()),
        None => Header::read(&images[side])
            .map(|header| vec![Code { target: header.id.to_string(), bytes: (*images[side]).into() }]),
    })?;
    let [a, b] = bundles.each_ref().map(|bundle| bundle.as_ref().map(Bundle::packing));
    changes.note_if(a != b || (codes[0] == codes[1] && *images[0] != *images[1]), Harmless::Packing);
    compare_codes(paths, [&codes[0], &codes[1]], changes)
}

/// Compares the code objects of one bundle or one fat binary.
pub(super) fn compare_codes(paths: [&Path; 2], codes: [&[Code]; 2], changes: &mut Changes) -> Result<(), Error> {
    for found in paired(codes, |code| &code.target) {
        match found {
            Pairing::Both(a, b) if a.bytes == b.bytes => {}
            Pairing::Both(a, b) => {
                let objects = both(paths, [a, b], |code| Object::read(&code.bytes))?;
                let whose = if codes[0].len() > 1 { format!("{}: ", a.target) } else { String::new() };
                compare_objects(&objects, &whose, changes);
            }
            Pairing::Only(side, code) => drop(changes.lone_targets.insert(code.target.clone(), side)),
        }
    }
    Ok(())
}

struct Object<'a> {
    view: CodeObject<&'a [u8]>,
    extras: Extras<'a>,
    /// Each kernel's metadata, by its name.
    metadata: HashMap<String, Encoded<'a>>,
}

impl<'a> Object<'a> {
    fn read(elf: &'a [u8]) -> Result<Self, AnyError> {
        let view = CodeObject::view(elf)?;
        let (extras, mut metadata) = (Extras::read(elf, &view)?, HashMap::default());
        let text = |name: Option<Encoded>| Some(name?.value().text()?.to_owned());
        for note in &extras.notes {
            let kernels =
                Encoded::field_in(note, "amdhsa.kernels")?.into_iter().flat_map(|all| all.items_with(".name"));
            metadata.extend(kernels.map(|(kernel, name)| (text(name).unwrap_or_default(), kernel)));
        }
        Ok(Self { view, extras, metadata })
    }

    /// The stretches outside the kernels without their padding, which depends on where they lie.
    fn remainder(&self) -> [Vec<&[u8]>; 2] {
        let is_padding = |word: &[u8; 4]| PADDING.contains(&u32::from_le_bytes(*word));
        let code = self.extras.other_code.iter().map(|code| trimmed(code.as_chunks().0, is_padding).as_flattened());
        let data = self.extras.data.iter().map(|data| trimmed(data, |&byte| byte == 0));
        [code.collect(), data.collect()].map(|mut stretches: Vec<&[u8]>| {
            stretches.retain(|stretch| !stretch.is_empty());
            stretches.sort_unstable();
            stretches
        })
    }
}

fn trimmed<T>(items: &[T], is_padding: impl Fn(&T) -> bool) -> &[T] {
    let rest = &items[items.iter().take_while(|item| is_padding(item)).count()..];
    &rest[..rest.len() - rest.iter().rev().take_while(|item| is_padding(item)).count()]
}

/// Compares two code objects. `whose` starts each subject.
fn compare_objects(objects: &[Object; 2], whose: &str, changes: &mut Changes) {
    let [a, b] = objects;
    let headers = [a.view.header(), b.view.header()];
    if headers[0] != headers[1] {
        let [old, new] = headers.map(|header| format!("code object v{} for {}", header.version, header.id));
        changes.add(Level::File, format!("{whose}header"), format!("{old} in A, and {new} in B"));
    }
    let mut entries = Vec::new();
    for found in paired([a.view.kernels(), b.view.kernels()], |kernel| &kernel.name) {
        match found {
            Pairing::Both(in_a, in_b) => {
                entries.push((in_a.entry, in_b.entry));
                compare_kernels(objects, [in_a, in_b], format_args!("{whose}{}", in_a.name), changes);
            }
            Pairing::Only(side, kernel) => {
                changes.add(Level::Kernel, format_args!("{whose}{}", kernel.name), ONLY_IN[side])
            }
        }
    }
    let remainders = a.remainder().into_iter().zip(b.remainder());
    for (what, _) in ["functions that kernels call", "constants"].iter().zip(remainders).filter(|(_, (a, b))| a != b) {
        changes.add(Level::Kernel, format!("{whose}the {what}"), "changed");
    }
    entries.sort_unstable();
    changes.note_if(!entries.is_sorted_by_key(|&(_, in_b)| in_b), Harmless::KernelOrder);
    changes.note_if(a.extras.labels != b.extras.labels, Harmless::Labels);
    changes.note_if(a.extras.build_id != b.extras.build_id, Harmless::BuildId);
}

fn compare_kernels(objects: &[Object; 2], kernels: [&Kernel; 2], subject: Arguments, changes: &mut Changes) {
    let metadata = [0, 1].map(|side| objects[side].metadata.get(&kernels[side].name));
    let described = || {
        [0, 1].map(|side| {
            let mut metadata = metadata[side].map(|encoded| encoded.value()).unwrap_or_default();
            normalise(&mut metadata);
            Value::Map(vec![("descriptor".into(), fields(&kernels[side].descriptor)), ("metadata".into(), metadata)])
        })
    };
    if fields(&kernels[0].descriptor) != fields(&kernels[1].descriptor)
        || metadata[0] != metadata[1] && matches!(described(), [ref a, ref b] if a != b)
    {
        changes.add_with(Level::Kernel, subject, || {
            let [a, b] = described();
            ("changed".into(), changed_fields(&a, &b))
        });
    }
    if objects[0].view.code(kernels[0]) != objects[1].view.code(kernels[1]) {
        let [a, b] = [0, 1].map(|side| Instructions::of_kernel(&objects[side].view, kernels[side]));
        if a.words != b.words {
            changes.add_with(Level::Instruction, subject, || instructions::describe(&a, &b));
        }
    }
}

/// A descriptor's fields, but for the distance to the code, which changes with the kernel's place.
fn fields(descriptor: &Descriptor) -> Value<'static> {
    let size = |name: &'static str, bytes: u32| (name.into(), Value::Integer(bytes.into()));
    let bits = |name: &'static str, bits: u32| (name.into(), Value::Text(format!("{bits:#x}").into()));
    Value::Map(vec![
        size("lds_bytes", descriptor.lds_bytes),
        size("scratch_bytes", descriptor.scratch_bytes),
        size("kernarg_bytes", descriptor.kernarg_bytes),
        bits("rsrc1", descriptor.rsrc1),
        bits("rsrc2", descriptor.rsrc2),
        bits("rsrc3", descriptor.rsrc3),
        bits("properties", descriptor.properties.into()),
        bits("preload", descriptor.preload.into()),
    ])
}
