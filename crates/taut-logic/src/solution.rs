//! One solution's mapping, cut down to its geometry and the conditions that steer the host's choice.

use taut_catalog::{Accumulation, Dimension, Predicate, ProblemType, Split};

use crate::problem::{self, Problem};
use crate::yaml::{Fault, Kind, Reader, Result};

/// Above every tile side and depth in AMD's logic.
const MAX_EXTENT: u16 = 1024;
/// The most that a workgroup can have on any AMD GPU.
const MAX_THREADS: u16 = 1024;
/// AMD's logic splits K up to 1350 ways.
const MAX_WAYS: u16 = 4096;
/// Tensile's default for `MinKForGSU`.
const LEAST_K_PER_WAY: u32 = 256;

/// What the host can see of a tuned kernel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Solution {
    /// Rows and columns of D per workgroup.
    pub tile: [u16; 2],
    pub depth: u16,
    pub threads: u16,
    /// The threads form this many teams, which share K.
    pub teams: u16,
    pub uses_matrix_unit: bool,
    pub split: Option<Split>,
    /// The sizes for which AMD's catalog offers it.
    pub conditions: Vec<Predicate>,
    /// Whether it asks for a persistent or Stream-K grid, in place of a workgroup per tile.
    pub is_persistent: bool,
    /// Whether it also asserts something other than sizes, such as the value of beta.
    pub asserts_more: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Buffers {
    Single,
    Multiple,
}

/// A solution as written. Its meaning depends on the problem type, which may come later in the file.
#[derive(Default)]
pub(crate) struct Keys {
    start: usize,
    problem: Option<Option<Problem>>,
    tile: [Option<u16>; 2],
    depth: Option<u16>,
    workgroup: Option<[u16; 3]>,
    uses_matrix_unit: bool,
    load_widths: [Option<u16>; 2],
    ways: Option<u16>,
    algorithm: Option<Option<Buffers>>,
    workspace: Option<Option<Buffers>>,
    least_k_per_way: Option<u32>,
    conditions: Vec<Predicate>,
    is_persistent: bool,
    asserts_more: bool,
}

impl Keys {
    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        reader.kind()?;
        let mut keys = Self { start: reader.offset(), ..Self::default() };
        reader.mapping(|reader, key| keys.read_entry(reader, key))?;
        let required = [
            ("DepthU", keys.depth.is_some()),
            ("MacroTile0", keys.tile[0].is_some()),
            ("MacroTile1", keys.tile[1].is_some()),
            ("WorkGroup", keys.workgroup.is_some()),
        ];
        match required.into_iter().find(|(_, present)| !present) {
            Some((key, _)) => Err(reader.lacks(keys.start, "solution", key)),
            None => Ok(keys),
        }
    }

    fn read_entry(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        let extent = |reader: &mut Reader| reader.integer(key, 1..=MAX_EXTENT);
        // Some files hold -1 here, for "work it out", which leaves no condition on the sizes.
        let width = |reader: &mut Reader| Ok(reader.integer(key, -1..=i32::from(MAX_EXTENT))?.max(1) as u16);
        match key {
            "MacroTile0" => reader.once(key, &mut self.tile[0], extent),
            "MacroTile1" => reader.once(key, &mut self.tile[1], extent),
            "DepthU" => reader.once(key, &mut self.depth, extent),
            "WorkGroup" => reader.once(key, &mut self.workgroup, read_workgroup),
            "MatrixInstruction" => reader.list_or_null(key, |reader| {
                self.uses_matrix_unit = true;
                extent(reader).map(drop)
            }),
            "GlobalLoadVectorWidthA" => reader.once(key, &mut self.load_widths[0], width),
            "GlobalLoadVectorWidthB" => reader.once(key, &mut self.load_widths[1], width),
            "GlobalSplitU" => reader.once(key, &mut self.ways, |reader| reader.integer(key, 1..=MAX_WAYS)),
            "GlobalSplitUAlgorithm" => reader.once(key, &mut self.algorithm, |reader| read_buffers(reader, key)),
            "_GlobalAccumulation" => reader.once(key, &mut self.workspace, |reader| read_buffers(reader, key)),
            "MinKForGSU" => reader.once(key, &mut self.least_k_per_way, |reader| reader.integer(key, 0..=u32::MAX)),
            "PersistentKernel" | "StreamK" => is_set(reader).map(|set| self.is_persistent |= set),
            "ProblemType" => reader.once(key, &mut self.problem, |reader| match reader.kind()? {
                Kind::Mapping => problem::read(reader).map(Some),
                _ => reader.word(key, "a mapping or `derive`", |word| (word == Some("derive")).then_some(None)),
            }),
            _ if key.starts_with("Assert") => self.read_assertion(reader, key),
            _ => reader.skip(),
        }
    }

    fn read_assertion(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        use Predicate::*;
        let multiple = |index, value| if value > 1 { SizeMultiple { index, value } } else { True };
        let mut one_size = |index| {
            self.conditions.push(multiple(index, reader.integer(key, 1..=u32::MAX.into())?));
            Ok(())
        };
        match &key["Assert".len()..] {
            "Free0ElementMultiple" => one_size(Dimension::M),
            "Free1ElementMultiple" => one_size(Dimension::N),
            "SummationElementMultiple" => one_size(Dimension::K),
            "SizeMultiple" => self.read_sizes(reader, key, multiple),
            "SizeEqual" => self.read_sizes(reader, key, |index, value| SizeEqual { index, value }),
            "SizeLessThan" => self.read_sizes(reader, key, |index, value| SizeLessThan { index, value }),
            "SizeGreaterThan" => self.read_sizes(reader, key, |index, value| SizeGreaterThan { index, value }),
            // A matrix's first stride is 1 in every call of rocBLAS.
            "StrideAEqual" | "StrideBEqual" | "StrideCEqual" | "StrideDEqual" => reader
                .mapping(|reader, index| reader.scalar().map(|to| self.asserts_more |= (index, &*to) != ("0", "1"))),
            // Tensile makes no predicate of this one.
            "MinApproxSize" => reader.skip(),
            _ => is_set(reader).map(|set| self.asserts_more |= set),
        }
    }

    /// Reads a mapping from a size's index to a number, where -1 asserts nothing.
    fn read_sizes(&mut self, reader: &mut Reader, key: &str, test: fn(Dimension, u64) -> Predicate) -> Result<()> {
        reader.mapping(|reader, index| {
            let dimension = index.parse().ok().and_then(|index: usize| Dimension::ALL.get(index));
            let dimension = *dimension.ok_or_else(|| reader.misread(key, "keyed by 0, 1, 2 or 3", index))?;
            let value = reader.integer(key, -1..=i64::from(u32::MAX))?;
            self.conditions.extend(u64::try_from(value).map(|value| test(dimension, value)));
            Ok(())
        })
    }

    pub(crate) fn finish(mut self, problem: ProblemType) -> Result<Solution> {
        if self.problem.flatten().is_some_and(|own| own != Ok(problem)) {
            return Err(Fault::new(self.start, "this solution's ProblemType is not the file's"));
        }
        let (split, workgroup) = (self.split(problem), self.workgroup.unwrap_or_default());
        // AMD's kernels need one whole load's worth of rows or columns. Ours do not, but the choice depends on it.
        let sides = [(Dimension::M, !problem.a_runs_along_k()), (Dimension::N, !problem.b_runs_along_k())];
        for ((dimension, loads_along_it), width) in sides.into_iter().zip(self.load_widths) {
            let width = width.filter(|&width| loads_along_it && width > 1);
            self.conditions.extend(width.map(|width| Predicate::at_least(dimension, width.into())));
        }
        if let Some(split) = split.filter(|split| split.accumulation != Accumulation::AtomicInD) {
            let per_way = self.least_k_per_way.unwrap_or(LEAST_K_PER_WAY);
            self.conditions.push(Predicate::at_least(Dimension::K, u64::from(per_way) * u64::from(split.ways)));
        }
        self.conditions.retain(|condition| *condition != Predicate::True);
        self.conditions.sort();
        Ok(Solution {
            tile: self.tile.map(Option::unwrap_or_default),
            depth: self.depth.unwrap_or_default(),
            threads: workgroup.iter().product(),
            teams: workgroup[2],
            uses_matrix_unit: self.uses_matrix_unit,
            split,
            conditions: self.conditions,
            is_persistent: self.is_persistent,
            asserts_more: self.asserts_more,
        })
    }

    /// A stated `_GlobalAccumulation` wins over the algorithm, in AMD's catalogs too: navi21's SGEMM says
    /// `MultipleBuffer` and null, and is atomic.
    fn split(&self, problem: ProblemType) -> Option<Split> {
        let converts = problem.precision.scalar != problem.precision.output;
        let implied = Some(self.algorithm.flatten().unwrap_or(Buffers::Single));
        let accumulation = match self.workspace.unwrap_or(implied.filter(|&kind| kind == Buffers::Multiple || converts))
        {
            None => Accumulation::AtomicInD,
            Some(Buffers::Single) => Accumulation::AtomicInWorkspace,
            Some(Buffers::Multiple) => Accumulation::Slices,
        };
        self.ways.filter(|&ways| ways > 1).map(|ways| Split { ways, accumulation })
    }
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
        Some("SingleBuffer" | "true") => Some(Some(Buffers::Single)),
        Some("MultipleBuffer") => Some(Some(Buffers::Multiple)),
        None | Some("false" | "PartialsBuffer") => Some(None),
        Some(_) => None,
    })
}

/// Reads any value, and says whether it is other than Tensile's spellings of "off".
fn is_set(reader: &mut Reader) -> Result<bool> {
    match reader.kind()? {
        Kind::Scalar => Ok(!matches!(&*reader.scalar()?, "0" | "-1" | "false" | "False" | "null")),
        kind => reader.skip().map(|()| kind != Kind::Empty),
    }
}
