//! Reads a solution's keys as they are written.

use taut_gemm::{Host, Side, SplitK};

use super::assertions::Assertions;
use crate::problem::{self, Problem};
use crate::yaml::{Fault, NodeKind, Reader, Result, match_key};
use crate::{Unsupported, other_keys};

/// Above every tile side and depth in AMD's logic.
const MAX_EXTENT: u16 = 1024;
/// The most threads that a workgroup can have on any AMD GPU.
const MAX_THREADS: u16 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Buffers {
    Single,
    Multiple,
}

/// How workgroups take their tiles: TensileLite's `TileProcessingStrategy`, which `StreamK` spelled before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    WorkgroupPerTile,
    /// Persistent workgroups, each of which takes whole tiles.
    DataParallel,
    StreamK,
}

/// A solution as written. Its meaning depends on the problem type, which may come later in the file.
#[derive(Default)]
pub(crate) struct SolutionKeys {
    pub(super) start: usize,
    pub(super) problem: Option<Option<(Host, Problem)>>,
    pub(super) tile: [Option<u16>; 2],
    /// The inner `None` is -1, for "work it out".
    pub(super) depth: Option<Option<u16>>,
    pub(super) workgroup: Option<[u16; 3]>,
    pub(super) uses_matrix_unit: Option<bool>,
    pub(super) load_widths: [Option<u16>; 2],
    /// The split-K factor. -1 leaves it to the host, and Stream-K has 0.
    pub(super) splits: Option<i16>,
    pub(super) algorithm: Option<Option<Buffers>>,
    pub(super) workspace: Option<Option<Buffers>>,
    pub(super) least_k_per_split: Option<u32>,
    pub(super) assertions: Assertions,
    pub(super) is_persistent: bool,
    pub(super) custom_kernel: Option<Option<String>>,
    pub(super) strategy: Option<Strategy>,
    /// Stream-K is kept to whole tiles, which makes it [`Strategy::DataParallel`].
    pub(super) keeps_tiles_whole: Option<bool>,
    unsupported: Option<Unsupported>,
}

impl SolutionKeys {
    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        let mut keys = Self { start: reader.start()?, ..Self::default() };
        reader.recurring_mapping("solution", |reader, key| keys.read_entry(reader, key))?;
        Ok(keys)
    }

    /// Reads one of the list of solutions. One that the file ends in may be cut short, and is then the fault.
    pub(crate) fn read_solution(reader: &mut Reader) -> Result<Self> {
        let keys = Self::read(reader)?;
        let cut_off = keys.missing().filter(|_| reader.is_at_end());
        cut_off.map(|key| reader.lacks(keys.start, "solution", key)).map_or(Ok(keys), Err)
    }

    /// A feature that Taut does not build, which it asks for even if the file's `ProblemType` does not.
    pub(crate) fn unsupported(&self) -> Option<Unsupported> {
        let in_own_type = self.problem.flatten().and_then(|(_, problem)| problem.err());
        self.unsupported.or(in_own_type.filter(|&feature| other_keys::is_unbuilt(feature)))
    }

    /// The first key that must be there and is not.
    fn missing(&self) -> Option<&'static str> {
        let required = [
            ("DepthU", self.depth.is_some()),
            ("MacroTile0", self.tile[0].is_some()),
            ("MacroTile1", self.tile[1].is_some()),
            ("WorkGroup", self.workgroup.is_some()),
        ];
        required.into_iter().find(|(_, present)| !present).map(|(key, _)| key)
    }

    /// The solution with what it lacks taken from the file's default solution.
    pub(crate) fn completed(mut self, defaults: &Self) -> Result<Self> {
        fn fill<T: Copy>(own: &mut [Option<T>], defaults: &[Option<T>]) {
            own.iter_mut().zip(defaults).for_each(|(own, default)| *own = own.or(*default));
        }
        fill(&mut self.tile, &defaults.tile);
        fill(&mut self.load_widths, &defaults.load_widths);
        fill(&mut self.assertions.multiples, &defaults.assertions.multiples);
        let completed = Self {
            depth: self.depth.or(defaults.depth),
            workgroup: self.workgroup.or(defaults.workgroup),
            uses_matrix_unit: self.uses_matrix_unit.or(defaults.uses_matrix_unit),
            splits: self.splits.or(defaults.splits),
            least_k_per_split: self.least_k_per_split.or(defaults.least_k_per_split),
            custom_kernel: self.custom_kernel.or(defaults.custom_kernel.clone()),
            strategy: self.strategy.or(defaults.strategy),
            keeps_tiles_whole: self.keeps_tiles_whole.or(defaults.keeps_tiles_whole),
            unsupported: self.unsupported.or(defaults.unsupported),
            ..self
        };
        let Some(missing) = completed.missing() else { return Ok(completed) };
        Err(Fault::new(completed.start, format!("this solution has no {missing}")))
    }

    /// An unknown key is passed over, unless it asserts something or switches on a feature of problems.
    fn read_entry(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        let extent = |reader: &mut Reader, key| reader.integer(key, 1..=MAX_EXTENT);
        // Some files hold -1 here, for "work it out", which leaves no condition on the sizes.
        let width = |reader: &mut Reader, key| Ok(reader.integer(key, -1..=i32::from(MAX_EXTENT))?.max(1) as u16);
        match_key!(key {
            "MacroTile0" => reader.once(key, &mut self.tile[0], |reader| extent(reader, key)),
            "MacroTile1" => reader.once(key, &mut self.tile[1], |reader| extent(reader, key)),
            "DepthU" => reader.once(key, &mut self.depth, |reader| {
                reader.word(key, "a whole number from 1 to 1024, or -1", |word| match word? {
                    "-1" => Some(None),
                    number => number.parse().ok().filter(|depth| (1..=MAX_EXTENT).contains(depth)).map(Some),
                })
            }),
            "WorkGroup" => reader.once(key, &mut self.workgroup, read_workgroup),
            "MatrixInstruction" => {
                let is_there = self.uses_matrix_unit.insert(false);
                reader.list_or_null(key, |reader| extent(reader, key).map(|_| *is_there = true))
            },
            "GlobalReadVectorWidthA" => width(reader, key).map(|width| self.load_widths[Side::A] = Some(width)),
            "GlobalReadVectorWidthB" => width(reader, key).map(|width| self.load_widths[Side::B] = Some(width)),
            "GlobalLoadVectorWidthA" => reader.once(key, &mut self.load_widths[Side::A], |reader| width(reader, key)),
            "GlobalLoadVectorWidthB" => reader.once(key, &mut self.load_widths[Side::B], |reader| width(reader, key)),
            "GlobalSplitU" => {
                reader.once(key, &mut self.splits, |reader| reader.integer(key, -1..=SplitK::MAX_FIXED as i16))
            },
            "GlobalSplitUAlgorithm" => reader.once(key, &mut self.algorithm, |reader| read_buffers(reader, key)),
            "_GlobalAccumulation" => reader.once(key, &mut self.workspace, |reader| read_buffers(reader, key)),
            "MinKForGSU" => reader.once(key, &mut self.least_k_per_split, |reader| reader.integer(key, 0..=u32::MAX)),
            // Unlike elsewhere -1 is not "off" here: it leaves the size of the grid to the host.
            "PersistentKernel" => {
                let is_on = |word: Option<&str>| Some(!matches!(word, None | Some("0" | "false")));
                reader.word(key, "a number", is_on).map(|is_on| self.is_persistent = is_on)
            },
            "StreamK" => {
                let strategy = if reader.is_set()? { Strategy::StreamK } else { Strategy::WorkgroupPerTile };
                self.take_strategy(strategy);
                Ok(())
            },
            "StreamKForceDPOnly" => reader.flag(key).map(|is_forced| self.keeps_tiles_whole = Some(is_forced)),
            "TileProcessingStrategy" => {
                let strategy = reader.word(key, "None, DataParallel or StreamK", |word| match word {
                    None | Some("none") => Some(Strategy::WorkgroupPerTile),
                    Some("dataparallel") => Some(Strategy::DataParallel),
                    Some("streamk") => Some(Strategy::StreamK),
                    Some(_) => None,
                })?;
                self.take_strategy(strategy);
                self.keeps_tiles_whole.get_or_insert(false);
                Ok(())
            },
            "CustomKernelName" => read_name(reader).map(|name| self.take_custom_kernel(name)),
            "CustomKernel" => read_custom_kernel(reader).map(|name| self.take_custom_kernel(name)),
            "ProblemType" => reader.once(key, &mut self.problem, |reader| match reader.kind()? {
                NodeKind::Mapping => problem::read(reader, false).map(Some),
                _ => reader.word(key, "a mapping or `derive`", |word| (word == Some("derive")).then_some(None)),
            }),
            _ => match key.split_at_checked("Assert".len()) {
                Some((start, what)) if start.eq_ignore_ascii_case("Assert") => self.assertions.read(reader, key, what),
                _ => other_keys::read_unbuilt(reader, key).map(|found| self.unsupported = self.unsupported.or(found)),
            },
        })
    }

    /// A solution may have both spellings, with one of them left at its default.
    fn take_strategy(&mut self, strategy: Strategy) {
        self.strategy = self.strategy.filter(|&earlier| earlier != Strategy::WorkgroupPerTile).or(Some(strategy));
    }

    /// A solution may have both spellings, with one of them empty.
    fn take_custom_kernel(&mut self, name: Option<String>) {
        self.custom_kernel = Some(self.custom_kernel.take().flatten().or(name));
    }
}

fn read_name(reader: &mut Reader) -> Result<Option<String>> {
    Ok(reader.scalar_or_null()?.filter(|name| !name.is_empty()).map(String::from))
}

/// The name in a `CustomKernel` mapping, unless that describes a kernel which TensileLite generated.
fn read_custom_kernel(reader: &mut Reader) -> Result<Option<String>> {
    if reader.kind()? != NodeKind::Mapping {
        return reader.word("CustomKernel", "a mapping or null", |word| word.is_none().then_some(None));
    }
    let (mut name, mut is_generated) = (None, false);
    reader.mapping(|reader, key| match &*key.to_ascii_lowercase() {
        "name" => read_name(reader).map(|read| name = read),
        "generated" => reader.flag(key).map(|read| is_generated = read),
        _ => reader.skip(),
    })?;
    Ok(name.filter(|_| !is_generated))
}

fn read_workgroup(reader: &mut Reader) -> Result<[u16; 3]> {
    let sides: [u16; 3] = reader.array("WorkGroup", 3, |reader| reader.integer("WorkGroup", 1..=MAX_THREADS))?;
    match sides.into_iter().map(u32::from).product::<u32>() {
        threads if threads <= MAX_THREADS.into() => Ok(sides),
        threads => Err(reader.fault(format!("WorkGroup has {threads} threads, and a GPU allows {MAX_THREADS}"))),
    }
}

fn read_buffers(reader: &mut Reader, key: &str) -> Result<Option<Buffers>> {
    reader.word(key, "SingleBuffer, MultipleBuffer or null", |word| match word {
        // Logic from before there were two kinds says `true`.
        Some("singlebuffer" | "true") => Some(Some(Buffers::Single)),
        Some("multiplebuffer" | "multiplebuffersinglekernel") => Some(Some(Buffers::Multiple)),
        None | Some("false" | "partialsbuffer") => Some(None),
        Some(_) => None,
    })
}
