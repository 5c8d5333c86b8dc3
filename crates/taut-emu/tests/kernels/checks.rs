//! Each check is tripped by a small kernel, and passed by the same kernel once repaired.

use crate::harness::*;

fn with_buffer(target: &str) -> Kernel {
    Kernel { buffer: vec![0; 64], ..Kernel::on(target) }
}

/// The register that is used too early, if any.
fn unwaited(kernel: &Kernel) -> Option<String> {
    kernel.cause().map(|cause| match cause {
        Cause::MissingWait { register, .. } => register.to_string(),
        other => panic!("{other}"),
    })
}

fn after_reading(kernel: &Kernel, register: Operand) -> Option<String> {
    unwaited(kernel.clone().op(VMovB32, &[Vgpr(20)], &[register]))
}

#[test]
fn a_partial_wait_covers_the_older_loads() {
    // Each waits for one load and two LDS operations.
    for (target, op, imm) in
        [("gfx1030", SWaitcnt, 0x0201), ("gfx1100", SWaitcnt, 0x0420), ("gfx1201", SWaitLoadcntDscnt, 0x0102)]
    {
        let mut kernel = with_buffer(target);
        (4..6).for_each(|number| _ = kernel.op(GlobalLoadB32, &[Vgpr(number)], &[OFFSET, OFF, BUFFER]));
        (6..8).for_each(|number| _ = kernel.op(DsLoadB32, &[Vgpr(number)], &[OFFSET]));
        kernel.op(GlobalStoreB32, &[], &[OFFSET, THREAD, BUFFER]).op(DsStoreB32, &[], &[OFFSET, THREAD]).imm(op, imm);
        let early = [4, 5, 6, 7].map(|number| after_reading(&kernel, Vgpr(number)).is_some());
        assert_eq!(early, [false, true, false, true], "{target}");
    }
}

#[test]
fn only_a_wait_for_zero_covers_a_scalar_load() {
    for (target, op, one) in [("gfx1100", SWaitcnt, 1 << 4), ("gfx1201", SWaitKmcnt, 1)] {
        let mut kernel = with_buffer(target);
        kernel.op(SLoadB64, &[Sgpr(8)], &[BUFFER, Null]).op(SLoadB32, &[Sgpr(10)], &[BUFFER, Null]);
        assert_eq!(after_reading(kernel.imm(op, one), Sgpr(9)).as_deref(), Some("s9"));
        assert_eq!(after_reading(kernel.imm(op, 0), Sgpr(9)), None);
    }
}

#[test]
fn a_pending_register_may_not_be_overwritten() {
    let mut kernel = with_buffer("gfx1100");
    kernel.op(GlobalLoadB64, &[Vgpr(4)], &[OFFSET, OFF, BUFFER]);
    assert_eq!(unwaited(kernel.clone().set(Vgpr(5), 0)).as_deref(), Some("v5"));
    assert_eq!(unwaited(kernel.clone().op(DsLoadB32, &[Vgpr(4)], &[OFFSET])).as_deref(), Some("v4"));
    assert_eq!(unwaited(kernel.set(OFFSET, 0)), None);
}

#[test]
fn a_load_may_follow_a_load_into_one_register_only_before_gfx12() {
    for (target, expected) in [("gfx1100", None), ("gfx1201", Some("v4"))] {
        let mut kernel = with_buffer(target);
        for op in [GlobalLoadD16B16, GlobalLoadD16HiB16] {
            kernel.op(op, &[Vgpr(4)], &[OFFSET, OFF, BUFFER]);
        }
        assert_eq!(unwaited(&kernel).as_deref(), expected);
    }
}

#[test]
fn a_flat_load_needs_both_counters() {
    let mut kernel = with_buffer("gfx1201");
    kernel.op(VMovB32, &[Vgpr(4)], &[Sgpr(4)]).op(VMovB32, &[Vgpr(5)], &[Sgpr(5)]);
    kernel.op(FlatLoadB32, &[Vgpr(6)], &[Vgpr(4)]);
    assert_eq!(after_reading(kernel.imm(SWaitLoadcnt, 0), Vgpr(6)).as_deref(), Some("v6"));
    assert_eq!(after_reading(kernel.imm(SWaitDscnt, 0), Vgpr(6)), None);
}

const MIRROR: Operand = Vgpr(4);

/// Two waves, each with the offsets of the other in [`MIRROR`].
fn two_waves(target: &str) -> Kernel {
    Kernel { threads: [64, 1, 1], ..Kernel::on(target) }.op(VXorB32, &[MIRROR], &[Literal(128), OFFSET]).clone()
}

fn store() -> Inst {
    inst(DsStoreB32, &[], &[OFFSET, THREAD])
}

fn load() -> Inst {
    inst(DsLoadB32, &[Vgpr(5)], &[MIRROR])
}

#[test]
fn an_exchange_through_lds_needs_a_wait_and_then_a_barrier() {
    for target in ["gfx1030", "gfx1201"] {
        assert_eq!(two_waves(target).push(store()).wait_all().barrier().push(load()).value(Vgpr(5)), 32);
        for (first, second) in [(store(), load()), (load(), store())] {
            let start = two_waves(target).push(first).clone();
            assert_eq!(start.clone().wait_all().barrier().push(second).cause(), None);
            assert!(matches!(start.clone().wait_all().push(second).cause(), Some(Cause::LdsRace { .. })));
            let cause = start.clone().barrier().wait_all().push(second).cause();
            assert!(matches!(cause, Some(Cause::LdsRaceAcrossBarrier { .. })));
        }
    }
}

#[test]
fn an_access_stays_in_flight_over_any_number_of_barriers() {
    let cause = two_waves("gfx1100").push(store()).barrier().barrier().push(load()).cause();
    assert!(matches!(cause, Some(Cause::LdsRaceAcrossBarrier { .. })));
}

#[test]
fn a_split_barrier_orders_only_what_comes_before_its_signal() {
    let mut kernel = two_waves("gfx1201");
    kernel.op(SBarrierSignal, &[], &[Int(-1)]).push(store()).wait_all().imm(SBarrierWait, -1).push(load());
    assert!(matches!(kernel.cause(), Some(Cause::LdsRaceAcrossBarrier { .. })));
}

#[test]
fn races_are_judged_byte_by_byte() {
    let stores =
        |op| two_waves("gfx1100").op(op, &[], &[OFFSET, THREAD]).op_at(DsStoreB8, &[], &[MIRROR, THREAD], 1).cause();
    assert_eq!(stores(DsStoreB8), None);
    assert_eq!(stores(DsStoreB16), Some(Cause::LdsRace { address: 129 }));
}

#[test]
fn waves_may_share_loads_or_atomics_but_not_mix_them() {
    let (own_load, add) = (inst(DsLoadB32, &[Vgpr(6)], &[OFFSET]), |address| inst(DsAddU32, &[], &[address, THREAD]));
    assert_eq!(two_waves("gfx1100").push(own_load).push(load()).cause(), None);
    assert_eq!(two_waves("gfx1100").push(add(OFFSET)).push(add(MIRROR)).cause(), None);
    assert!(matches!(two_waves("gfx1100").push(add(OFFSET)).push(load()).cause(), Some(Cause::LdsRace { .. })));
}

#[test]
fn a_fault_names_both_instructions() {
    assert_eq!(two_waves("gfx1201").push(load()).set(Vgpr(5), 0).blame(), "wait, 0 v_mov_b32_e32, 0 ds_load_b32");
    assert_eq!(two_waves("gfx1201").push(store()).push(load()).blame(), "lds-race, 1 ds_store_b32, 0 ds_load_b32");
    let mut carried = two_waves("gfx1201");
    carried.push(load()).barrier().wait_all().push(store());
    assert_eq!(carried.blame(), "lds-race, 1 ds_load_b32, 0 ds_store_b32");
}

#[test]
fn a_misaligned_access_races_with_all_its_bytes() {
    let race = |offset| {
        let mut kernel = two_waves("gfx1201");
        kernel.set(Vgpr(6), 62).op(DsLoadB32, &[Vgpr(5)], &[Vgpr(6)]).op(VCmpxEqU32, &[ExecLo], &[Int(40), THREAD]);
        kernel.op_at(DsStoreB8, &[], &[Vgpr(6), THREAD], offset).cause()
    };
    assert_eq!([race(3), race(4)], [Some(Cause::LdsRace { address: 65 }), None]);
}

#[test]
fn a_misaligned_lds_access_is_an_erratum() {
    let mut kernel = Kernel::on("gfx1100");
    assert_eq!(kernel.op(DsLoadB64, &[Vgpr(4)], &[OFFSET]).cause(), None);
    kernel.settings = Settings::strict();
    assert_eq!(kernel.cause(), Some(Cause::Erratum(Erratum::LdsMisaligned { address: 4, bytes: 8 })));
}

#[test]
fn a_wave_that_ends_before_a_barrier_is_an_erratum_and_a_race_if_it_needed_it() {
    let mut kernel = two_waves("gfx1100");
    kernel.op(VCmpGtU32, &[VccLo], &[Int(32), THREAD]).imm(SCbranchVccz, 1).barrier();
    assert_eq!(kernel.cause(), None);
    assert_eq!(Kernel { settings: Settings::strict(), ..kernel }.blame(), "barrier-missed, 0 s_barrier, 1 s_endpgm");
    let mut racing = two_waves("gfx1100");
    racing.push(store()).wait_all().op(VCmpGtU32, &[VccLo], &[Int(32), THREAD]).imm(SCbranchVccz, 1).barrier();
    assert!(matches!(racing.push(load()).cause(), Some(Cause::LdsRace { .. })));
}

#[test]
fn a_wave_must_signal_the_barrier_that_it_waits_for() {
    assert_eq!(Kernel::on("gfx1201").imm(SBarrierWait, -1).cause(), Some(Cause::BarrierNotSignalled));
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    let settings = Settings { step_limit: Some(1000), ..Settings::default() };
    assert_eq!(Kernel { settings, ..Kernel::on("gfx1100") }.imm(SBranch, -1).cause(), Some(Cause::StepLimit(1000)));
}

#[test]
fn a_run_of_multiply_adds_is_checked_like_any_other_code() {
    let run = |between: &[Inst]| {
        let mut kernel = Kernel { buffer: vec![3f32.to_bits(); 32], ..Kernel::on("gfx1100") };
        kernel.set(Vgpr(5), 2f32.to_bits()).op(GlobalLoadB32, &[Vgpr(4)], &[OFFSET, OFF, BUFFER]);
        between.iter().for_each(|&inst| _ = kernel.push(inst));
        kernel.op(VFmacF32, &[Vgpr(5)], &[Vgpr(5), Vgpr(5)]).op(VFmacF32, &[Vgpr(5)], &[Vgpr(4), Vgpr(5)]).clone()
    };
    assert_eq!(unwaited(&run(&[])).as_deref(), Some("v4"));
    assert_eq!(f32::from_bits(run(&[Inst::new(SWaitcnt)]).value(Vgpr(5))), 24.0);
    let after_reciprocal = run(&[Inst::new(SWaitcnt), inst(VRcpF32, &[Vgpr(4)], &[Vgpr(5)])]);
    assert!(Kernel { settings: Settings::strict(), ..after_reciprocal }.blame().starts_with("transcendental-use"));
}
