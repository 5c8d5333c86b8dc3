//! GCN's counters and wait states, and RDNA1's errata. The conformance suite holds every rule against LLVM's.

use taut_emu::{Gpu, Hazard, Launch};
use taut_isa::TargetId;

use crate::harness::*;

const DESCRIPTOR: Operand = Sgpr(8);
const MIRROR: Operand = Vgpr(4);

/// With a descriptor for the buffer, and no hazard open.
fn kernel(target: &str, threads: u32) -> Kernel {
    let mut kernel =
        Kernel { threads: [threads, 1, 1], buffer: vec![0; 256], settings: Settings::strict(), ..Kernel::on(target) };
    let format = if kernel.target.errata.rdna1 { 0x3100_4000 } else { 0x0002_0000 };
    kernel.op(SMovB64, &[DESCRIPTOR], &[BUFFER]).set(Sgpr(10), 1024).set(Sgpr(11), format).set(Sgpr(12), 0);
    kernel.op(VXorB32, &[MIRROR], &[Literal(256), OFFSET]).imm(SNop, 7);
    kernel
}

fn load(to: Operand, offset: Operand) -> Inst {
    inst(BufferLoadB32, &[to], &[offset, OFF, DESCRIPTOR, Sgpr(12)])
}

fn hazard(kernel: &Kernel) -> Option<(&'static str, u8, u8)> {
    kernel.cause().map(|cause| match cause {
        Cause::Hazard(Hazard { rule, needed, found })
        | Cause::Erratum(Erratum::Hazard(Hazard { rule, needed, found })) => (rule, found, needed),
        other => panic!("{other}"),
    })
}

#[test]
fn a_store_queues_with_the_loads() {
    for (count, expected) in [(1, None), (2, Some("wait"))] {
        let mut kernel = kernel("gfx906", 64);
        kernel.push(load(Vgpr(5), OFFSET)).op(BufferStoreB32, &[], &[OFFSET, THREAD, DESCRIPTOR, Sgpr(12)]);
        kernel.imm(SWaitcnt, 0x0f70 | count).op(VMovB32, &[Vgpr(6)], &[Vgpr(5)]);
        assert_eq!(kernel.cause().map(|cause| cause.rule()), expected);
    }
}

#[test]
fn a_direct_load_needs_a_wait_in_its_own_wave_and_ahead_of_a_barrier() {
    let mut loading = kernel("gfx90a", 128);
    loading.op(VReadfirstlaneB32, &[Sgpr(13)], &[OFFSET]).op(SMovB32, &[Operand::M0], &[Sgpr(13)]).imm(SNop, 0);
    loading.push(load(OFF, OFFSET));
    let read = |kernel: &mut Kernel, address| kernel.op(DsLoadB32, &[Vgpr(5)], &[address]).clone();
    assert_eq!(read(&mut loading.clone(), OFFSET).blame(), "wait, 0 ds_read_b32, 0 buffer_load_dword");
    assert_eq!(read(loading.clone().wait_all(), OFFSET).cause(), None);
    assert_eq!(read(loading.clone().wait_all(), MIRROR).cause().unwrap().rule(), "lds-race");
    assert_eq!(read(loading.clone().barrier(), MIRROR).cause().unwrap().rule(), "lds-race");
    assert_eq!(read(loading.wait_all().barrier(), MIRROR).cause(), None);
}

#[test]
fn states_are_counted_along_the_path_taken() {
    let after_branch = |op| {
        let mut kernel = kernel("gfx900", 64);
        kernel.op(SCmpEqU32, &[], &[Int(0), Int(0)]).op(VReadfirstlaneB32, &[Sgpr(12)], &[THREAD]);
        kernel.imm(op, 1).imm(SNop, 3).push(load(Vgpr(5), OFFSET)).clone()
    };
    assert_eq!(hazard(&after_branch(SCbranchScc0)), None);
    assert_eq!(hazard(&after_branch(SCbranchScc1)), Some(("sgpr-to-memory", 1, 5)));
    assert_eq!(after_branch(SCbranchScc1).blame(), "sgpr-to-memory, 0 buffer_load_dword, 0 v_readfirstlane_b32");
}

#[test]
fn a_matrix_result_takes_as_long_as_its_passes() {
    for (target, needed) in [("gfx90a", 11), ("gfx942", 7), ("gfx950", 8)] {
        let after = |states: i32| {
            let mut kernel = kernel(target, 64);
            kernel.op(VMfmaF3216x16x16F16, &[Vgpr(8)], &[THREAD, THREAD, Int(0)]);
            kernel.op(VMfmaF3216x16x16F16, &[Vgpr(8)], &[THREAD, THREAD, Vgpr(8)]);
            hazard(kernel.imm(SNop, states - 1).op(VMovB32, &[Vgpr(5)], &[Vgpr(11)]))
        };
        assert_eq!(after(needed - 1), Some(("matrix-result-read", needed as u8 - 1, needed as u8)));
        assert_eq!(after(needed), None);
    }
}

#[test]
fn a_clause_may_overwrite_its_operands_only_with_xnack_off() {
    let mut kernel = kernel("gfx906", 64);
    kernel.push(load(Vgpr(5), OFFSET)).push(load(OFFSET, MIRROR));
    for (id, expected) in
        [("gfx906", Some("xnack-clause")), ("gfx906:xnack+", Some("xnack-clause")), ("gfx906:xnack-", None)]
    {
        let gpu = Gpu::with_settings(id.parse::<TargetId>().unwrap(), Settings::strict());
        let arguments = &gpu.memory().upload(&[0; 1024]).unwrap().to_le_bytes();
        let launch = Launch { groups: [1; 3], threads: kernel.threads, arguments, dynamic_lds_bytes: 0 };
        let outcome = gpu.launch(&gpu.load(&kernel.image()).unwrap().kernel("test").unwrap(), &launch);
        assert_eq!(outcome.err().map(|fault| fault.cause.rule()), expected, "{id}");
    }
}

#[test]
fn only_rdna1_has_its_errata() {
    let (compare, branch) = (inst(VCmpxEqU32, &[ExecLo], &[THREAD, THREAD]), Inst::new(SBranch));
    let far_branch = [&[Inst { imm: 0x3f, ..branch }][..], &[Inst::new(SNop); 0x3f]].concat();
    let flat = Inst { imm: 4, ..inst(FlatLoadB32, &[Vgpr(5)], &[Vgpr(6)]) };
    let address = [0, 1].map(|word| inst(VMovB32, &[Vgpr(6 + word)], &[Sgpr(4 + word)]));
    for (rule, code) in [
        ("memory-operand-overwrite", &[load(Vgpr(5), OFFSET), inst(SMovB32, &[Sgpr(12)], &[Int(0)])][..]),
        (
            "scalar-load-operand-overwrite",
            &[inst(SLoadB32, &[Sgpr(13)], &[BUFFER, Sgpr(12)]), inst(VReadfirstlaneB32, &[Sgpr(12)], &[THREAD])],
        ),
        ("exec-overwrite", &[inst(SMovB32, &[Sgpr(13)], &[ExecLo]), compare]),
        ("access-across-branch", &[inst(DsStoreB32, &[], &[OFFSET, THREAD]), branch, load(Vgpr(5), OFFSET)]),
        ("branch-offset", &far_branch),
        ("flat-offset", &[address[0], address[1], flat]),
        ("instruction-prefetch", &[Inst { imm: 1, ..Inst::new(SSetInstPrefetchDistance) }]),
    ] {
        let mut kernel = kernel("gfx1010", 32);
        code.iter().for_each(|&inst| _ = kernel.push(inst));
        assert_eq!(kernel.cause().map(|cause| cause.rule()), Some(rule));
        kernel.id = "gfx1030".parse().unwrap();
        kernel.target = kernel.id.target;
        assert_eq!(kernel.cause(), None, "{rule}");
    }
}
