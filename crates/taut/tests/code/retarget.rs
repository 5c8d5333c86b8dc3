//! What `taut retarget` writes, and what it refuses.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use taut_isa::Operand::{Null, Sgpr, Vgpr};
use taut_isa::{Inst, Op, Operand, Target};
use taut_library::host::HostLibrary;
use taut_library::retarget::Retarget;
use taut_object::CodeObject;
use tempfile::TempDir;

use crate::fixture::{Fixture, host, inst, mov, taut};

fn retarget(folder: &Path, from: &str, to: &str, out: &Path) -> (i32, String) {
    taut(&[&"retarget", &folder, &"--from", &from, &"--to", &to, &"-o", &out, &"--json"])
}

/// The reasons for a refusal, or nothing.
fn verdict(fixture: Fixture, to: &str) -> String {
    let scratch = TempDir::new().unwrap();
    let (status, text) = retarget(fixture.write().path(), fixture.arch, to, &scratch.path().join("out"));
    let report: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"));
    let reasons: Vec<_> =
        report["objections"].as_array().unwrap().iter().filter_map(|one| one["reason"].as_str()).collect();
    assert_eq!((status, scratch.path().read_dir().unwrap().count()), if reasons.is_empty() { (0, 1) } else { (1, 0) });
    reasons.join(" ")
}

fn running(arch: &'static str, code: &[Inst]) -> Fixture {
    Fixture::new(arch).with(|fixture| fixture.code = code.into())
}

fn read(path: &Path) -> Value {
    rmp_serde::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn names_predicates_and_code_objects_follow_the_new_gpu() {
    let (source, out) = (Fixture::new("gfx1030").write(), TempDir::new().unwrap());
    assert_eq!(retarget(source.path(), "gfx1030", "GFX1033", out.path()).0, 0);

    let anything = json!({"type": "AMDGPU", "value": {"type": "TruePred"}});
    let row = &read(&out.path().join("TensileLibrary_lazy_gfx1033.dat"))["library"]["rows"][0];
    assert_eq!(row["predicate"], anything);
    assert_eq!(row["library"]["rows"][0]["library"]["value"], "TensileLibrary_SS_gfx1033");
    let solution = &read(&out.path().join("TensileLibrary_SS_gfx1033.dat"))["solutions"][1];
    assert_eq!((&solution["hardwarePredicate"], &solution["index"]), (&anything, &json!(8)));

    let expected = Fixture::new("gfx1033").write();
    let [code, expected] =
        [&out, &expected].map(|one| fs::read(one.path().join("TensileLibrary_SS_gfx1033.co")).unwrap());
    assert_eq!(code, expected);
    assert!(CodeObject::read(&code, Target::named("gfx1033").unwrap()).is_ok());
}

#[test]
fn a_shared_master_gives_one_for_the_new_gpu_alone() {
    let fixture = Fixture::new("gfx1030").with(|fixture| {
        let other = Fixture::new("gfx906").master["library"]["rows"][0].clone();
        fixture.master["library"]["rows"].as_array_mut().unwrap().insert(0, other);
    });
    let (source, out) = (fixture.write(), TempDir::new().unwrap());
    fs::rename(source.path().join("TensileLibrary_lazy_gfx1030.dat"), source.path().join("TensileLibrary.dat"))
        .unwrap();
    assert_eq!(retarget(source.path(), "gfx1030", "gfx1031", out.path()).0, 0);
    assert_eq!(read(&out.path().join("TensileLibrary_gfx1031.dat"))["library"]["rows"].as_array().unwrap().len(), 1);
}

#[test]
fn gpus_of_different_generic_targets_are_refused() {
    for (from, to) in [("gfx1030", "gfx1100"), ("gfx1030", "gfx1010"), ("gfx908", "gfx90a"), ("gfx1100", "gfx1201")] {
        assert_eq!(verdict(Fixture::new(from), to), "family", "{from} to {to}");
    }
}

#[test]
fn an_instruction_must_exist_and_mean_the_same() {
    let three = |op| inst(op, &[Vgpr(0)], &[Vgpr(2), Vgpr(4), Vgpr(6)]);
    let load = inst(Op::DsLoadU16D16Hi, &[Vgpr(0)], &[Vgpr(1)]);
    let matrix = |op| inst(op, &[Vgpr(0)], &[Vgpr(4), Vgpr(8), Vgpr(0)]);
    let rows = [
        ("gfx1012", three(Op::VDot2F32F16), "gfx1010", "instruction"),
        ("gfx1012", three(Op::VFmaF32), "gfx1010", ""),
        ("gfx1012", three(Op::VDot2F32F16), "gfx1011", ""),
        // These two share an opcode.
        ("gfx900", three(Op::VMadMixF32), "gfx906", "instruction"),
        ("gfx906", three(Op::VFmaMixF32), "gfx900", "instruction"),
        ("gfx900", load, "gfx906", "half_loads"),
        ("gfx900", load, "gfx90c", ""),
        ("gfx1151", inst(Op::SAddF32, &[Sgpr(0)], &[Sgpr(1), Sgpr(2)]), "gfx1103", "instruction"),
        ("gfx942", matrix(Op::VMfmaF3216x16x8Xf32), "gfx950", "instruction"),
        ("gfx942", matrix(Op::VMfmaF3216x16x16F16), "gfx950", "matrix_waits"),
        ("gfx942", matrix(Op::VMfmaF3216x16x4F32), "gfx950", ""),
        ("gfx950", matrix(Op::VMfmaF3216x16x16F16), "gfx942", ""),
        ("gfx950", matrix(Op::VMfmaF3216x16x32Fp8Fp8), "gfx942", "fp8_format"),
    ];
    for (from, inst, to, expected) in rows {
        assert_eq!(verdict(running(from, &[inst]), to), expected, "{:?} from {from} to {to}", inst.op);
    }
}

#[test]
fn a_workgroup_must_fit_the_registers_and_the_lds() {
    let large = |vgprs| Fixture::new("gfx1100").with(|it| (it.second.vgprs, it.second.threads) = (vgprs, 1024));
    assert_eq!(verdict(large(128), "gfx1102"), "");
    assert_eq!(verdict(large(136), "gfx1102"), "registers");
    assert_eq!(verdict(large(136), "gfx1101"), "");
    let named = |name| large(136).with(|it| it.second.names = vec![name]);
    assert_eq!(verdict(named("Cijk_DD_GG_PostGSU16_VW2"), "gfx1102"), "", "it is launched with 256 threads");
    assert_eq!(verdict(named("Cijk_Ailk_Bljk_SB"), "gfx1102"), "registers");
    assert_eq!(verdict(large(72).with(|it| it.second.cu_mode = true), "gfx1102"), "registers");
    assert_eq!(verdict(Fixture::new("gfx950").with(|it| it.second.lds_bytes = 80 << 10), "gfx942"), "lds");
}

#[test]
fn only_an_erratum_that_the_old_gpu_lacks_counts() {
    let unpadded = |arch| Fixture::new(arch).with(|fixture| fixture.second.user_sgprs = 2);
    assert_eq!(verdict(unpadded("gfx1101"), "gfx1100"), "initial_sgprs");
    assert_eq!(verdict(unpadded("gfx1100"), "gfx1102"), "");
    assert_eq!(verdict(Fixture::new("gfx1101"), "gfx1100"), "");

    let multiply = |factor| inst(Op::VMadU64U32, &[Vgpr(0), Null], &[Vgpr(factor), Vgpr(4), Operand::Int(0)]);
    assert_eq!(verdict(running("gfx1151", &[multiply(1)]), "gfx1103"), "mad64_overlap");
    assert_eq!(verdict(running("gfx1151", &[multiply(2)]), "gfx1103"), "");
}

#[test]
fn a_transcendental_is_followed_along_every_path() {
    let (rcp, read) = (inst(Op::VRcpF32, &[Vgpr(1)], &[Vgpr(0)]), inst(Op::VMovB32, &[Vgpr(2)], &[Vgpr(1)]));
    let control = |op, imm| Inst { imm, ..Inst::new(op) };
    let spaced = |count, first: &[Inst]| [&[rcp], first, &vec![mov(9, 0); count], &[read]].concat();
    let rows = [
        (spaced(5, &[]), "transcendental_use"),
        (spaced(6, &[]), ""),
        (spaced(0, &[control(Op::SWaitcntDepctr, 0x0fff)]), ""),
        (spaced(6, &[control(Op::SCbranchScc0, 6)]), "transcendental_use"),
        (vec![read, rcp, control(Op::SCbranchScc0, -3)], "transcendental_use"),
    ];
    for (index, (code, expected)) in rows.iter().enumerate() {
        assert_eq!(verdict(running("gfx1151", code), "gfx1103"), *expected, "row {index}");
    }
    assert_eq!(verdict(running("gfx1100", &rows[0].0), "gfx1103"), "");
}

#[test]
fn a_host_gains_the_new_gpu_and_keeps_the_others() {
    for host in ["so", "dll"].map(host) {
        let (source, out) = (Fixture::new("gfx1030").write(), TempDir::new().unwrap());
        let (status, text) = taut(&[
            &"retarget",
            &source.path(),
            &"--from=gfx1030",
            &"--to=gfx1031",
            &"--host",
            &host,
            &"-o",
            &out.path(),
        ]);
        assert_eq!(status, 0, "{text}");
        let path = out.path().join(host.file_name().unwrap());
        let copy = HostLibrary::open(&path).unwrap();
        assert!(["gfx1030", "gfx1031", "gfx1100"].iter().all(|name| copy.serves(Target::named(name).unwrap())));
        assert_eq!(copy.faults(&[]), []);
        let (status, text) = taut(&[&"diff", &host, &path]);
        assert!(
            status == 1 && text.starts_with("Targets (1):") && text.contains("gfx1031: only in B\nA and"),
            "{text}"
        );
    }
}

#[test]
fn unusable_input_is_named_and_nothing_is_written() {
    let (source, scratch) = (Fixture::new("gfx1030").write(), TempDir::new().unwrap());
    let refuses = |from, to, out: &Path, cause: &str| {
        let (status, text) = retarget(source.path(), from, to, out);
        assert!(status == 2 && text.contains(cause) && scratch.path().read_dir().unwrap().count() == 0, "{text}");
    };
    let out = &scratch.path().join("out");
    refuses("gfx1032", "gfx1031", out, "has nothing for gfx1032, only for gfx1030");
    refuses("gfx1030", "gfx1039", out, "unknown target `gfx1039`");
    refuses("gfx1030", "gfx1031,gfx1032", out, "--to takes one GPU");
    refuses("gfx1030", "gfx1030", out, "both name gfx1030");
    let (_, text) = retarget(&scratch.path().join("\x1b[2J"), "gfx1030", "gfx1031", out);
    assert!(text.contains(r"\u{1b}[2J"), "{text}");
    let code = source.path().join("TensileLibrary_SS_gfx1030.co");
    fs::write(&code, &fs::read(&code).unwrap()[..900]).unwrap();
    refuses("gfx1030", "gfx1031", out, "TensileLibrary_SS_gfx1030.co: it is cut short");
    fs::remove_file(code).unwrap();
    refuses("gfx1030", "gfx1031", out, "TensileLibrary_SS_gfx1030.co: it is missing");
}

#[test]
fn the_safest_and_nearest_source_comes_first() {
    let present = ["gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1151", "gfx9999"];
    let sources = |to| {
        Retarget::candidates(present, Target::find(to).unwrap()).iter().map(|pair| pair.from().name).collect::<Vec<_>>()
    };
    assert_eq!(sources("gfx1103"), ["gfx1102", "gfx1101", "gfx1100", "gfx1151"]);
    assert_eq!(sources("gfx1036"), ["gfx1030"]);
    assert!(sources("gfx1200").is_empty());
}

#[test]
fn a_built_library_passes_its_check_on_the_new_gpu() {
    let (source, out) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    assert_eq!(taut(&[&"build", &"--arch=gfx1030", &"-o", &source.path()]).0, 0);
    assert_eq!(retarget(source.path(), "gfx1030", "gfx1036", out.path()).0, 0);
    let (status, text) = taut(&[&"check", &out.path(), &"--sample=3"]);
    assert!(status == 0 && text.starts_with("gfx1036: ok"), "{text}");
}
