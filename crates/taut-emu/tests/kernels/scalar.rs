//! The scalar ALU and control flow.

use crate::harness::*;

/// The result and SCC, which starts set.
fn outcome(op: Op, a: u32, b: u32) -> (u32, bool) {
    let mut kernel = Kernel::on("gfx1201");
    kernel.set(Sgpr(8), a).set(Sgpr(9), b).op(SCmpEqU32, &[], &[Int(0), Int(0)]);
    kernel.op(op, &[Sgpr(10)], &[Sgpr(8), Sgpr(9)]).op(SCselectB32, &[Sgpr(11)], &[Int(1), Int(0)]);
    (kernel.value(Sgpr(10)), kernel.value(Sgpr(11)) != 0)
}

#[test]
fn results_and_scc() {
    const MAX: u32 = u32::MAX;
    for (op, a, b, expected) in [
        (SAddU32, MAX, 2, (1, true)),
        (SAddI32, MAX, 2, (1, false)),
        (SAddI32, MAX / 2, 1, (1 << 31, true)),
        (SAddcU32, MAX, 0, (0, true)),
        (SSubU32, 1, 2, (MAX, true)),
        (SSubbU32, 3, 2, (0, false)),
        (SSubbU32, MAX, MAX, (MAX, true)),
        (SLshl2AddU32, 1 << 30, 5, (5, true)),
        (SMulHiI32, MAX, 2, (MAX, true)),
        (SMulHiU32, MAX, 2, (1, true)),
        (SMinI32, 1, MAX, (MAX, false)),
        (SMinU32, 1, MAX, (1, true)),
        (SLshlB32, 1 << 31, 33, (0, false)),
        (SAshrI32, 1 << 31, 30, (MAX - 1, true)),
        (SNandB32, MAX, MAX, (0, false)),
        (SBfeU32, 0xabcd, 8 << 16 | 4, (0xbc, true)),
        (SBfeI32, 0xabcd, 8 << 16 | 4, (0xffff_ffbc, true)),
        (SBfeI32, 0xabcd, 4, (0, false)),
        (SPackLhB32B16, 0x1111_2222, 0x3333_4444, (0x3333_2222, true)),
        (SMulF32, 1.5f32.to_bits(), 4f32.to_bits(), (6f32.to_bits(), true)),
    ] {
        assert_eq!(outcome(op, a, b), expected, "{op:?} {a:#x} {b:#x}");
    }
}

#[test]
fn a_compare_extends_its_short_constant_by_its_type() {
    for (op, value) in [(SCmpkEqU32, 0xffff), (SCmpkEqI32, u32::MAX)] {
        let mut kernel = Kernel::on("gfx1100");
        kernel.set(Sgpr(8), value).op_at(op, &[], &[Sgpr(8)], -1).op(SCselectB32, &[Sgpr(9)], &[Int(1), Int(0)]);
        assert_eq!(kernel.value(Sgpr(9)), 1);
    }
}

#[test]
fn saveexec_keeps_the_old_mask() {
    let mut kernel = Kernel::on("gfx1030");
    kernel.set(ExecLo, 0b0110).op(SAndNot1SaveexecB32, &[Sgpr(8)], &[Int(0b1100)]).op(SMovB32, &[Sgpr(9)], &[ExecLo]);
    assert_eq!([kernel.value(Sgpr(8)), kernel.value(Sgpr(9))], [0b0110, 0b1000]);
}

#[test]
fn a_loop_runs_until_its_branch_falls_through() {
    let mut kernel = Kernel::on("gfx1100");
    kernel.set(Sgpr(8), 10).set(Sgpr(9), 0).op(SAddU32, &[Sgpr(9)], &[Sgpr(9), Sgpr(8)]);
    kernel.op(SSubU32, &[Sgpr(8)], &[Sgpr(8), Int(1)]).imm(SCbranchScc0, -3);
    assert_eq!(kernel.value(Sgpr(9)), 55);
}

#[test]
fn code_can_read_constants_beside_it() {
    let mut kernel = Kernel::on("gfx1201");
    kernel.op(SGetpcB64, &[Sgpr(8)], &[]).imm(SBranch, 1).code.push(0xfeed_f00d);
    assert_eq!(kernel.op_at(SLoadB32, &[Sgpr(10)], &[Sgpr(8), Null], 4).value(Sgpr(10)), 0xfeed_f00d);
}
