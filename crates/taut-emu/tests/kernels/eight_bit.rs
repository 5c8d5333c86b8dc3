//! Conversions of 8-bit floats: FNUZ on gfx942, and OCP on gfx950 and gfx12.

use crate::harness::*;

fn widened(target: &str, op: Op, byte: u32) -> f32 {
    f32::from_bits(Kernel::on(target).set(Vgpr(4), byte).op(op, &[Vgpr(5)], &[Vgpr(4)]).value(Vgpr(5)))
}

#[test]
fn each_format_has_its_own_range_and_its_own_nan() {
    for (target, op, one, (largest, greatest), least, nan) in [
        ("gfx942", VCvtF32Fp8, 0x40, (0x7f, 240.0), -10, 0x80),
        ("gfx942", VCvtF32Bf8, 0x40, (0x7f, 57344.0), -17, 0x80),
        ("gfx950", VCvtF32Fp8, 0x38, (0x7e, 448.0), -9, 0x7f),
        ("gfx1201", VCvtF32Bf8, 0x3c, (0x7b, 57344.0), -16, 0x7d),
    ] {
        let values = [one, one | 0x80, largest, 1].map(|byte| widened(target, op, byte));
        assert_eq!(values, [1.0, -1.0, greatest, 2f32.powi(least)], "{op:?} on {target}");
        assert!(widened(target, op, nan).is_nan());
    }
    assert_eq!(widened("gfx950", VCvtF32Bf8, 0xfc), f32::NEG_INFINITY);
}

#[test]
fn every_number_survives_the_way_there_and_back() {
    for target in ["gfx942", "gfx950"] {
        for (widen, narrow) in [(VCvtPkF32Fp8, VCvtPkFp8F32), (VCvtPkF32Bf8, VCvtPkBf8F32)] {
            let mut kernel = Kernel { threads: [128, 1, 1], ..Kernel::on(target) };
            let pair = |thread| thread | (thread + 128) << 8;
            kernel.load(Vgpr(4), pair).set(Vgpr(5), 0).op(widen, &[Vgpr(6)], &[Vgpr(4)]);
            let rows = kernel.op(narrow, &[Vgpr(5)], &[Vgpr(6), Vgpr(7)]).rows([5, 6].map(Vgpr));
            let numbers = (0..128).filter(|&thread| !f32::from_bits(rows[1][thread as usize]).is_nan());
            numbers.for_each(|thread| assert_eq!(rows[0][thread as usize], pair(thread), "{narrow:?} on {target}"));
        }
    }
}

#[test]
fn narrowing_rounds_to_even_and_does_not_saturate() {
    for (target, op, value, byte) in [
        ("gfx942", VCvtPkFp8F32, 1.0625, 0x40),
        ("gfx942", VCvtPkFp8F32, 1.1875, 0x42),
        ("gfx942", VCvtPkFp8F32, -1e-9, 0),
        ("gfx942", VCvtPkFp8F32, 247.0, 0x7f),
        ("gfx942", VCvtPkFp8F32, 248.0, 0x80),
        ("gfx950", VCvtPkFp8F32, -1e-9, 0x80),
        ("gfx950", VCvtPkFp8F32, 500.0, 0x7f),
        ("gfx950", VCvtPkBf8F32, -1e9f32, 0xfc),
    ] {
        let mut kernel = Kernel::on(target);
        let mut to_high_half = inst(op, &[Vgpr(5)], &[Vgpr(4), Int(0)]);
        to_high_half.mods.op_sel = 0b1000;
        kernel.set(Vgpr(4), value.to_bits()).set(Vgpr(5), 0xffff_1234).push(to_high_half);
        assert_eq!(kernel.value(Vgpr(5)), byte << 16 | 0x1234, "{value} on {target}");
    }
}

#[test]
fn stochastic_rounding_goes_up_as_often_as_the_remainder_says() {
    let mut kernel = Kernel::on("gfx942");
    let mut to_byte_2 = inst(VCvtSrFp8F32, &[Vgpr(6)], &[Vgpr(4), Vgpr(5)]);
    to_byte_2.mods.op_sel = 2 << 2;
    // A quarter of the way from 1 to the next.
    kernel.set(Vgpr(4), 1.03125f32.to_bits()).load(Vgpr(5), |lane| lane << 26).set(Vgpr(6), !0).push(to_byte_2);
    assert_eq!(kernel.lanes(Vgpr(6)), [vec![0xff40_ffff; 48], vec![0xff41_ffff; 16]].concat());
}
