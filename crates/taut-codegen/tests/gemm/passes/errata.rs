//! The errata of RDNA.

use super::*;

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
        let [factor, sum, other] = [0, 8, 16].map(|first| given(b, first, 8));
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
fn rdna1_lets_a_load_read_its_descriptor_before_that_moves() {
    let write = |b: &Builder| {
        let descriptor = descriptor(b);
        read_buffer(b, descriptor);
        b.value(descriptor.word(0)).increase(4);
        read_buffer(b, descriptor);
        b.thread().increase(1);
        b.value(descriptor.word(0)).increase(4);
    };
    check(
        "gfx1010",
        write,
        expect![[r#"
        buffer_load_dword v1, v0, s[0:3], 0 offen
        s_waitcnt_depctr depctr_vm_vsrc(0)
        s_add_u32 s0, s0, 4
        buffer_load_dword v1, v0, s[0:3], 0 offen
        v_add_nc_u32_e32 v0, 1, v0
        s_add_u32 s0, s0, 4
        s_endpgm
    "#]],
    );
}

#[test]
fn rdna1_keeps_vector_writes_from_overtaking_scalar_reads() {
    let write = |b: &Builder| {
        b.op(Op::SMovB32, b.sgprs(1), [Arg::EXEC]);
        b.restrict(b.thread().below(7));
        let address = b.argument_buffer();
        address.dereference();
        b.op(Op::VReadfirstlaneB32, address.reg.word(0), [b.thread()]);
    };
    check(
        "gfx10-1-generic",
        write,
        expect![[r#"
        s_mov_b32 s2, exec_lo
        s_waitcnt_depctr depctr_sa_sdst(0)
        v_cmpx_lt_u32_e64 v0, 7
        s_load_dwordx2 s[2:3], s[0:1], null
        s_mov_b32 null, 0
        v_readfirstlane_b32 s0, v0
        s_endpgm
    "#]],
    );
}

#[test]
fn rdna1_waits_between_lds_and_memory_across_a_branch() {
    let write = |b: &Builder| {
        let descriptor = descriptor(b);
        b.repeat(|_| {
            read_buffer(b, descriptor);
            read_lds(b);
            b.value(1).is_not_zero()
        });
    };
    check_listing(
        "gfx1012",
        write,
        expect![[r#"
            L0:
                s_waitcnt lgkmcnt(0)
                s_waitcnt_vscnt null, 0x0
                buffer_load_dword v1, v0, s[0:3], 0 offen
                s_waitcnt vmcnt(0)
                ds_read_b32 v1, v0
                s_cmp_lg_u32 1, 0
                s_cbranch_scc1 L0
            L1:
                s_endpgm
        "#]],
    );
}

#[test]
fn rdna1_never_branches_over_0x3f_words() {
    let distances = |target| {
        let b = Builder::new(Target::named(target).unwrap(), 64);
        let test = b.value(1).is_not_zero();
        b.when(test, || b.emit(Instr::control(Op::SNop, 0)));
        b.when(test, || (0..0x3f).for_each(|_| b.emit(Instr::control(Op::SNop, 0))));
        let code = run_passes(&mut b.finish(), VALIDATE).unwrap().0.words;
        [code[1], code[4]].map(|branch| branch & 0xffff)
    };
    assert_eq!(distances("gfx1030"), [1, 0x3f]);
    assert_eq!(distances("gfx1010"), [1, 0x40]);
}

#[test]
fn gfx11_issues_a_pair_apart_if_two_of_its_sources_have_one_parity() {
    let write = |b: &Builder| {
        let [sums, x, y] = [0, 4, 8].map(|first| given(b, first, 4));
        for [other_x, other_y] in [[1, 1], [2, 1], [1, 2]] {
            b.emit(Instr { dual: true, ..Instr::new(Op::VFmacF32, sums.word(0), (x.word(0), y.word(0))) });
            b.op(Op::VFmacF32, sums.word(1), (x.word(other_x), y.word(other_y)));
        }
    };
    check(
        "gfx1150",
        write,
        expect![[r#"
        v_dual_fmac_f32 v0, v4, v8 :: v_dual_fmac_f32 v1, v5, v9
        v_fmac_f32_e32 v0, v4, v8
        v_fmac_f32_e32 v1, v6, v9
        v_fmac_f32_e32 v0, v4, v8
        v_fmac_f32_e32 v1, v5, v10
        s_endpgm
    "#]],
    );
    check(
        "gfx1201",
        write,
        expect![[r#"
        v_dual_fmac_f32 v0, v4, v8 :: v_dual_fmac_f32 v1, v5, v9
        v_dual_fmac_f32 v0, v4, v8 :: v_dual_fmac_f32 v1, v6, v9
        v_dual_fmac_f32 v0, v4, v8 :: v_dual_fmac_f32 v1, v5, v10
        s_endpgm
    "#]],
    );
}
