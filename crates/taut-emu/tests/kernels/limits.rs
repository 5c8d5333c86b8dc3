//! Whatever a code object asks for, a launch ends with a fault before it runs out of memory.

use crate::harness::*;

#[track_caller]
fn assert_stops(kernel: &Kernel, words: &str) {
    let fault = kernel.run().unwrap_err().to_string();
    assert!(fault.contains(words), "{fault}");
}

#[test]
fn gcn_has_no_wave32() {
    let mut kernel = Kernel { descriptor_flips: vec![(56, 1 << 10)], ..Kernel::on("gfx908") };
    kernel.op(VMfmaF3216x16x4F32, &[Agpr(0)], &[THREAD, THREAD, Agpr(0)]);
    assert_stops(&kernel, "waves of 32 lanes, which gfx908 does not have");
}

#[test]
fn scratch_is_limited_for_a_workgroup() {
    let kernel = Kernel { descriptor_flips: vec![(4, 256 << 10)], ..Kernel::on("gfx1100") };
    assert_eq!(kernel.cause(), None);
    assert_stops(&Kernel { threads: [256, 1, 1], ..kernel }, "67108864 bytes of scratch, and the limit is 33554432");
}

#[test]
fn only_so_much_code_is_decoded() {
    let mut kernel = Kernel::on("gfx1100");
    let nop = *kernel.imm(SNop, 0).code.last().unwrap();
    kernel.code.resize(500_001, nop);
    assert_stops(&kernel, "half a million different instructions");
}

#[test]
fn only_so_many_paths_are_judged() {
    let mut kernel = Kernel::on("gfx90a");
    kernel.settings.undefined_values = false;
    kernel.settings.step_limit = Some(1_000_000);
    kernel.maze(|_| inst(VMfmaF3216x16x4F32, &[Agpr(0)], &[THREAD, THREAD, Agpr(0)]));
    assert_stops(&kernel, "the wait states of this many paths");
}

#[test]
fn only_so_many_accesses_are_carried_over_a_barrier() {
    let mut kernel = Kernel { threads: [64, 1, 1], ..Kernel::on("gfx1201") };
    kernel.settings.step_limit = Some(1_000_000);
    kernel.op(SBarrierSignal, &[], &[Int(-1)]).op(DsStoreB32, &[], &[OFFSET, THREAD]).imm(SBranch, -3);
    assert_stops(&kernel, "between a barrier's signal and its wait");
}
