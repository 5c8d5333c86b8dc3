//! Reads a linked code object as ROCm's loader does: segments, relocations, and kernels by their metadata.

use foldhash::{HashMap, HashMapExt};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use taut_isa::{Target, TargetId};

use crate::fields::{check_apart, check_size, record, within};
use crate::metadata::{self, KernelMetadata, Note};
use crate::{Descriptor, Error, Header, Parameter, ParameterKind, extract, image_length};

type Elf = FileHeader64<LE>;

/// The limit on one kernel's kernarg segment. HIP programs keep to 4 KiB.
const KERNARG_LIMIT_BYTES: u64 = 1 << 20;
/// What a kernel without metadata is given if its descriptor states no size.
const UNSTATED_KERNARG_BYTES: u32 = 4096;
/// The limit on memory beyond the file's size. Libraries' kernels need a few pages, and a program's variables the rest.
const UNSTORED_LIMIT_BYTES: u64 = 256 << 20;
/// Symbols may share a name, so all of theirs together can be longer than the file, but not this many times.
const NAME_SHARING_LIMIT: u64 = 16;

/// A code object, ready to be placed in a GPU's memory. Addresses count from wherever that is.
/// It owns its bytes, or borrows them from the file.
#[derive(Debug)]
pub struct CodeObject<Bytes = Vec<u8>> {
    header: Header,
    segments: Vec<Segment<Bytes>>,
    relocations: Vec<Relocation>,
    /// The kernels in order of name.
    kernels: Vec<Kernel>,
    /// Where each kernel starts, in order.
    entries: Vec<u64>,
    /// The variables in order of name.
    variables: Vec<Variable>,
}

/// A global variable, which the host can find by its name.
#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub address: u64,
    pub bytes: u64,
}

#[derive(Debug)]
pub struct Segment<Bytes = Vec<u8>> {
    pub address: u64,
    pub bytes: Bytes,
    /// Its size in memory, which is at least the length of `bytes`. The rest is zeros.
    pub memory_bytes: u64,
    pub executable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    /// The address of the first instruction.
    pub entry: u64,
    /// The size of the function's symbol, which hand-written assembly often leaves at 0.
    pub code_bytes: u64,
    pub descriptor_address: u64,
    pub descriptor: Descriptor,
    /// The kernarg layout. Each argument lies within `kernarg_bytes`.
    pub parameters: Vec<Parameter>,
    pub kernarg_bytes: u32,
    /// The largest workgroup that may be launched.
    pub max_threads: u32,
    /// Whether the code assumes that every workgroup is whole.
    pub needs_whole_workgroups: bool,
    pub sgprs: u32,
    /// The VGPRs, with the accumulation registers where they share a file.
    pub vgprs: u32,
    pub agprs: u32,
}

/// Some bytes of an address, to be stored once the object's place is known.
#[derive(Debug)]
struct Relocation {
    at: usize,
    address: u64,
    bytes: std::ops::Range<usize>,
}

impl CodeObject {
    /// Reads the code for `target` from an image of any form that [`extract`] takes.
    pub fn read(image: &[u8], target: impl Into<TargetId>) -> Result<Self, Error> {
        let file = extract(image, target)?;
        let CodeObject { header, segments, relocations, kernels, entries, variables } = CodeObject::view(&file)?;
        let owned = |Segment::<&[u8]> { address, bytes, memory_bytes, executable }| Segment {
            address,
            bytes: bytes.to_vec(),
            memory_bytes,
            executable,
        };
        Ok(Self {
            header,
            segments: segments.into_iter().map(owned).collect(),
            relocations,
            kernels,
            entries,
            variables,
        })
    }

    /// One kernel of an image that is already loaded, known as a GPU knows it: by its descriptor alone. All of the
    /// image may run, and all arguments are one parameter.
    pub fn resident(image: Vec<u8>, descriptor_address: u64, name: &str, id: TargetId) -> Result<Self, Error> {
        let outside = |what| Error::OutsideSegments(format!("the {what} of `{name}`"));
        let bytes = usize::try_from(descriptor_address).ok().and_then(|start| image.get(start..));
        let descriptor = bytes.and_then(|bytes| Descriptor::decode(bytes, id.target));
        let descriptor = descriptor.ok_or_else(|| outside("descriptor"))?;
        let (entry, memory_bytes) =
            (descriptor_address.wrapping_add_signed(descriptor.entry_offset), image.len() as u64);
        if entry >= memory_bytes {
            return Err(outside("code"));
        }
        let kernarg_bytes =
            if descriptor.kernarg_bytes == 0 { UNSTATED_KERNARG_BYTES } else { descriptor.kernarg_bytes };
        within(kernarg_bytes.into(), KERNARG_LIMIT_BYTES, "bytes of arguments for one kernel")?;
        let kernel = Kernel {
            name: name.to_owned(),
            entry,
            code_bytes: 0,
            descriptor_address,
            descriptor,
            parameters: vec![Parameter { offset: 0, bytes: kernarg_bytes, kind: ParameterKind::Value }],
            kernarg_bytes,
            max_threads: u32::MAX,
            needs_whole_workgroups: false,
            sgprs: id.target.caps.addressable_sgprs.into(),
            vgprs: descriptor.vgprs(),
            agprs: descriptor.accum_offset().map_or(0, |first| descriptor.vgprs().saturating_sub(first)),
        };
        Ok(Self {
            header: Header::new(id, 5),
            segments: vec![Segment { address: 0, bytes: image, memory_bytes, executable: true }],
            relocations: Vec::new(),
            kernels: vec![kernel],
            entries: vec![entry],
            variables: Vec::new(),
        })
    }
}

impl<'a> CodeObject<&'a [u8]> {
    /// Reads a bare ELF file of any target. It copies no segment, and touches no code.
    pub fn view(file: &'a [u8]) -> Result<Self, Error> {
        let (header, file) = (Header::read(file)?, &file[..image_length(|bytes| file.get(..bytes))?]);
        let elf = Elf::parse(file)?;
        let sections = elf.sections(LE, file)?;
        let sizes = sections.iter().filter_map(|section| Some(section.file_range(LE)?.1));
        check_apart(sizes, file.len(), "its sections overlap")?;
        let segments = read_segments(elf, file)?;
        let relocations = read_relocations(&sections, file, &segments)?;
        let symbols = read_symbols(&sections, file)?;
        let kernels = read_metadata(&sections, file)?
            .into_iter()
            .map(|kernel| resolve(kernel, header.id.target, &symbols, &segments));
        let mut kernels = kernels.collect::<Result<Vec<_>, _>>()?;
        kernels.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        if let Some(pair) = kernels.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(Error::DuplicateKernel(pair[0].name.clone()));
        }
        let mut entries: Vec<_> = kernels.iter().map(|kernel| kernel.entry).collect();
        entries.sort_unstable();
        let variables = variables_among(&symbols, &segments);
        Ok(Self { header, segments, relocations, kernels, entries, variables })
    }

    /// A kernel's instructions. Where its symbol has no size, they run up to the next kernel, padding included.
    pub fn code(&self, kernel: &Kernel) -> &'a [u8] {
        let rest = bytes_at(&self.segments, kernel.entry);
        let next = self.entries.get(self.entries.partition_point(|&entry| entry <= kernel.entry));
        let bytes = match kernel.code_bytes {
            0 => next.map_or(u64::MAX, |next| next - kernel.entry),
            declared => declared,
        };
        &rest[..bytes.min(rest.len() as u64) as usize]
    }
}

impl<Bytes: AsRef<[u8]>> CodeObject<Bytes> {
    pub fn header(&self) -> Header {
        self.header
    }

    pub fn segments(&self) -> &[Segment<Bytes>] {
        &self.segments
    }

    /// Every kernel, in order of name.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        let index = self.kernels.binary_search_by(|kernel| kernel.name.as_str().cmp(name)).ok()?;
        Some(&self.kernels[index])
    }

    /// Every global variable, in order of name.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub fn memory_bytes(&self) -> usize {
        self.segments.iter().map(|segment| (segment.address + segment.memory_bytes) as usize).max().unwrap_or(0)
    }

    /// What memory must hold from `base` on.
    pub fn load_at(&self, base: u64) -> Vec<u8> {
        let mut memory = vec![0; self.memory_bytes()];
        for segment in &self.segments {
            let bytes = segment.bytes.as_ref();
            memory[segment.address as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        for Relocation { at, address, bytes } in &self.relocations {
            memory[*at..][..bytes.len()].copy_from_slice(&base.wrapping_add(*address).to_le_bytes()[bytes.clone()]);
        }
        memory
    }
}

fn read_segments<'a>(header: &Elf, file: &'a [u8]) -> Result<Vec<Segment<&'a [u8]>>, Error> {
    let mut segments = Vec::new();
    let mut end = 0;
    for program in header.program_headers(LE, file)?.iter().filter(|program| program.p_type(LE) == elf::PT_LOAD) {
        let bytes = program.data(LE, file).map_err(|()| Error::Truncated)?;
        let (address, memory_bytes) = (program.p_vaddr(LE), program.p_memsz(LE).max(bytes.len() as u64));
        if address < end {
            return Err(Error::SegmentOrder);
        }
        end = address.saturating_add(memory_bytes);
        check_size(end)?;
        let executable = program.p_flags(LE).contains(elf::PF_X);
        segments.push(Segment { address, bytes, memory_bytes, executable });
    }
    within(end.saturating_sub(file.len() as u64), UNSTORED_LIMIT_BYTES, "bytes of memory beyond those that it stores")?;
    if segments.is_empty() { Err(Error::Lacks("loadable segment")) } else { Ok(segments) }
}

/// The stored bytes from `address` to the end of its segment.
fn bytes_at<'a>(segments: &[Segment<&'a [u8]>], address: u64) -> &'a [u8] {
    let before = &segments[..segments.partition_point(|segment| segment.address <= address)];
    let rest = before.last().and_then(|segment| segment.bytes.get(usize::try_from(address - segment.address).ok()?..));
    rest.unwrap_or_default()
}

fn read_relocations(
    sections: &SectionTable<Elf>,
    file: &[u8],
    segments: &[Segment<&[u8]>],
) -> Result<Vec<Relocation>, Error> {
    let mut relocations = Vec::new();
    let Some(section) = sections.iter().find(|section| section.sh_type(LE) == elf::SHT_RELA) else {
        return Ok(relocations);
    };
    let symbols = sections.symbol_table_by_index(LE, file, section.link(LE))?;
    for entry in section.data_as_array::<elf::Rela64<LE>, _>(LE, file)? {
        let bytes = relocated_bytes(entry.r_type(LE, false).0)?;
        let symbol = entry.symbol(LE, false).map(|index| symbols.symbol(index)).transpose()?;
        if let Some(symbol) = symbol.filter(|symbol| symbol.is_undefined(LE)) {
            return Err(Error::UndefinedSymbol(String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?).into_owned()));
        }
        let at = entry.r_offset(LE);
        if bytes_at(segments, at).len() < bytes.len() {
            return Err(Error::OutsideSegments(format!("the relocation at {at:#x}")));
        }
        let address = symbol.map_or(0, |symbol| symbol.st_value(LE)).wrapping_add_signed(entry.r_addend(LE));
        relocations.push(Relocation { at: at as usize, address, bytes });
    }
    Ok(relocations)
}

/// The bytes of an address that a type of relocation stores.
fn relocated_bytes(relocation_type: u32) -> Result<std::ops::Range<usize>, Error> {
    const ABS32_LO: u32 = 1;
    const ABS32_HI: u32 = 2;
    const ABS64: u32 = 3;
    const ABS32: u32 = 6;
    const RELATIVE64: u32 = 13;
    match relocation_type {
        ABS32_LO | ABS32 => Ok(0..4),
        ABS32_HI => Ok(4..8),
        ABS64 | RELATIVE64 => Ok(0..8),
        value => Err(Error::Unsupported { what: "relocation type", value }),
    }
}

type Symbols<'a> = HashMap<&'a [u8], &'a elf::Sym64<LE>>;

/// ROCr's loader takes the global symbols of `.symtab`, and never looks at `.dynsym`.
fn read_symbols<'a>(sections: &SectionTable<'a, Elf>, file: &'a [u8]) -> Result<Symbols<'a>, Error> {
    let table = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
    let mut symbols = Symbols::new();
    for named in named_symbols(&table, file, |symbol| !symbol.is_local() && !symbol.is_undefined(LE)) {
        let (name, symbol) = named?;
        if symbols.insert(name, symbol).is_some() && is_data(symbol) {
            return Err(Error::DuplicateSymbol(String::from_utf8_lossy(name).into_owned()));
        }
    }
    Ok(symbols)
}

pub(crate) fn named_symbols<'a>(
    table: &SymbolTable<'a, Elf>,
    file: &[u8],
    is_wanted: impl Fn(&&elf::Sym64<LE>) -> bool,
) -> impl Iterator<Item = Result<(&'a [u8], &'a elf::Sym64<LE>), Error>> {
    let (mut bytes, limit) = (0, NAME_SHARING_LIMIT * file.len() as u64);
    table.iter().filter(is_wanted).map(move |symbol| {
        let name = table.symbol_name(LE, symbol)?;
        bytes += name.len() as u64;
        within(bytes, limit, "bytes or more in its symbols' names").map(|_| (name, symbol))
    })
}

/// The loader passes over functions and labels.
fn is_data(symbol: &elf::Sym64<LE>) -> bool {
    symbol.st_type() == elf::STT_OBJECT
}

/// The data symbols that lie in the loaded image, other than kernels' descriptors.
fn variables_among(symbols: &Symbols, segments: &[Segment<&[u8]>]) -> Vec<Variable> {
    let end = segments.last().map_or(0, |last| last.address + last.memory_bytes);
    let data = symbols.iter().filter(|(name, symbol)| is_data(symbol) && !name.ends_with(b".kd"));
    let variables = data.filter_map(|(name, symbol)| {
        let (name, address, bytes) = (str::from_utf8(name).ok()?.to_owned(), symbol.st_value(LE), symbol.st_size(LE));
        (address.checked_add(bytes)? <= end).then_some(Variable { name, address, bytes })
    });
    let mut variables = Vec::from_iter(variables);
    variables.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    variables
}

/// The contents of each metadata note. A linked file has one for each of its objects.
fn metadata_notes<'a>(sections: &SectionTable<'a, Elf>, file: &'a [u8]) -> Result<Vec<&'a [u8]>, Error> {
    let mut found = Vec::new();
    for section in sections.iter() {
        for note in section.notes(LE, file)?.into_iter().flatten() {
            let note = note?;
            let is_metadata = note.name() == metadata::NOTE_OWNER && note.n_type(LE) == metadata::NOTE_TYPE;
            found.extend(is_metadata.then(|| note.desc()));
        }
    }
    Ok(found)
}

fn read_metadata<'a>(sections: &SectionTable<'a, Elf>, file: &'a [u8]) -> Result<Vec<KernelMetadata<'a>>, Error> {
    let (mut kernels, mut version) = (Vec::new(), None);
    for note in metadata_notes(sections, file)? {
        let note: Note = record(note, "kernel metadata")?;
        if *version.get_or_insert(note.version) != note.version {
            return Err(Error::MixedMetadata);
        }
        kernels.extend(note.kernels);
    }
    version.map(|_| kernels).ok_or(Error::Lacks("metadata note"))
}

/// The names that a kernel in a bare ELF file gives its arguments.
pub fn argument_names(file: &[u8], kernel: &str) -> Result<Vec<String>, Error> {
    for note in metadata_notes(&Elf::parse(file)?.sections(LE, file)?, file)? {
        let note: metadata::ArgumentNames = record(note, "kernel metadata")?;
        if let Some(found) = note.kernels.iter().find(|one| one.name == kernel) {
            return Ok(found.arguments.iter().map(|argument| argument.name.into()).collect());
        }
    }
    Err(Error::Lacks("such kernel"))
}

fn resolve(
    kernel: KernelMetadata,
    target: &Target,
    symbols: &Symbols,
    segments: &[Segment<&[u8]>],
) -> Result<Kernel, Error> {
    let KernelMetadata { name, symbol, max_threads, sgprs, vgprs, agprs, uniform_workgroups, .. } = kernel;
    let outside = |what| Error::OutsideSegments(format!("the {what} of `{name}`"));
    let descriptor_symbol = symbols.get(symbol.as_bytes()).filter(|found| is_data(found) && symbol.ends_with(".kd"));
    let descriptor_symbol = descriptor_symbol.ok_or_else(|| Error::UndefinedSymbol(symbol.to_owned()))?;
    let descriptor_address = descriptor_symbol.st_value(LE);
    let descriptor =
        Descriptor::decode(bytes_at(segments, descriptor_address), target).ok_or_else(|| outside("descriptor"))?;
    let entry = descriptor_address.wrapping_add_signed(descriptor.entry_offset);
    let code_bytes = symbols.get(name.as_bytes()).map_or(0, |function| function.st_size(LE));
    if (bytes_at(segments, entry).len() as u64) < code_bytes.max(4) {
        return Err(outside("code"));
    }
    let parameters = kernel.parameters.into_owned();
    let ends = parameters.iter().map(|parameter| parameter.offset.saturating_add(parameter.bytes));
    let kernarg_bytes = ends.fold(kernel.kernarg_bytes, u32::max);
    within(kernarg_bytes.into(), KERNARG_LIMIT_BYTES, "bytes of arguments for one kernel")?;
    let name = name.to_owned();
    Ok(Kernel {
        name,
        entry,
        code_bytes,
        descriptor_address,
        descriptor,
        parameters,
        kernarg_bytes,
        max_threads,
        needs_whole_workgroups: uniform_workgroups != 0,
        sgprs,
        vgprs,
        agprs: agprs.unwrap_or(0),
    })
}
