//! MFMA and SMFMAC, with operands laid out element by element as AMD's matrix instruction calculator gives them.

use half::{bf16, f16};

use crate::harness::*;

const A: u8 = 8;
const B: u8 = 16;
const INDICES: u8 = 24;
const C: u8 = 32;

/// Small enough to be exact in every format.
fn a(block: u32, i: u32, k: u32) -> i32 {
    ((block + i * 7 + i / 5 + k * k + k / 3) % 5) as i32 - 2
}

fn b(block: u32, j: u32, k: u32) -> i32 {
    ((block * 2 + j * j + k * 3 + j / 4 + k / 7) % 7) as i32 - 3
}

fn c(block: u32, i: u32, j: u32) -> i32 {
    (block * 200 + i * 5) as i32 - j as i32
}

#[derive(Clone, Copy)]
struct Element {
    bits: u32,
    encode: fn(i32) -> u64,
}

/// `codes` are those of 0 to 3.
fn float8(value: i32, codes: [u64; 4]) -> u64 {
    codes[value.unsigned_abs() as usize] | u64::from(value < 0) << 7
}

const F16: Element = Element { bits: 16, encode: |value| f16::from_f32(value as f32).to_bits().into() };
const BF16: Element = Element { bits: 16, encode: |value| bf16::from_f32(value as f32).to_bits().into() };
const F32: Element = Element { bits: 32, encode: |value| (value as f32).to_bits().into() };
const F64: Element = Element { bits: 64, encode: |value| f64::from(value).to_bits() };
const I8: Element = Element { bits: 8, encode: |value| value as u64 & 0xff };
const I32: Element = Element { bits: 32, encode: |value| (value as u32).into() };
const FP8_FNUZ: Element = Element { bits: 8, encode: |value| float8(value, [0, 0x40, 0x48, 0x4c]) };
const BF8_FNUZ: Element = Element { bits: 8, encode: |value| float8(value, [0, 0x40, 0x44, 0x46]) };
const FP8_OCP: Element = Element { bits: 8, encode: |value| float8(value, [0, 0x38, 0x40, 0x44]) };
const BF8_OCP: Element = Element { bits: 8, encode: |value| float8(value, [0, 0x3c, 0x40, 0x42]) };

/// The value of each lane in each register.
type Registers = Vec<Vec<u32>>;

/// Takes the lane, the slot and the value of each element.
fn registers(element: Element, values: impl Iterator<Item = (u32, u32, i32)>) -> Registers {
    let mut registers = Registers::new();
    for (lane, slot, value) in values {
        let (bit, bits) = (slot * element.bits, (element.encode)(value));
        let (first, words) = (bit as usize / 32, element.bits.div_ceil(32) as usize);
        registers.resize(registers.len().max(first + words), vec![0; 64]);
        (0..words)
            .for_each(|word| registers[first + word][lane as usize] |= (bits << (bit % 32) >> (32 * word)) as u32);
    }
    registers
}

fn all(blocks: u32, rows: u32, columns: u32) -> impl Iterator<Item = (u32, u32, u32)> {
    (0..blocks * rows * columns).map(move |n| (n / columns / rows, n / columns % rows, n % columns))
}

#[derive(Clone, Copy)]
struct Form {
    target: &'static str,
    op: Op,
    side: u32,
    depth: u32,
    blocks: u32,
    /// Of A, B and the sums.
    elements: [Element; 3],
}

fn form(target: &'static str, op: Op, [side, depth, blocks]: [u32; 3], elements: [Element; 3]) -> Form {
    Form { target, op, side, depth, blocks, elements }
}

impl Form {
    fn factor(self, operand: usize, value: impl Fn(u32, u32, u32) -> i32) -> Registers {
        let Self { side, depth, blocks, .. } = self;
        let each = depth * side * blocks / 64;
        let place = |(block, i, k)| (i + side * (block + blocks * (k / each)), k % each, value(block, i, k));
        registers(self.elements[operand], all(blocks, side, depth).map(place))
    }

    fn sums(self, value: impl Fn(u32, u32, u32) -> i32) -> Registers {
        let place = |(block, i, j)| {
            let (lane, slot) = match (self.side, self.elements[2].bits) {
                (16, 64) => (j + 16 * (i % 4), i / 4),
                (4, 64) => (16 * i + 4 * block + j, 0),
                (32, _) => (j + 32 * (i / 4 % 2), 16 * block + 4 * (i / 8) + i % 4),
                (16, _) => (j + 16 * (i / 4), 4 * block + i % 4),
                _ => (4 * block + j, i),
            };
            (lane, slot, value(block, i, j))
        };
        registers(self.elements[2], all(self.blocks, self.side, self.side).map(place))
    }

    /// Takes `cbsz`, `abid` and `blgp`. The sums are in AGPRs.
    fn run(self, inputs: [(u8, Registers); 3], [abs, op_sel, neg]: [u8; 3]) -> Registers {
        let mut kernel = Kernel::on(self.target);
        let sums = self.sums(c);
        let count = sums.len() as u8;
        for (first, registers) in inputs.into_iter().chain([(C, sums)]) {
            (first..)
                .zip(registers)
                .for_each(|(number, lanes)| _ = kernel.load(Vgpr(number), |lane| lanes[lane as usize]));
        }
        (0..count).for_each(|number| _ = kernel.op(VAccvgprWriteB32, &[Agpr(number)], &[Vgpr(C + number)]));
        let third = if self.op.reads_dst() { Vgpr(INDICES) } else { Agpr(0) };
        let plain = inst(self.op, &[Agpr(0)], &[Vgpr(A), Vgpr(B), third]);
        kernel.settle().push(Inst { mods: Modifiers { abs, op_sel, neg, ..plain.mods }, ..plain }).settle();
        (0..count).for_each(|number| _ = kernel.op(VAccvgprReadB32, &[Vgpr(C + number)], &[Agpr(number)]));
        kernel.rows((C..C + count).map(Vgpr))
    }

    fn run_dense(self, modifiers: [u8; 3]) -> Registers {
        self.run([(A, self.factor(0, a)), (B, self.factor(1, b)), (INDICES, Vec::new())], modifiers)
    }

    fn product(self, a: impl Fn(u32, u32, u32) -> i32, b: impl Fn(u32, u32, u32) -> i32) -> Registers {
        self.sums(|block, i, j| c(block, i, j) + (0..self.depth).map(|k| a(block, i, k) * b(block, j, k)).sum::<i32>())
    }
}

#[test]
fn every_dense_form_multiplies_and_adds() {
    let (halves, brains, bytes) = ([F16, F16, F32], [BF16, BF16, F32], [I8, I8, I32]);
    for form in [
        form("gfx908", VMfmaF3232x32x12bF32, [32, 1, 2], [F32; 3]),
        form("gfx908", VMfmaF3216x16x14bF32, [16, 1, 4], [F32; 3]),
        form("gfx908", VMfmaF324x4x116bF32, [4, 1, 16], [F32; 3]),
        form("gfx908", VMfmaF3232x32x2F32, [32, 2, 1], [F32; 3]),
        form("gfx908", VMfmaF3216x16x4F32, [16, 4, 1], [F32; 3]),
        form("gfx908", VMfmaF3232x32x8F16, [32, 8, 1], halves),
        form("gfx908", VMfmaF324x4x416bF16, [4, 4, 16], halves),
        form("gfx908", VMfmaF3216x16x8bf16, [16, 8, 1], brains),
        form("gfx908", VMfmaF3232x32x2bf16, [32, 2, 2], brains),
        form("gfx908", VMfmaI3232x32x8i8, [32, 8, 1], bytes),
        form("gfx90a", VMfmaF3216x16x16Bf16, [16, 16, 1], brains),
        form("gfx90a", VMfmaF6416x16x4F64, [16, 4, 1], [F64; 3]),
        form("gfx90a", VMfmaF644x4x44bF64, [4, 4, 4], [F64; 3]),
        form("gfx942", VMfmaF3216x16x8Xf32, [16, 8, 1], [F32; 3]),
        form("gfx942", VMfmaI3216x16x32I8, [16, 32, 1], bytes),
        form("gfx942", VMfmaF3232x32x16Fp8Bf8, [32, 16, 1], [FP8_FNUZ, BF8_FNUZ, F32]),
        form("gfx950", VMfmaF3216x16x32Bf8Fp8, [16, 32, 1], [BF8_OCP, FP8_OCP, F32]),
        form("gfx950", VMfmaF3216x16x128F8f6f4, [16, 128, 1], [FP8_OCP, FP8_OCP, F32]),
        form("gfx950", VMfmaF3232x32x16F16, [32, 16, 1], halves),
        form("gfx950", VMfmaI3216x16x64I8, [16, 64, 1], bytes),
    ] {
        assert_eq!(form.run_dense([0; 3]), form.product(a, b), "{:?}", form.op);
    }
}

#[test]
fn blocks_can_share_a_and_take_b_from_another() {
    let form = form("gfx90a", VMfmaF3216x16x44bF16, [16, 4, 4], [F16, F16, F32]);
    assert_eq!(form.run_dense([1, 1, 0]), form.product(|block, i, k| a(block | 1, i, k), b));
    assert_eq!(form.run_dense([2, 2, 0]), form.product(|_, i, k| a(2, i, k), b));
    for (blgp, from) in [(1, [0, 1, 0, 1]), (2, [2, 3, 2, 3]), (3, [1, 2, 3, 0]), (4, [0; 4]), (7, [3; 4])] {
        assert_eq!(
            form.run_dense([0, 0, blgp]),
            form.product(a, |block, j, k| b(from[block as usize], j, k)),
            "{blgp}"
        );
    }
}

#[test]
fn on_cdna3_blgp_negates_f64_operands() {
    let form = form("gfx942", VMfmaF6416x16x4F64, [16, 4, 1], [F64; 3]);
    let dot = |i, j| (0..4).map(|k| a(0, i, k) * b(0, j, k)).sum::<i32>();
    for (blgp, product, addend) in [(0b001, -1, 1), (0b011, 1, 1), (0b100, 1, -1)] {
        let expected = form.sums(|_, i, j| product * dot(i, j) + addend * c(0, i, j));
        // Whether a sum of 0 is negative is beside the point.
        let unsigned = |all: Registers| all.concat().into_iter().map(|word| if word << 1 == 0 { 0 } else { word });
        assert!(unsigned(form.run_dense([0, 0, blgp])).eq(unsigned(expected)), "{blgp}");
    }
}

#[test]
fn a_sparse_a_holds_two_of_every_four() {
    let positions = |i: u32, four: u32| [[0, 1], [0, 3], [1, 2], [2, 3], [1, 3]][((i + 3 * four) % 5) as usize];
    let dense = |_, i, k: u32| if positions(i, k / 4).contains(&(k % 4)) { a(0, i, k) } else { 0 };
    for (form, halves, set) in [
        (form("gfx942", VSmfmacF3216x16x32F16, [16, 32, 1], [F16, F16, F32]), 1, 3),
        (form("gfx942", VSmfmacI3232x32x32I8, [32, 32, 1], [I8, I8, I32]), 1, 1),
        (form("gfx950", VSmfmacF3232x32x32Bf16, [32, 32, 1], [BF16, BF16, F32]), 2, 1),
        (form("gfx950", VSmfmacI3216x16x128I8, [16, 128, 1], [I8, I8, I32]), 2, 0),
    ] {
        let Form { side, depth, .. } = form;
        let kept = Form { depth: depth / 2, ..form };
        let position = |i, n: u32| positions(i, n / 2)[n as usize % 2];
        let values = kept.factor(0, |_, i, n| a(0, i, n / 2 * 4 + position(i, n)));
        let each = depth * side / 128;
        let indices = all(1, side, depth / 2)
            .map(|(_, i, n)| (i + side * (n / each), set * each + n % each, position(i, n) as i32));
        let indices = registers(Element { bits: 2, encode: |value| value as u64 }, indices);
        let (half, run) = (depth / halves, 2 * each / halves);
        let place = |(_, j, k)| (j + side * (k % half / run), k / half * run + k % run, b(0, j, k));
        let b_registers = registers(form.elements[1], all(1, side, depth).map(place));
        let results = form.run([(A, values), (B, b_registers), (INDICES, indices)], [0, set as u8, 0]);
        assert_eq!(results, form.product(dense, b), "{:?}", form.op);
    }
}

/// The first sum, with every register of A and of B holding these bits.
fn first_sum(target: &str, op: Op, a: u32, b: u32) -> f32 {
    let mut kernel = Kernel::on(target);
    kernel.set(Vgpr(A), a).set(Vgpr(A + 1), a).set(Vgpr(B), b).set(Vgpr(B + 1), b).settle();
    f32::from_bits(kernel.op(op, &[Vgpr(C)], &[Vgpr(A), Vgpr(B), Int(0)]).value(Vgpr(C)))
}

#[test]
fn cdna2_takes_f16_denormals_for_zero_and_xf32_drops_thirteen_bits() {
    let tiny = |target| first_sum(target, VMfmaF3216x16x16F16, 0x0001_0001, 0x3c00_3c00);
    assert_eq!([tiny("gfx90a"), tiny("gfx942")], [0.0, 16.0 * 2f32.powi(-24)]);
    assert_eq!(first_sum("gfx942", VMfmaF3216x16x8Xf32, 0x3f80_3fff, 1f32.to_bits()), 8.0 + 8.0 / 1024.0);
}

#[test]
fn an_undefined_row_spoils_only_its_own_sums() {
    let mut kernel = Kernel::on("gfx90a");
    // Lane 5 has the first k of row 5.
    kernel.set(Vgpr(B), 0).set(ExecLo, !(1 << 5)).set(Vgpr(A), 0).set(ExecLo, !0).settle();
    kernel.op(VMfmaF3216x16x4F32, &[Agpr(0)], &[Vgpr(A), Vgpr(B), Int(0)]).settle();
    let stored =
        |number| kernel.clone().op(GlobalStoreB32, &[], &[OFFSET, Agpr(number), BUFFER]).with_buffer(64).cause();
    assert_eq!(stored(0), None);
    assert!(matches!(stored(1), Some(Cause::Undefined { register, .. }) if register.to_string() == "a1"));
}
