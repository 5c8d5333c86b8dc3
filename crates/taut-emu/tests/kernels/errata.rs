//! Each erratum is tripped on a target that has it, cured, and absent on a target that does not.

use taut_isa::{Extension, Part, Sdwa};

use crate::harness::*;

fn erratum(target: &str, code: &[Inst]) -> Option<Erratum> {
    let mut kernel = Kernel { settings: Settings::strict(), ..Kernel::on(target) };
    code.iter().for_each(|&inst| _ = kernel.push(inst));
    kernel.cause().map(|cause| match cause {
        Cause::Erratum(erratum) => erratum,
        other => panic!("{other}"),
    })
}

fn wait_alu(imm: i32) -> Inst {
    Inst { imm, ..Inst::new(SWaitcntDepctr) }
}

fn mov(to: u8, from: Operand) -> Inst {
    inst(VMovB32, &[Vgpr(to)], &[from])
}

#[test]
fn gfx1100_needs_16_initial_sgprs() {
    let cause = |target| Kernel { settings: Settings::strict(), user_sgprs: 2, ..Kernel::on(target) }.cause();
    assert_eq!(cause("gfx1100"), Some(Cause::Erratum(Erratum::InitialSgprs(5))));
    assert_eq!(cause("gfx1101"), None);
}

#[test]
fn a_transcendental_result_needs_six_instructions_or_a_wait() {
    let around = |between: &[Inst]| [&[inst(VRcpF32, &[Vgpr(4)], &[THREAD])], between, &[mov(5, Vgpr(4))]].concat();
    let fillers = [mov(6, THREAD); 6];
    assert_eq!(erratum("gfx1100", &around(&fillers[1..])), Some(Erratum::TranscendentalUse(register(Vgpr(4)))));
    assert_eq!(erratum("gfx1100", &around(&fillers)), None);
    assert_eq!(erratum("gfx1100", &around(&[wait_alu(0x0f9f)])), None);
    assert_eq!(erratum("gfx1151", &around(&[])), None);
}

#[test]
fn a_64_bit_multiply_add_may_overlap_only_its_addend() {
    let mad = |factor| [inst(VMadU64U32, &[Vgpr(4), Null], &[THREAD, Vgpr(factor), Vgpr(4)])];
    assert_eq!(erratum("gfx1100", &mad(5)), Some(Erratum::Mad64Overlap));
    assert_eq!(erratum("gfx1100", &mad(6)), None);
    assert_eq!(erratum("gfx1201", &mad(5)), None);
}

#[test]
fn a_matrix_result_may_be_the_next_addend_but_not_the_next_factor() {
    let wmma = |d, a| inst(VWmmaF3216x16x16F16, &[Vgpr(d)], &[Vgpr(a), Vgpr(16), Vgpr(d)]);
    let stale = Some(Erratum::MatrixOperandUse(register(Vgpr(24))));
    assert_eq!(erratum("gfx1201", &[wmma(24, 8), wmma(32, 24)]), stale);
    assert_eq!(erratum("gfx1201", &[wmma(24, 8), Inst::new(VNop), wmma(32, 24)]), None);
    assert_eq!(erratum("gfx1201", &[wmma(24, 8), wmma(24, 8)]), None);
}

#[test]
fn a_permute_after_cmpx_needs_a_real_instruction_between() {
    let compare = inst(VCmpxEqU32, &[ExecLo], &[THREAD, THREAD]);
    let permute = inst(VPermlane16B32, &[Vgpr(4)], &[THREAD, Int(0), Int(0)]);
    assert_eq!(erratum("gfx1201", &[compare, Inst::new(VNop), permute]), Some(Erratum::PermuteAfterCompare));
    assert_eq!(erratum("gfx1201", &[compare, mov(5, THREAD), permute]), None);
}

#[test]
fn gfx12_must_wait_for_a_rewritten_sgpr_pair() {
    let by_scalar = |register| inst(SMovB32, &[register], &[Int(1)]);
    let by_vector = |register| inst(VCmpEqU32, &[register], &[Int(1), THREAD]);
    for (sibling, written, write, counter, cure) in [
        (Sgpr(8), Sgpr(9), by_scalar(Sgpr(9)), "sa_sdst", 0xff9e),
        (Sgpr(9), Sgpr(8), by_vector(Sgpr(8)), "va_sdst", 0xf19f),
        (VccLo, VccLo, by_vector(VccLo), "va_vcc", 0xff9d),
    ] {
        let (first_read, read) = (mov(4, sibling), mov(4, written));
        let missed = Some(Erratum::SgprRewrite { register: register(written), counter });
        assert_eq!(erratum("gfx1201", &[first_read, write, wait_alu(0x0f9f), read]), missed);
        assert_eq!(erratum("gfx1201", &[first_read, write, wait_alu(cure), read]), None);
        assert_eq!(erratum("gfx1201", &[mov(4, Sgpr(10)), write, read]), None);
        assert_eq!(erratum("gfx1100", &[first_read, write, read]), None);
    }
}

#[test]
fn gfx942_widens_an_8_bit_float_only_by_sdwa() {
    for op in [VCvtF32Fp8, VCvtF32Bf8] {
        let plain = inst(op, &[Vgpr(5)], &[Vgpr(4)]);
        assert_eq!(erratum("gfx942", &[mov(4, THREAD), plain]), Some(Erratum::Fp8Conversion));
        assert_eq!(erratum("gfx950", &[mov(4, THREAD), plain]), None);
        let octave = if op == VCvtF32Fp8 { 8 } else { 4 };
        for (nth, byte) in (0..).zip([Part::Byte0, Part::Byte1, Part::Byte2, Part::Byte3]) {
            let (mut kernel, mut picking) = (Kernel { settings: Settings::strict(), ..Kernel::on("gfx942") }, plain);
            picking.mods.extension = Extension::Sdwa(Sdwa { src: [byte, Part::Dword], ..Sdwa::default() });
            kernel.set(Vgpr(4), u32::from_le_bytes([0, 1, 2, 3].map(|power| 0x40 + power * octave))).push(picking);
            assert_eq!(f32::from_bits(kernel.value(Vgpr(5))), 2f32.powi(nth), "{op:?} of {byte:?}");
        }
    }
}

#[test]
fn gfx11_pairs_only_sources_of_different_parity() {
    let cause = |target, [first, second]: [u8; 2]| {
        let mut kernel = Kernel { settings: Settings::strict(), ..Kernel::on(target) };
        (4..12).for_each(|number| _ = kernel.push(mov(number, THREAD)));
        let [x, y] =
            [(12, 4, 8), (13, first, second)].map(|(to, a, b)| inst(VAddF32, &[Vgpr(to)], &[Vgpr(a), Vgpr(b)]));
        taut_isa::encode_dual(&x, &y, kernel.target, &mut kernel.code).unwrap();
        kernel.cause()
    };
    for target in ["gfx1100", "gfx1150"] {
        assert_eq!(cause(target, [6, 9]), Some(Cause::Erratum(Erratum::DualSourceParity(4, 6))));
        assert_eq!(cause(target, [5, 10]), Some(Cause::Erratum(Erratum::DualSourceParity(8, 10))));
        assert_eq!(cause(target, [7, 11]), None);
    }
    assert_eq!(cause("gfx1201", [6, 10]), None);
}

#[test]
fn errata_are_ignored_counted_or_fatal() {
    let mut kernel = Kernel { groups: [3, 1, 1], user_sgprs: 2, ..Kernel::on("gfx1100") };
    kernel.op(VRcpF32, &[Vgpr(4)], &[THREAD]).push(mov(5, Vgpr(4))).push(mov(6, Vgpr(4)));
    assert!(kernel.launch().unwrap().1.errata.is_empty());
    kernel.settings.errata = ErrataMode::Counted;
    assert_eq!(kernel.launch().unwrap().1.errata, [("initial-sgprs", 1), ("transcendental-use", 6)].into());
    (kernel.settings.errata, kernel.user_sgprs) = (ErrataMode::Fatal, 13);
    assert_eq!(kernel.blame(), "transcendental-use, 0 v_mov_b32_e32, 0 v_rcp_f32_e32");
}

#[test]
fn a_rewritten_sgpr_is_blamed_on_its_writer() {
    let mut kernel = Kernel { settings: Settings::strict(), ..Kernel::on("gfx1201") };
    kernel.push(mov(4, Sgpr(8))).set(Sgpr(8), 1).op(SNotB32, &[Sgpr(12)], &[Sgpr(8)]);
    assert_eq!(kernel.blame(), "sgpr-rewrite, 0 s_not_b32, 0 s_mov_b32");
}
