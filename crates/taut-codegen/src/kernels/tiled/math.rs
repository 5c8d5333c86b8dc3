//! The instruction that multiplies, and the shape in which it wants its operands.

use taut_gemm::{DataType, ProblemType, Rounding, Side, Unit};
use taut_isa::{Op, Target};

use super::bit_layout::{BitLayout, Coordinate};
use super::mma::Mma;
use crate::ir::{Builder, Data, Instr, Reg};
use crate::kernel::Unfit;
use crate::kernels::numeric::{self, Term};

#[derive(Clone, Copy)]
pub enum Form {
    /// One multiply-add per term.
    Fma,
    /// Two f32 multiply-adds that issue as one (VOPD), for each 2 x 2 square of a thread's tile.
    DualFma,
    /// Two rows of f16 at once, summed in f16.
    Packed,
    /// A word of k at once.
    Dot(Op),
    /// MFMA, sparse MFMA or WMMA.
    Matrix(Mma),
}

#[derive(Clone, Copy)]
pub struct Math {
    pub form: Form,
    /// The type of A in LDS. B's is as wide.
    pub staged: DataType,
    pub accumulator: DataType,
    is_k_major: [bool; 2],
}

impl Math {
    /// `pairs_up` says that each thread can have as many rows and columns as the faster forms need.
    pub fn choose(problem: ProblemType, unit: Unit, pairs_up: bool, target: &Target) -> Result<Self, Unfit> {
        let precision = problem.precision;
        let (input, wide) = (precision.input, precision.accumulator());
        let dot = numeric::dot(input, target).filter(|_| precision.rounding == Rounding::Usual);
        let (form, staged, accumulator) = match dot {
            _ if unit == Unit::Matrix => {
                let missing = Unfit::Shape("the target has no matrix instruction for this data type");
                let mma = Mma::find(problem, target).ok_or(missing)?;
                (Form::Matrix(mma), mma.staged, wide)
            }
            _ if problem.features.sparse.is_some() => {
                return Err(Unfit::Shape("a sparse operand needs matrix instructions"));
            }
            _ if precision.scalar == DataType::F16 && pairs_up && Op::VPkFmaF16.exists_on(target) => {
                (Form::Packed, input, input)
            }
            Some(op) => (Form::Dot(op), input, wide),
            None if input == DataType::I8x4 => (Form::Fma, input, wide),
            // A type that the target cannot multiply is widened once, on its way into LDS.
            None if wide == DataType::F32 && target.has_dual_issue() && pairs_up => (Form::DualFma, wide, wide),
            None => (Form::Fma, wide, wide),
        };
        Ok(Self { form, staged, accumulator, is_k_major: Side::BOTH.map(|side| problem.is_k_major(side)) })
    }

    /// The math with as many MFMAs to a slice as one read from LDS can feed, within a length of K. The order of k is
    /// free, as long as A and B agree, so each lane takes those that lie together.
    pub fn deepened(self, most: u32) -> Self {
        let Some(mma) = self.mma().filter(|_| self.is_mfma()) else { return self };
        let parts = 1 << (most / mma.depth()).min(Data::MAX_BYTES / self.fragment_bytes(mma.first)).max(1).ilog2();
        Self { form: Form::Matrix(Mma { parts, ..mma }), ..self }
    }

    pub fn mma(self) -> Option<Mma> {
        if let Form::Matrix(mma) = self.form { Some(mma) } else { None }
    }

    /// How the accumulators of one instruction lie along the rows of D (A), or along its columns (B).
    pub fn held(self, side: Side) -> Coordinate {
        self.mma().map_or(BitLayout::SCALAR.coordinates()[side], |mma| mma.accumulator(side))
    }

    /// The accumulators that a lane holds for one instruction.
    pub fn slots(self) -> u32 {
        self.held(Side::A).slots() * self.held(Side::B).slots()
    }

    /// Whether the instruction is an MFMA, whose accumulators are in AGPRs.
    pub fn is_mfma(self) -> bool {
        self.mma().is_some_and(|mma| mma.atom.op.is_mfma())
    }

    /// The instructions that each accumulator takes in a slice, for each term.
    pub fn parts(self) -> u32 {
        self.mma().map_or(1, |mma| mma.parts)
    }

    /// The length of K that is read from LDS at a time: a slice.
    pub fn slice_depth(self) -> u32 {
        match self.form {
            Form::Fma | Form::DualFma | Form::Packed => 1,
            Form::Dot(_) => 4 / self.staged.bytes(),
            Form::Matrix(mma) => mma.depth(),
        }
    }

    /// The size of a fragment: what a lane holds of one row of one slice.
    pub fn fragment_bytes(self, side: Side) -> u32 {
        self.mma().map_or(self.slice_depth(), |mma| mma.part_elements(side) * mma.parts) * self.staged.bytes()
    }

    /// The size of a chunk: the consecutive k of one row that LDS keeps together. An operand that is not K-major has only
    /// those of one instruction, which leaves the least to transpose.
    pub fn chunk_bytes(self, side: Side) -> u32 {
        (self.fragment_bytes(side) / if self.is_k_major[side] { 1 } else { self.parts() }).min(Data::MAX_BYTES)
    }

    /// How far from a lane's first k the chunk lies that starts so many bytes into its fragment. Chunks need not follow on.
    pub fn chunk_k(self, side: Side, start_bytes: u32) -> u32 {
        self.mma().map_or(0, |mma| mma.k_offset(side, start_bytes / mma.staged.bytes()))
    }

    /// The fragments that one read from LDS can bring a chunk of. Dual FMAs read six registers a cycle from four banks,
    /// which works only if A and B keep to two banks each.
    pub fn fragments_per_read(self, side: Side) -> u32 {
        if matches!(self.form, Form::DualFma) { 2 } else { Data::MAX_BYTES / self.chunk_bytes(side) }
    }

    /// The register bank in which a tuple of an operand's fragments starts, if that matters.
    ///
    /// Operands in one bank are read one after the other. A row's accumulator and its fragment of A change with every
    /// instruction, so they are kept two banks apart. B's stays for a column, and needs no bank of its own in the
    /// plain forms. A tuple that does not go round all banks would leave holes.
    pub fn fragment_bank(self, side: Side, words: u32) -> Option<u8> {
        match self.form {
            Form::DualFma => Some([2, 0][side]),
            Form::Matrix(..) => words.is_multiple_of(Builder::BANKS).then_some([2, 1][side]),
            _ => words.is_multiple_of(Builder::BANKS).then_some(2),
        }
    }

    /// The register bank in which a tuple of accumulators in a given column starts. The four of a square take all four banks.
    pub fn accumulator_bank(self, column: u32, words: u32) -> Option<u8> {
        match self.form {
            Form::DualFma => Some([0, 2][column as usize % 2]),
            _ => words.is_multiple_of(Builder::BANKS).then_some(0),
        }
    }

    /// The rows and columns of a thread's tile that are multiplied together.
    pub fn square(self) -> [u32; 2] {
        match self.form {
            Form::Packed => [2, 1],
            Form::DualFma => [2, 2],
            _ => [1, 1],
        }
    }

    /// Roughly how long the instruction keeps its unit busy.
    pub fn instr_cycles(self, target: &Target) -> u32 {
        match (self.mma(), target.caps.valu_cycles) {
            (Some(mma), _) => mma.atom.cycles,
            (None, 1) if self.accumulator.real() == DataType::F64 => 16,
            (None, cycles) => cycles.into(),
        }
    }

    /// The size of the instruction, in its usual encoding.
    pub fn instr_bytes(self, target: &Target) -> u32 {
        match self.form {
            _ if self.adds_bytes() => 48,
            Form::Fma | Form::DualFma if numeric::fastest_fma(self.accumulator, target).reads_dst() => 4,
            Form::Dot(op) if op.reads_dst() => 4,
            _ => 8,
        }
    }

    /// Whether each term is one instruction of the vector unit, which depends on nothing but its operands.
    pub fn is_plain(self) -> bool {
        self.mma().is_none() && !self.adds_bytes()
    }

    fn adds_bytes(self) -> bool {
        matches!(self.form, Form::Fma) && self.staged == DataType::I8x4
    }

    /// `sum += a * b`, or one term of it. A matrix instruction's negated term takes a `b` that is negated already.
    pub fn accumulate(self, builder: &Builder, term: Term, dual: bool, sum: Reg, [a, b]: [Data; 2]) {
        let instr = match self.form {
            _ if self.adds_bytes() => return numeric::add_dot_of_bytes(builder, sum, a.reg, b.reg),
            Form::Fma | Form::DualFma => {
                term.instr(numeric::fastest_fma(self.accumulator, builder.target), sum, a.reg, b.reg)
            }
            // Both halves of the result take the same half of B's register.
            Form::Packed => Instr::new(Op::VPkFmaF16, sum, (a.reg, b.reg, sum)).with_mods(|mods| {
                let half_of_b = u8::from(b.is_high()) << 1;
                (mods.op_sel, mods.op_sel_hi) = (half_of_b, 0b101 | half_of_b);
            }),
            Form::Dot(op) => numeric::accumulation(op, sum, a.reg, b.reg),
            Form::Matrix(mma) => numeric::accumulation(mma.atom.op, sum, b.reg, a.reg).with_mods(|mods| {
                [mods.abs, mods.neg] = mma.atom.formats().unwrap_or([mods.abs, mods.neg]);
            }),
        };
        builder.emit(Instr { dual, ..instr });
    }
}
