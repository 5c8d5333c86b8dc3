//! A few instructions in, and the finished code beside them.

use expect_test::{Expect, expect};
use taut_isa::{Op, Target};

use super::compile;
use crate::Unfit;
use crate::ir::{Builder, Data, Instr, Place, Reg};

fn check(target: &str, write: impl Fn(&Builder), expected: Expect) {
    let target = Target::named(target).unwrap();
    let b = Builder::new(target, 64);
    write(&b);
    let code = compile(b, 0).unwrap().code;
    let (mut rest, mut text) = (&code[..], String::new());
    while !rest.is_empty() {
        let decoded = taut_isa::decode(rest, target).unwrap();
        text += &format!("{}\n", decoded.display(target));
        rest = &rest[decoded.words..];
    }
    expected.assert_eq(&text);
}

fn read_lds(b: &Builder) -> Reg {
    let word = b.vgprs(1);
    b.load(Data::whole(word), Place::lds(b.thread()));
    word
}

fn write_lds(b: &Builder, word: Reg) {
    b.store(Data::whole(word), Place::lds(b.thread()));
}

#[test]
fn a_wait_leaves_newer_loads_in_flight() {
    let write = |b: &Builder| [read_lds(b), read_lds(b)].into_iter().for_each(|word| b.value(word).increase(1));
    check(
        "gfx1030",
        write,
        expect![[r#"
        ds_read_b32 v1, v0
        ds_read_b32 v2, v0
        s_waitcnt lgkmcnt(1)
        v_add_nc_u32_e32 v1, 1, v1
        s_waitcnt lgkmcnt(0)
        v_add_nc_u32_e32 v2, 1, v2
        s_endpgm
    "#]],
    );
}

#[test]
fn a_barrier_waits_for_lds_writes() {
    let write = |b: &Builder| {
        write_lds(b, b.thread().reg());
        b.barrier();
    };
    check(
        "gfx1201",
        write,
        expect![[r#"
        ds_store_b32 v0, v0
        s_wait_dscnt 0x0
        s_barrier_signal -1
        s_barrier_wait 0xffff
        s_endpgm
    "#]],
    );
}

#[test]
fn a_scalar_load_in_flight_makes_lds_counts_meaningless() {
    let write = |b: &Builder| {
        let pointer = b.argument_buffer().dereference();
        let [first, _] = [read_lds(b), read_lds(b)];
        b.value(first).increase(1);
        b.value(first).increase(pointer.reg.word(0));
    };
    check(
        "gfx1100",
        write,
        expect![[r#"
        s_load_b64 s[2:3], s[0:1], null
        ds_load_b32 v1, v0
        ds_load_b32 v2, v0
        s_waitcnt lgkmcnt(0)
        v_add_nc_u32_e32 v1, 1, v1
        v_add_nc_u32_e32 v1, s2, v1
        s_endpgm
    "#]],
    );
}

#[test]
fn a_load_at_the_end_of_a_loop_is_waited_for_at_its_start() {
    let write = |b: &Builder| {
        let word = b.zeros(1);
        b.repeat(|_| {
            b.value(word).increase(1);
            b.load(Data::whole(word), Place::lds(b.thread()));
            // Its register must not be the one above, which is next needed in the next round.
            write_lds(b, b.zeros(1));
            b.value(1).is_not_zero()
        });
    };
    check(
        "gfx1100",
        write,
        expect![[r#"
        v_mov_b32_e32 v1, 0
        s_waitcnt lgkmcnt(1)
        v_add_nc_u32_e32 v1, 1, v1
        ds_load_b32 v1, v0
        v_mov_b32_e32 v2, 0
        ds_store_b32 v0, v2
        s_cmp_lg_u32 1, 0
        s_cbranch_scc1 65527
        s_endpgm
    "#]],
    );
}

#[test]
fn gfx1100_waits_for_a_reciprocal_and_gfx1151_does_not() {
    let write = |b: &Builder| write_lds(b, b.vector(Op::VCvtU32F32, [b.vector(Op::VRcpIflagF32, [b.thread()])]));
    check(
        "gfx1100",
        write,
        expect![[r#"
        v_rcp_iflag_f32_e32 v1, v0
        s_waitcnt_depctr depctr_va_vdst(0)
        v_cvt_u32_f32_e32 v2, v1
        ds_store_b32 v0, v2
        s_endpgm
    "#]],
    );
    check(
        "gfx1151",
        write,
        expect![[r#"
        v_rcp_iflag_f32_e32 v1, v0
        v_cvt_u32_f32_e32 v2, v1
        ds_store_b32 v0, v2
        s_endpgm
    "#]],
    );
}

#[test]
fn gfx12_waits_after_rewriting_a_scalar_that_the_vector_unit_reads() {
    let write = |b: &Builder| {
        let step = b.value(1).variable();
        b.thread().increase(step);
        step.increase(1);
        b.thread().increase(step);
    };
    check(
        "gfx1201",
        write,
        expect![[r#"
            s_mov_b32 s0, 1
            v_add_nc_u32_e32 v0, s0, v0
            s_add_co_u32 s0, s0, 1
            s_wait_alu depctr_sa_sdst(0)
            v_add_nc_u32_e32 v0, s0, v0
            s_endpgm
        "#]],
    );
}

#[test]
fn a_matrix_result_may_be_the_next_addend_but_not_the_next_factor() {
    let write = |b: &Builder| {
        let [factor, sum, other] = [(); 3].map(|()| b.vgprs(8));
        for (result, first) in [(sum, factor), (sum, factor), (other, sum)] {
            b.op(Op::VWmmaF3216x16x16F16, result, (first, factor, result));
        }
    };
    check(
        "gfx1151",
        write,
        expect![[r#"
        v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]
        v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]
        v_nop
        v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[0:7], v[16:23]
        s_endpgm
    "#]],
    );
}

#[test]
fn the_wait_for_a_pairs_second_half_goes_before_its_first() {
    let write = |b: &Builder| {
        let [sums, x, y] = [(); 3].map(|()| b.vgprs(2));
        b.load(Data::whole(y.word(1)), Place::lds(b.thread()));
        let half = |index| Instr::new(Op::VFmacF32, sums.word(index), (x.word(index), y.word(index)));
        b.emit(Instr { dual: true, ..half(0) });
        b.emit(half(1));
    };
    check(
        "gfx1100",
        write,
        expect![[r#"
        ds_load_b32 v3, v0
        s_waitcnt lgkmcnt(0)
        v_dual_fmac_f32 v4, v6, v2 :: v_dual_fmac_f32 v5, v7, v3
        s_endpgm
    "#]],
    );
}

#[test]
fn a_large_workgroup_has_fewer_registers() {
    let attempt = |threads| {
        let b = Builder::new(Target::named("gfx1030").unwrap(), threads);
        let words: Vec<_> = (0..200).map(|_| b.zeros(1)).collect();
        words.into_iter().for_each(|word| write_lds(&b, word));
        compile(b, 0).map(|kernel| kernel.vgprs)
    };
    assert_eq!(attempt(512), Ok(201));
    assert_eq!(attempt(1024), Err(Unfit::Resource { resource: "vector registers", needed: 201, available: 128 }));
}
