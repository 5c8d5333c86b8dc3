//! A build's report in words: what was built, how it differs from the logic, and what to set next.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use indicatif::DecimalBytes;
use taut_build::{Report, TargetReport};
use taut_catalog::Release;
use taut_isa::{Family, Target};
use taut_library::counted;

use crate::shell;

/// Lines for one target's substitutions or omissions. The JSON report has every one.
const MAX_GROUPS: usize = 5;

const MERGED: &str = "\
Logic gives tiles and Taut schedules them, so solutions that differ only in scheduling knobs share a kernel.";
const GEMM_ONLY: &str = "\
warning: this library adds GEMM only. A librocblas built without this GPU still lacks its non-GEMM kernels (axpy, gemv,
trsm and the rest), and with them some single-column GEMMs, which it hands to gemv. `taut fix` can add those.";

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Report { folder, rocm: release, files, bytes, targets, .. } = report;
    let verb = if report.replaced_library { "Rebuilt" } else { "Built" };
    writeln!(
        out,
        "{verb} {} for rocBLAS of ROCm {release}: {files} files, {}",
        folder.display(),
        DecimalBytes(*bytes)
    )?;
    for target in targets {
        writeln!(out, "  {}: {} kernels from {}", target.arch, target.kernels, sources(target))?;
        notes(target).iter().try_for_each(|note| writeln!(out, "    {note}"))?;
    }
    if targets.iter().any(|target| target.logic_solutions > 0) {
        writeln!(out, "{MERGED}")?;
    }
    if report.untried {
        let [new, middle, old] = Release::TESTED;
        writeln!(
            out,
            "ROCm {release} is untried: by its source it should load this, but Taut is tested only with {old}, {middle} and {new}."
        )?;
    }
    writeln!(out, "\nTo use it:")?;
    write_setting(out, "ROCBLAS_TENSILE_LIBPATH", folder)?;
    // There AMD's rocBLAS tries hipBLASLt first, and would seldom reach this library.
    if targets.iter().any(|one| Target::named(one.arch).is_ok_and(|target| target.family == Family::Gfx12)) {
        write_setting(out, "ROCBLAS_USE_HIPBLASLT", Path::new("0"))?;
    }
    writeln!(out, "\n{GEMM_ONLY}")
}

fn sources(target: &TargetReport) -> String {
    let TargetReport { logic_solutions, tuned_types, recipe_types, .. } = target;
    let recipe = format!("the built-in recipe, for all {recipe_types} problem types");
    let Some(architecture) = &target.logic_for else { return recipe };
    let (solutions, types) = (counted(*logic_solutions, "solution"), counted(*tuned_types, "problem type"));
    let logic = format!("{solutions} of {architecture}'s logic, for {types}");
    if *recipe_types == 0 { logic } else { format!("{logic}, then {recipe}") }
}

fn notes(target: &TargetReport) -> Vec<String> {
    let TargetReport { arch, uncovered_types, persistent_solutions, relaxed_solutions, .. } = *target;
    let mut notes = Vec::new();
    if let (None, [first, ..]) = (&target.logic_for, &target.other_logic[..]) {
        notes.push(format!("none of the tuned logic is for {arch}; --from {first} would build that target's for it"));
    }
    let substitutions =
        target.substitutions.iter().map(|one| (&*one.reason, format!("{} for {}", one.built, one.asked)));
    notes.extend(grouped("kernel", "substituted, as", substitutions));
    let omissions = target.omissions.iter().map(|one| (one.feature, one.file.display().to_string()));
    notes.extend(grouped("logic file", "left out, as Taut cannot build", omissions));
    if persistent_solutions > 0 {
        notes.push(format!(
            "a workgroup per tile replaces the persistent or Stream-K grid of {}",
            counted(persistent_solutions, "solution")
        ));
    }
    if relaxed_solutions > 0 {
        notes.push(format!(
            "assertions on more than sizes, which our kernels do not need, are dropped from {}",
            counted(relaxed_solutions, "solution")
        ));
    }
    if uncovered_types > 0 {
        notes.push(format!(
            "warning: {uncovered_types} of the {} problem types are not covered, and rocBLAS will fail on them; add \
             AMD's `hip` logic folder to have the built-in recipe serve them",
            uncovered_types + target.tuned_types
        ));
    }
    notes
}

/// A line for each reason, commonest first, with its count and first example.
fn grouped<'a>(noun: &str, what: &str, items: impl Iterator<Item = (&'a str, String)>) -> Vec<String> {
    let mut groups = BTreeMap::new();
    for (reason, example) in items {
        groups.entry(reason).or_insert((0, example)).0 += 1;
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|&(_, (count, _))| Reverse(count));
    let line = |(reason, (count, example)): &(_, (_, _))| {
        format!("{} {what} {reason} (first: {example})", counted(*count, noun))
    };
    let mut lines: Vec<_> = groups.iter().take(MAX_GROUPS).map(line).collect();
    if groups.len() > MAX_GROUPS {
        let rest: usize = groups[MAX_GROUPS..].iter().map(|(_, (count, _))| count).sum();
        lines.push(format!("and {rest} more, which --json lists"));
    }
    lines
}

/// A line to paste into the system's usual shell.
fn write_setting(out: &mut impl Write, name: &str, value: &Path) -> io::Result<()> {
    if cfg!(windows) { write!(out, "  $env:{name} = ") } else { write!(out, "  export {name}=") }?;
    out.write_all(&shell::quote(value.as_os_str()).map_err(io::Error::other)?)?;
    writeln!(out)
}
