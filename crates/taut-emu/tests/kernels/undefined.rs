//! Undefined values may go anywhere but to an address, a branch, EXEC or device memory.

use taut_emu::{Sink, Unset};

use crate::harness::*;

/// Nothing writes this register.
const UNSET: Operand = Vgpr(100);
const VALUE: Operand = Vgpr(8);

fn on(target: &str) -> Kernel {
    Kernel { buffer: vec![0; 64], ..Kernel::on(target) }
}

fn leak(kernel: &Kernel) -> Option<(Sink, Unset)> {
    kernel.cause().map(|cause| match cause {
        Cause::Undefined { sink, unset, .. } => (sink, unset),
        other => panic!("{other}"),
    })
}

/// Where the undefined part of what `store` takes from a register comes from, if it has one.
fn stored_by(store: Op, kernel: &Kernel, register: Operand) -> Option<Unset> {
    leak(kernel.clone().wait_all().op(store, &[], &[OFFSET, register, BUFFER])).map(|(sink, unset)| {
        assert_eq!(sink, Sink::Store);
        unset
    })
}

fn stored(kernel: &Kernel) -> Option<Unset> {
    stored_by(GlobalStoreB32, kernel, VALUE)
}

fn from_register() -> Option<Unset> {
    Some(Unset::Register(register(UNSET)))
}

#[test]
fn a_store_is_blamed_on_the_first_reader_however_long_the_chain() {
    let mut kernel = on("gfx1201");
    kernel.op(VCvtF32U32, &[Vgpr(9)], &[THREAD]).op(VMulF32, &[VALUE], &[Int(0), UNSET]);
    (0..200).for_each(|_| _ = kernel.op(VFmacF32, &[VALUE], &[Vgpr(9), Vgpr(9)]));
    assert_eq!(kernel.cause(), None);
    assert_eq!(stored(&kernel), from_register());
    kernel.op(GlobalStoreB32, &[], &[OFFSET, VALUE, BUFFER]);
    assert_eq!(kernel.blame(), "undefined-value, 0 global_store_b32, 0 v_mul_f32_e32");
}

#[test]
fn masks_shifts_and_selects_can_discard_the_undefined_part() {
    const MIXED: Operand = Vgpr(9);
    for (op, discarding, keeping) in [
        (VAndB32, &[Literal(0xffff), MIXED][..], &[Literal(0x1ffff), MIXED][..]),
        (VLshlrevB32, &[Int(16), MIXED], &[Int(15), MIXED]),
        (VBfeU32, &[MIXED, Int(8), Int(8)], &[MIXED, Int(8), Int(9)]),
        (VPermB32, &[MIXED, MIXED, Literal(0x0504_0100)], &[MIXED, MIXED, Literal(0x0604_0100)]),
        (VPackB32F16, &[MIXED, MIXED], &[MIXED, UNSET]),
        (VCndmaskB32, &[THREAD, UNSET, Sgpr(8)], &[UNSET, THREAD, Sgpr(8)]),
        (VMulLoU32, &[Int(0), UNSET], &[Int(2), UNSET]),
    ] {
        let mut kernel = on("gfx1100");
        kernel.set(Sgpr(8), 0).op(VLshlOrB32, &[MIXED], &[UNSET, Int(16), THREAD]);
        assert_eq!(stored(kernel.clone().op(op, &[VALUE], discarding)), None, "{op:?}");
        assert_eq!(stored(kernel.op(op, &[VALUE], keeping)), from_register(), "{op:?}");
    }
}

#[test]
fn a_half_load_defines_its_half() {
    for load in [inst(GlobalLoadD16B16, &[UNSET], &[OFFSET, OFF, BUFFER]), inst(VAddF16, &[UNSET], &[THREAD, THREAD])] {
        let mut kernel = on("gfx1030");
        assert_eq!(stored_by(GlobalStoreB16, kernel.push(load), UNSET), None);
        assert_eq!(stored_by(GlobalStoreD16HiB16, &kernel, UNSET), from_register());
        kernel.op(GlobalLoadD16HiB16, &[UNSET], &[OFFSET, OFF, BUFFER]);
        assert_eq!(stored_by(GlobalStoreB32, &kernel, UNSET), None);
    }
}

#[test]
fn only_enabled_lanes_count() {
    for mut kernel in [on("gfx1100"), Kernel { buffer: vec![0; 64], ..Kernel::wave64("gfx1100") }] {
        kernel.op(VCmpxNeU32, &[ExecLo], &[Int(kernel.threads[0] as i8 - 1), THREAD]).set(VALUE, 1);
        assert_eq!(stored(&kernel), None);
        assert_eq!(stored(kernel.op(SMovB64, &[ExecLo], &[Int(-1)])), Some(Unset::Register(register(VALUE))));
    }
}

#[test]
fn a_store_that_the_range_check_drops_is_harmless() {
    for (size, expected) in [(0, None), (4, from_register())] {
        let mut kernel = on("gfx1100");
        kernel.set(Sgpr(6), size).set(Sgpr(7), 0x3100_4000).op(BufferStoreB32, &[], &[OFFSET, UNSET, BUFFER, Null]);
        assert_eq!(leak(&kernel).map(|(_, unset)| unset), expected);
    }
}

#[test]
fn addresses_branches_and_exec_must_be_defined() {
    for (source, is_defined) in [(UNSET, false), (THREAD, true)] {
        let (masked, first) =
            (inst(VAndB32, &[VALUE], &[Int(4), source]), inst(VReadfirstlaneB32, &[Sgpr(8)], &[source]));
        for (code, sink) in [
            (&[masked, inst(DsLoadB32, &[Vgpr(9)], &[VALUE])][..], Sink::Address),
            (&[masked, inst(GlobalLoadB32, &[Vgpr(9)], &[VALUE, OFF, BUFFER])], Sink::Address),
            (&[first, inst(SLoadB32, &[Sgpr(9)], &[BUFFER, Sgpr(8)])], Sink::Address),
            (&[first, inst(SCmpEqU32, &[], &[Sgpr(8), Literal(12345)]), Inst::new(SCbranchScc1)], Sink::Branch),
            (&[inst(VCmpEqU32, &[VccLo], &[Literal(12345), source]), Inst::new(SCbranchVccz)], Sink::Branch),
            (&[inst(VCmpxLtI32, &[ExecLo], &[Int(5), source])], Sink::Exec),
            (&[first, inst(SAndSaveexecB32, &[Sgpr(9)], &[Sgpr(8)])], Sink::Exec),
        ] {
            let mut kernel = on("gfx1100");
            code.iter().for_each(|&inst| _ = kernel.push(inst));
            assert_eq!(leak(&kernel), from_register().filter(|_| !is_defined).map(|unset| (sink, unset)), "{code:?}");
        }
    }
}

#[test]
fn lds_starts_undefined_and_keeps_the_origin_of_what_is_stored() {
    let through_lds =
        |store, source| stored(on("gfx1201").op(store, &[], &[OFFSET, source]).op(DsLoadB32, &[VALUE], &[OFFSET]));
    assert_eq!(through_lds(DsStoreB32, THREAD), None);
    assert_eq!(through_lds(DsStoreB16, THREAD), Some(Unset::Lds { address: 2 }));
    assert_eq!(through_lds(DsStoreB32, UNSET), from_register());
    assert_eq!(through_lds(DsAddU32, THREAD), Some(Unset::Lds { address: 0 }));
}

#[test]
fn each_address_of_a_pair_has_its_own_shadow() {
    let mut kernel = on("gfx1100");
    kernel.op_at(DsStore2addrB32, &[], &[OFFSET, THREAD, UNSET], 64 << 8);
    kernel.op_at(DsLoad2addrB32, &[VALUE], &[OFFSET], 64);
    assert_eq!([stored(&kernel), stored_by(GlobalStoreB32, &kernel, Vgpr(9))], [from_register(), None]);
}

#[test]
fn scratch_starts_undefined() {
    let loaded_at = |offset| {
        let mut kernel = Kernel { descriptor_flips: vec![(4, 16)], ..on("gfx1100") };
        stored(kernel.op(ScratchStoreB32, &[], &[OFF, THREAD]).op_at(ScratchLoadB32, &[VALUE], &[], offset))
    };
    assert_eq!([loaded_at(0), loaded_at(4)], [None, Some(Unset::Scratch { address: 4 })]);
}

#[test]
fn an_undefined_column_of_a_factor_spoils_only_its_own_sums() {
    let mut kernel = on("gfx1201");
    (16..23).for_each(|number| _ = kernel.set(Vgpr(number), 0));
    kernel.op(VCmpxNeU32, &[ExecLo], &[Int(3), THREAD]).set(Vgpr(23), 0).set(ExecLo, u32::MAX);
    kernel.op(VWmmaF3216x16x16F16, &[VALUE], &[Vgpr(16), Vgpr(20), Int(0)]);
    let column = 1 << 3 | 1 << 19;
    assert_eq!(stored(kernel.set(ExecLo, !column)), None);
    assert_eq!(stored(kernel.set(ExecLo, 1 << 19)), Some(Unset::Register(register(Vgpr(23)))));
}

#[test]
fn an_undeclared_argument_may_be_loaded_but_not_used() {
    let mut kernel = on("gfx1100");
    kernel.op(SLoadB128, &[Sgpr(8)], &[Sgpr(0), Null]).wait_all();
    assert_eq!(stored(kernel.op(VMovB32, &[VALUE], &[Sgpr(9)])), None);
    assert_eq!(stored(kernel.op(VMovB32, &[VALUE], &[Sgpr(10)])), Some(Unset::Argument { offset: 8 }));
    kernel.set(Vgpr(9), 12).op(GlobalLoadB32, &[VALUE], &[Vgpr(9), OFF, Sgpr(0)]);
    assert_eq!(stored(&kernel), Some(Unset::Argument { offset: 12 }));
    kernel.wait_all().op(GlobalStoreB32, &[], &[OFFSET, VALUE, BUFFER]);
    assert_eq!(kernel.blame(), "undeclared-argument, 0 global_store_b32, 0 global_load_b32");
}
