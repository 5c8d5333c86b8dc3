//! The slow, safe code of `TAUT_DEBUG=force-waits`.

use super::*;

const FORCE: DebugSwitches = DebugSwitches { force_waits: true, ..VALIDATE };

fn check_forced(target: &str, write: impl Fn(&Builder), expected: Expect) {
    let mut program = build(target, write);
    let (_, registers) = run_passes(&mut program, FORCE).unwrap();
    let listing = Listing::new(&program, Some(&registers)).to_string();
    expected.assert_eq(&listing.lines().flat_map(|line| [line.trim_start(), "\n"]).collect::<String>());
}

#[test]
fn cdna_waits_at_once_and_pads_every_instruction() {
    let write = |b: &Builder| {
        let (word, sums) = (read_lds(b), given(b, 4, 4));
        b.op(Op::VMfmaF3216x16x4F32, sums, (word, word, sums));
    };
    check_forced(
        "gfx942",
        write,
        expect![[r#"
                ds_read_b32 v1, v0
                s_waitcnt vmcnt(0) lgkmcnt(0)
                s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
                s_nop 7
                v_mfma_f32_16x16x4_f32 v[4:7], v1, v1, v[4:7]
                s_nop 7
                s_nop 7
                s_nop 7
                s_nop 7
                s_endpgm
        "#]],
    );
}

#[test]
fn rdna_waits_for_every_dependency_and_issues_pairs_apart() {
    let write = |b: &Builder| {
        write_lds(b, b.zeros(2).word(0));
        let (operand, sums) = (given(b, 4, 4), given(b, 8, 8));
        b.op(Op::VWmmaF3216x16x16F16, sums, (operand, operand, sums));
    };
    check_forced(
        "gfx1201",
        write,
        expect![[r#"
                v_mov_b32_e32 v2, 0
                s_wait_alu depctr_hold_cnt(0) depctr_sa_sdst(0) depctr_va_vdst(0) depctr_va_sdst(0) depctr_va_ssrc(0) depctr_va_vcc(0) depctr_vm_vsrc(0)
                v_mov_b32_e32 v3, 0
                s_wait_alu depctr_hold_cnt(0) depctr_sa_sdst(0) depctr_va_vdst(0) depctr_va_sdst(0) depctr_va_ssrc(0) depctr_va_vcc(0) depctr_vm_vsrc(0)
                ds_store_b32 v0, v2
                s_wait_loadcnt_dscnt 0x0
                s_wait_kmcnt 0x0
                s_wait_storecnt 0x0
                s_wait_alu depctr_hold_cnt(0) depctr_sa_sdst(0) depctr_va_vdst(0) depctr_va_sdst(0) depctr_va_ssrc(0) depctr_va_vcc(0) depctr_vm_vsrc(0)
                v_wmma_f32_16x16x16_f16 v[8:15], v[4:7], v[4:7], v[8:15]
                v_nop
                s_wait_alu depctr_hold_cnt(0) depctr_sa_sdst(0) depctr_va_vdst(0) depctr_va_sdst(0) depctr_va_ssrc(0) depctr_va_vcc(0) depctr_vm_vsrc(0)
                s_endpgm
        "#]],
    );
}

#[test]
fn branches_hop_over_code_that_is_too_long_for_them() {
    let mut program = build("gfx1010", |b| {
        let count = b.value(2).variable();
        b.repeat_while(count.is_not_zero(), || {
            count.decrease(1);
            (0..11_000).for_each(|_| b.thread().increase(1000));
        });
    });
    let code = run_passes(&mut program, FORCE).unwrap().0.words;
    // Follows the branches, as a wave does.
    let (mut at, mut count, mut additions) = (0, 0, 0);
    loop {
        let decoded = taut_isa::decode(&code[at..], program.target).unwrap();
        let is_taken = match decoded.inst.op {
            Op::SEndpgm => break,
            Op::SCbranchScc0 => count == 2,
            Op::SCbranchScc1 => count < 2,
            op => op == Op::SBranch,
        };
        count += u32::from(decoded.inst.op == Op::SSubU32);
        additions += u32::from(decoded.inst.op == Op::VAddNcU32);
        at = (at + decoded.words).wrapping_add_signed(if is_taken { decoded.inst.imm as isize } else { 0 });
    }
    assert!(code.len() > 1 << 15);
    assert_eq!(additions, 22_000);
}
