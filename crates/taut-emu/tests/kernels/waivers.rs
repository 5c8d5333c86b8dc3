//! Each waiver lets its one kind of fault pass and notes the instruction. A second fault is still found.

use taut_emu::{OverRead, Waiver, Waivers};

use crate::harness::*;

fn waiving(target: &str, waiver: Waiver) -> Kernel {
    let settings = Settings { waivers: Waivers::of(&[waiver]), ..checked() };
    Kernel { settings, buffer: vec![0; 32], ..Kernel::on(target) }
}

/// How many instructions needed a waiver, in a kernel that fails by this rule without one.
#[track_caller]
fn waived_sites(kernel: &Kernel, rule: &str) -> usize {
    assert_eq!(broken_rule(&Kernel { settings: checked(), ..kernel.clone() }), rule);
    kernel.launch().unwrap().1.waived.len()
}

#[track_caller]
fn broken_rule(kernel: &Kernel) -> &'static str {
    kernel.cause().unwrap().rule()
}

fn stored(kernel: &mut Kernel, register: Operand) -> &mut Kernel {
    kernel.op(GlobalStoreB32, &[], &[OFFSET, register, BUFFER])
}

/// Whether each was range-checked, and its bytes before and after the buffer.
fn over_reads(kernel: &Kernel) -> Vec<(bool, [u64; 2])> {
    let each = kernel.launch().unwrap().1.over_reads.into_iter();
    each.map(|(_, OverRead { is_range_checked, bytes_outside, .. })| (is_range_checked, bytes_outside)).collect()
}

#[test]
fn an_over_read_gives_nan_and_is_noted_with_its_bound_and_its_reach() {
    let global = |imm| {
        waiving("gfx1100", Waiver::OverRead).op_at(GlobalLoadB32, &[Vgpr(4)], &[OFFSET, OFF, BUFFER], imm).clone()
    };
    assert_eq!([0, 6, -4].map(|imm| over_reads(&global(imm))), [vec![], vec![(false, [0, 6])], vec![(false, [4, 0])]]);
    assert_eq!(stored(global(6).wait_all(), Vgpr(4)).run().unwrap()[29..], [0, 0xffff_0000, u32::MAX]);

    let buffer = |range| {
        let mut kernel = waiving("gfx1100", Waiver::OverRead);
        kernel.op(SMovB64, &[Sgpr(8)], &[BUFFER]).set(Sgpr(10), range).set(Sgpr(11), 0x3100_4000);
        over_reads(kernel.op_at(BufferLoadB32, &[Vgpr(4)], &[OFFSET, OFF, Sgpr(8), Null], 16))
    };
    assert_eq!([128, 132, 1 << 31].map(buffer), [vec![], vec![(true, [0, 4])], vec![(false, [0, 16])]]);
    let mut scalar = waiving("gfx1100", Waiver::OverRead);
    assert_eq!(over_reads(scalar.op_at(SLoadB64, &[Sgpr(8)], &[BUFFER, Null], 124)), [(false, [0, 4])]);
}

#[test]
fn a_store_or_a_wild_load_is_no_over_read() {
    let kernel = waiving("gfx1100", Waiver::OverRead);
    assert_eq!(broken_rule(kernel.clone().op_at(GlobalStoreB32, &[], &[OFFSET, THREAD, BUFFER], 4)), "bounds");
    let mut null = kernel;
    assert_eq!(broken_rule(null.set(Sgpr(4), 0).set(Sgpr(5), 0).op(SLoadB32, &[Sgpr(8)], &[BUFFER, Null])), "bounds");
}

#[test]
fn half_a_register_may_be_used_early_only_if_the_other_half_makes_no_difference() {
    let mut kernel = waiving("gfx1201", Waiver::HalfWait);
    for op in [GlobalLoadD16B16, GlobalLoadD16HiB16] {
        kernel.op(op, &[Vgpr(4)], &[OFFSET, OFF, BUFFER]);
    }
    let shifted = |op, loads_left| {
        stored(kernel.clone().imm(SWaitLoadcnt, loads_left).op(op, &[Vgpr(5)], &[Int(16), Vgpr(4)]), Vgpr(5)).clone()
    };
    assert_eq!(waived_sites(&shifted(VLshlrevB32, 1), "wait"), 2);
    assert_eq!(stored(shifted(VLshlrevB32, 1).wait_all(), Vgpr(4)).cause(), None);
    assert_eq!(broken_rule(&shifted(VLshrrevB32, 1)), "wait");
    assert_eq!(broken_rule(&shifted(VLshlrevB32, 2)), "wait");
    assert_eq!(broken_rule(shifted(VLshlrevB32, 1).set(Vgpr(4), 0)), "wait");
    assert_eq!(broken_rule(shifted(VLshlrevB32, 1).op(GlobalLoadD16HiB16, &[Vgpr(4)], &[OFFSET, OFF, BUFFER])), "wait");
    assert_eq!(broken_rule(shifted(VLshlrevB32, 1).op_at(DsLoadB32, &[Vgpr(6)], &[OFFSET], 1024)), "lds-bounds");
}

#[test]
fn an_unset_sgpr_may_decide_exec_for_arithmetic_and_nothing_else() {
    let masked = |register| {
        let mut kernel = waiving("gfx1201", Waiver::UnsetRegister);
        kernel.op(VMovB32, &[Vgpr(4)], &[register]).op(VCmpxEqU32, &[ExecLo], &[Vgpr(4), THREAD]).clone()
    };
    let compared = |register| masked(register).set(Vgpr(5), 1).set(ExecLo, u32::MAX).clone();
    assert_eq!(broken_rule(stored(&mut masked(Sgpr(30)), THREAD).set(ExecLo, u32::MAX)), "undefined-value");
    assert_eq!(waived_sites(&compared(Sgpr(30)), "undefined-value"), 1);
    assert_eq!(broken_rule(&compared(Vgpr(30))), "undefined-value");
    for register in [Vgpr(4), Vgpr(9)] {
        assert_eq!(broken_rule(stored(&mut compared(Sgpr(30)), register)), "undefined-value");
    }
}

#[test]
fn a_store_may_race_only_with_loads_that_came_first() {
    let (load, store) = (inst(DsLoadB32, &[Vgpr(5)], &[Vgpr(4)]), inst(DsStoreB32, &[], &[Vgpr(4), THREAD]));
    let mut start = Kernel { threads: [64, 1, 1], ..waiving("gfx1100", Waiver::WaveOrder) };
    start.set(Vgpr(4), 0);
    let only = |kernel: &mut Kernel, thread, access| {
        kernel.op(VCmpxEqU32, &[ExecLo], &[Int(thread), THREAD]).push(access).set(ExecLo, u32::MAX).clone()
    };
    let reuse = only(start.clone().push(load).wait_all(), 32, store);
    assert_eq!(waived_sites(&reuse, "lds-race"), 1);
    assert_eq!(broken_rule(only(&mut start.clone(), 0, store).wait_all().push(load)), "lds-race");
    assert_eq!(broken_rule(reuse.clone().push(store)), "lds-race");
    assert_eq!(broken_rule(only(&mut start.clone(), 32, store).barrier().push(load)), "lds-race");
    assert_eq!(broken_rule(reuse.clone().wait_all().barrier().push(load).set(Vgpr(5), 0)), "wait");
}
