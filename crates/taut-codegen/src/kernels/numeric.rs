//! Arithmetic on whole numbers of any data type.
//!
//! A number is a register tuple; a complex one has its real part first.

use taut_gemm::{DataType, ProblemType, Transpose};
use taut_isa::{Extension, Op, Part, Sdwa, Target};

use crate::ir::{Builder, Instr, Reg};

pub fn words(kind: DataType) -> u32 {
    kind.bytes().div_ceil(4)
}

/// One real product within `sum += x * y`, naming the part of each.
#[derive(Clone, Copy)]
pub struct Term {
    sum: u8,
    x: u8,
    y: u8,
    pub negated: bool,
    /// How many parts each number has.
    of: u8,
}

/// The terms of `x * y`. The first to touch a part of the sum is never negated unless something is conjugated.
pub fn terms(kind: DataType, [x_conjugated, y_conjugated]: [bool; 2]) -> impl Iterator<Item = Term> + Clone {
    let of = 1 + u8::from(kind.is_complex());
    let term = |sum, x, y, negated| Term { sum, x, y, negated, of };
    let all = [
        term(0, 0, 0, false),
        term(1, 0, 1, y_conjugated),
        term(0, 1, 1, x_conjugated == y_conjugated),
        term(1, 1, 0, x_conjugated),
    ];
    all.into_iter().take((of * of).into())
}

/// Whether A and B are conjugated.
pub fn conjugation(problem: ProblemType) -> [bool; 2] {
    [problem.a, problem.b].map(|form| form == Transpose::Conjugated)
}

impl Term {
    /// The parts of the sum and of the operands that it concerns.
    #[inline]
    pub fn parts(self, sum: Reg, x: Reg, y: Reg) -> [Reg; 3] {
        if self.of == 1 {
            return [sum, x, y];
        }
        [(sum, self.sum), (x, self.x), (y, self.y)].map(|(number, part)| {
            let len = u32::from(number.len / self.of);
            number.slice(u32::from(part) * len, len)
        })
    }

    /// This term, by a multiply-add of the numbers' real type.
    pub fn instr(self, op: Op, sum: Reg, x: Reg, y: Reg) -> Instr {
        let [sum, x, y] = self.parts(sum, x, y);
        let op = match op {
            Op::VFmacF32 if self.negated => Op::VFmaF32,
            Op::VMacF32 if self.negated => Op::VMadF32,
            _ => op,
        };
        accumulation(op, sum, x, y).with_mods(|mods| mods.neg |= u8::from(self.negated))
    }
}

/// `sum += x * y` by any instruction that does so, in place or with three sources.
pub fn accumulation(op: Op, sum: Reg, x: Reg, y: Reg) -> Instr {
    const BOTH_SIGNED: u8 = 0b11;
    let signs = if matches!(op, Op::VDot4I32Iu8 | Op::VWmmaI3216x16x16Iu8) { BOTH_SIGNED } else { 0 };
    let instr = if op.reads_dst() { Instr::new(op, sum, (x, y)) } else { Instr::new(op, sum, (x, y, sum)) };
    instr.with_mods(|mods| mods.neg = signs)
}

/// The fused multiply-add of a floating-point type.
fn fma(kind: DataType, target: &Target) -> Op {
    match kind.real() {
        DataType::F64 => Op::VFmaF64,
        _ if Op::VFmacF32.exists_on(target) => Op::VFmacF32,
        _ => Op::VFmaF32,
    }
}

/// The multiply-add for a main loop. Its integer operands have 24 bits at most. A target that fuses slowly, as gfx8 does,
/// takes the instruction that AMD's kernels do, which rounds each product and flushes denormals.
pub fn fastest_fma(kind: DataType, target: &Target) -> Op {
    match kind.real() {
        DataType::I32 => Op::VMadI32I24,
        DataType::F32 if !target.caps.has_fast_fma => Op::VMacF32,
        _ => fma(kind, target),
    }
}

/// The instruction that multiplies two words of this type, element by element, and adds all to a sum.
pub fn dot(kind: DataType, target: &Target) -> Option<Op> {
    let forms: &[Op] = match kind {
        DataType::F16 => &[Op::VDot2accF32F16, Op::VDot2F32F16],
        DataType::I8 | DataType::I8x4 => &[Op::VDot4cI32I8, Op::VDot4I32I8, Op::VDot4I32Iu8],
        _ => &[],
    };
    forms.iter().copied().find(|op| op.exists_on(target))
}

/// Adds the dot product of two words of signed bytes. Every target without an instruction for it has SDWA.
pub fn add_dot_of_bytes(b: &Builder, sum: Reg, x: Reg, y: Reg) {
    if let Some(op) = dot(DataType::I8, b.target) {
        return b.emit(accumulation(op, sum, x, y));
    }
    let products = [Part::Byte0, Part::Byte1, Part::Byte2, Part::Byte3].map(|byte| {
        let (product, bytes) = (b.vgprs(1), Sdwa { src: [byte; 2], sign_extend: [true; 2], ..Sdwa::default() });
        b.emit(Instr::new(Op::VMulI32I24, product, (x, y)).with_mods(|mods| mods.extension = Extension::Sdwa(bytes)));
        product
    });
    products.chunks(2).for_each(|two| b.op(Op::VAdd3U32, sum, (two[0], two[1], sum)));
}

/// `sum += x * y`. Only `x` may be uniform.
pub fn multiply_add(b: &Builder, kind: DataType, sum: Reg, x: Reg, y: Reg, conjugated: [bool; 2]) {
    if kind == DataType::I32 {
        return b.value(sum).increase(b.value(x) * y);
    }
    terms(kind, conjugated).for_each(|term| b.emit(term.instr(fma(kind, b.target), sum, x, y)));
}

/// `product = x * y`.
pub fn multiply(b: &Builder, kind: DataType, product: Reg, x: Reg, y: Reg) {
    let op = match kind.real() {
        DataType::F32 => Op::VMulF32,
        DataType::F64 => Op::VMulF64,
        _ => Op::VMulLoU32,
    };
    for term in terms(kind, [false; 2]) {
        if term.x == 0 {
            let [product, x, y] = term.parts(product, x, y);
            b.op(op, product, (x, y));
        } else {
            b.emit(term.instr(fma(kind, b.target), product, x, y));
        }
    }
}

/// `sum = x + y`, for tuples of any number of numbers. Half-precision numbers come two to a word.
pub fn add(b: &Builder, kind: DataType, sum: Reg, x: Reg, y: Reg) {
    let op = match kind.real() {
        DataType::F32 => Op::VAddF32,
        DataType::F64 => Op::VAddF64,
        DataType::F16 => Op::VPkAddF16,
        _ => Op::VAddNcU32,
    };
    let len = words(kind.real());
    sum.chunks(len).zip(x.chunks(len)).zip(y.chunks(len)).for_each(|((sum, x), y)| b.op(op, sum, (x, y)));
}

/// Minus a real floating-point number.
pub fn negative(b: &Builder, number: Reg) -> Reg {
    let (negative, top) = (b.vgprs(number.len.into()), u32::from(number.len) - 1);
    (0..top).for_each(|word| b.copy(negative.word(word), number.word(word)));
    b.op(Op::VXorB32, negative.word(top), (1 << 31, number.word(top)));
    negative
}
