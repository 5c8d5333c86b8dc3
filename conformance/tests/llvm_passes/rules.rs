//! On short sequences, the strict emulator stops exactly where LLVM inserts a guard. `rules.txt` has the sequences.

use taut_conformance::{Listing, Llvm, Passes};
use taut_emu::{Cause, Gpu, Launch, Settings};
use taut_isa::{Family, Target, Type, WaveSize};
use taut_object::{CodeObject, NewKernel, Parameter, ParameterKind};

use crate::{changes, targets, text};

const VGPRS: u16 = 48;
const SGPRS: u16 = 16;
const MEMORY_BYTES: u32 = 256;

/// A row of `rules.txt`, for one target.
struct Rule {
    line: usize,
    verdict: char,
    sequence: &'static str,
}

fn rules(column: usize) -> Vec<Rule> {
    let rows = include_str!("rules.txt").lines().zip(1..).filter(|(row, _)| !row.is_empty() && !row.starts_with('#'));
    let rule = |(row, line): (&'static str, usize)| {
        let (verdicts, sequence) = row.split_once("  ").unwrap();
        Rule { line, verdict: verdicts.chars().nth(column).unwrap(), sequence }
    };
    rows.map(rule).filter(|rule| rule.verdict != '-').collect()
}

/// Sets up what the head of `rules.txt` promises.
fn prologue(family: Family) -> String {
    let format = if family == Family::Gfx12 { 0x3002_0000 } else { 0x3100_4000 };
    let scalars: String = (8..SGPRS).map(|number| format!("s_mov_b32 s{number}, 0; ")).collect();
    let vectors: String = (0..VGPRS).map(|number| format!("v_mov_b32 v{number}, 0; ")).collect();
    format!(
        "s_load_dwordx2 s[4:5], s[0:1], 0; s_mov_b32 s6, {MEMORY_BYTES}; s_mov_b32 s7, {format}; s_mov_b64 vcc, 0; \
         {scalars}{vectors}ds_write_b128 v0, v[4:7]; wait scalar 0; v_mov_b32 v2, s4; wait lds 0; v_mov_b32 v3, s5"
    )
}

/// Spells out the shorthands of `rules.txt`.
fn expand(item: &str, family: Family) -> Vec<String> {
    let words: Vec<_> = item.split_whitespace().collect();
    let tuple = |first: &str, ty: Type| {
        let first: u8 = first[1..].parse().unwrap();
        format!("v[{first}:{}]", first + ty.registers(family, WaveSize::Wave32) - 1)
    };
    vec![match (&words[..], family) {
        ([count, "times", rest @ ..], _) => return vec![rest.join(" "); count.parse().unwrap()],
        (["barrier"], Family::Gfx12) => return vec!["s_barrier_signal -1".into(), "s_barrier_wait -1".into()],
        (["barrier"], _) => "s_barrier".into(),
        (["wait", "load", count], Family::Gfx12) => format!("s_wait_loadcnt {count}"),
        (["wait", "store", count], Family::Gfx12) => format!("s_wait_storecnt {count}"),
        (["wait", "lds", count], Family::Gfx12) => format!("s_wait_dscnt {count}"),
        (["wait", "scalar", count], Family::Gfx12) => format!("s_wait_kmcnt {count}"),
        (["wait", "load", count], _) => format!("s_waitcnt vmcnt({count})"),
        (["wait", "store", count], _) => format!("s_waitcnt_vscnt null, {count}"),
        (["wait", "lds" | "scalar", count], _) => format!("s_waitcnt lgkmcnt({count})"),
        (["wait", field, count], _) => format!("s_waitcnt_depctr depctr_{field}({count})"),
        (["wmma", d, a, b, c], _) => {
            let ([d, c], [a, b]) = ([d, c].map(|v| tuple(v, Type::Sums32)), [a, b].map(|v| tuple(v, Type::Factors16)));
            format!("v_wmma_f32_16x16x16_f16 {d}, {a}, {b}, {c}")
        }
        (_, Family::Gfx12) => item.replace("glc", "th:TH_ATOMIC_RETURN"),
        _ => item.into(),
    }]
}

fn assemble(llvm: &Llvm, rules: &[Rule], target: &Target) -> Vec<Listing> {
    let source = |rule: &Rule| {
        let items = format!("{}; {}; s_endpgm", prologue(target.family), rule.sequence);
        items.split("; ").flat_map(|item| expand(item, target.family)).collect::<Vec<_>>()
    };
    let sources: Vec<_> = rules.iter().map(source).collect();
    let mut readings = llvm.assemble(&sources.concat()).into_iter();
    let mut words = |line: &String| readings.next().unwrap().unwrap_or_else(|error| panic!("{line}: {error}")).words;
    sources
        .iter()
        .map(|lines| Listing::decode(&lines.iter().flat_map(&mut words).collect::<Vec<_>>(), target))
        .collect()
}

/// Runs one wave, and gives the index of the line at which the emulator misses a guard.
fn emulator_stops_at(listing: &Listing, target: &'static Target) -> Option<usize> {
    let (code, starts) = listing.encode(target);
    let kernel = NewKernel {
        names: vec!["rule"],
        code: &code,
        vgprs: VGPRS,
        agprs: 0,
        sgprs: SGPRS,
        user_sgprs: 13,
        lds_bytes: MEMORY_BYTES,
        cu_mode: false,
        threads: 32,
        parameters: vec![Parameter { offset: 0, bytes: 8, kind: ParameterKind::Pointer }],
    };
    let image = taut_object::write(target, &[kernel]).unwrap();
    let gpu = Gpu::with_settings(target, Settings { undefined_values: false, ..Settings::strict() });
    let arguments = &gpu.memory().upload(&[0; MEMORY_BYTES as usize]).unwrap().to_le_bytes();
    let launch = Launch { groups: [1; 3], threads: [32, 1, 1], arguments, dynamic_lds_bytes: 0 };
    let fault = gpu.launch(&gpu.load(&image).unwrap().kernel("rule").unwrap(), &launch).err()?;
    assert!(matches!(fault.cause, Cause::MissingWait { .. } | Cause::Erratum(_)), "{fault}");
    let entry = CodeObject::read(&image, target).unwrap().kernels()[0].entry;
    let word = (fault.site.unwrap().address - entry) as usize / 4;
    Some(starts.partition_point(|&start| start <= word) - 1)
}

/// The letter of `rules.txt` for what the two made of a sequence, or why none fits.
fn verdict(bare: &Listing, guarded: &Listing, target: &'static Target) -> Result<char, String> {
    let places: Vec<_> = changes(bare, guarded).iter().map(|change| change.index).collect();
    let line = |listing: &Listing, index: usize| listing.0[index].text(target);
    if let Some(index) = emulator_stops_at(guarded, target).filter(|_| !places.is_empty()) {
        return Err(format!("the emulator stops at `{}` in spite of LLVM's guards", line(guarded, index)));
    }
    match (&places[..], emulator_stops_at(bare, target)) {
        ([], None) => Ok('.'),
        ([], Some(_)) => Ok('E'),
        ([_], None) => Ok('L'),
        (&[place], Some(index)) if place == index => Ok('x'),
        ([_], Some(index)) => Err(format!("the emulator stops elsewhere, at `{}`", line(bare, index))),
        _ => Err("LLVM guards more than one place".into()),
    }
}

#[test]
fn the_emulator_stops_where_llvm_inserts_a_guard() {
    let mut wrong = Vec::new();
    for (column, target) in targets().into_iter().enumerate() {
        let Some((llvm, passes)) = Llvm::find(target, WaveSize::Wave32).zip(Passes::find(target)) else { return };
        let rules = rules(column);
        let listings = assemble(&llvm, &rules, target);
        for ((rule, bare), guarded) in rules.iter().zip(&listings).zip(passes.run(&listings)) {
            let found = verdict(bare, &guarded, target);
            if found != Ok(rule.verdict) {
                let Rule { line, verdict, sequence } = rule;
                let added: Vec<_> = changes(bare, &guarded).iter().map(|change| text(change.guards, target)).collect();
                let name = target.name;
                wrong.push(format!(
                    "rules.txt:{line} on {name}: {found:?}, not {verdict}: {sequence}; LLVM adds {added:?}"
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
