//! Small host libraries for Linux and Windows, fresh from clang and lld, after each kind of rewriting.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use taut_conformance::{llvm_tool, output_of, taut};
use taut_library::host::HostLibrary;
use tempfile::TempDir;

use super::with_gfx1031;

const ALL: [&str; 3] = ["gfx1030", "gfx1100", "gfx90a"];

fn tool(name: &str) -> Command {
    Command::new(llvm_tool(name).unwrap())
}

fn subfolder(parent: &Path, name: &str) -> PathBuf {
    fs::create_dir(parent.join(name)).unwrap();
    parent.join(name)
}

/// A copy that has outgrown its section, one pruned from that, and one whose code went to kpacks.
fn copies(host: &Path) -> [PathBuf; 3] {
    let work = subfolder(host.parent().unwrap(), host.extension().unwrap().to_str().unwrap());
    let grown = with_gfx1031(host, &ALL, &subfolder(&work, "grown"));
    let pruned = HostLibrary::open(&grown).unwrap().prune(&subfolder(&work, "pruned"), &["gfx1031".into()]).unwrap();
    output_of(taut().args(["pack", "--format", "kpack", "-o"]).arg(work.join("marked")).arg(host));
    [grown, pruned[0].path.clone(), work.join("marked").join(host.file_name().unwrap())]
}

/// Each unit's code for a target, as LLVM's tools take it out of the section.
fn unbundled(host: &Path, section: &str, target: &str) -> Vec<Vec<u8>> {
    let [dump, bundle, code] = ["dump", "bundle", "code"].map(|name| host.with_file_name(name));
    let mut objcopy = tool("llvm-objcopy");
    output_of(objcopy.arg(format!("--dump-section={section}={}", dump.display())).arg(host).arg(&code));
    let dump = fs::read(dump).unwrap();
    let starts = (0..dump.len()).step_by(4096).filter(|&at| matches!(&dump[at..at + 4], b"CCOB" | b"__CL"));
    let unbundle = |start: usize| {
        // HIP hands on a compressed bundle as far as its header says, and LLVM refuses padding after one.
        let total = dump[start..]
            .starts_with(b"CCOB")
            .then(|| usize::from_le_bytes(dump[start + 8..][..8].try_into().unwrap()));
        fs::write(&bundle, &dump[start..total.map_or(dump.len(), |total| start + total)]).unwrap();
        let mut bundler = tool("clang-offload-bundler");
        bundler.args(["-type=o", "-unbundle", "-verbose", &format!("-targets=hipv4-amdgcn-amd-amdhsa--{target}")]);
        let output = bundler.arg("-input").arg(&bundle).arg("-output").arg(&code).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !log.contains("Hashes match: No"), "{log}");
        fs::read(&code).unwrap()
    };
    starts.map(unbundle).collect()
}

fn assert_llvm_finds_the_code(original: &Path, [grown, pruned, _]: &[PathBuf; 3], section: &str) {
    assert_eq!(unbundled(grown, section, "gfx1100"), unbundled(original, section, "gfx1100"));
    let mut expected = unbundled(original, section, "gfx1030");
    expected.iter_mut().for_each(|code| code[48] += 1);
    assert!(expected.len() == 2 && unbundled(pruned, section, "gfx1031") == expected);
}

fn assert_linux_loads(host: &Path, copies: &[PathBuf; 3]) {
    let loader = host.with_file_name("loader");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/containers/loader.c");
    output_of(Command::new("cc").arg(source).args(["-rdynamic", "-o"]).arg(&loader));
    let (bundles, markers) = ("FPIH 0 __CL\nFPIH 0 CCOB\n5.2.0.\n", "HIPK 0 kern\nHIPK 1 kern\n5.2.0.\n");
    for (copy, expected) in copies.iter().zip([bundles, bundles, markers]) {
        assert_eq!(output_of(Command::new(&loader).arg(copy)), expected);
        // Bundlers strip what they ship.
        for mut strip in [tool("llvm-strip"), Command::new("strip")] {
            let stripped = copy.with_file_name("stripped.so");
            output_of(strip.arg(copy).arg("-o").arg(&stripped));
            assert_eq!(output_of(Command::new(&loader).arg(stripped)), expected, "after {strip:?}");
        }
    }
}

/// The rules by which Windows maps an image, on the headers as LLVM reads them.
fn assert_windows_would_map(dll: &Path) {
    let output =
        tool("llvm-readobj").args(["--file-headers", "--sections", "--coff-debug-directory"]).arg(dll).output();
    let output = output.unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    let text = String::from_utf8(output.stdout).unwrap();
    let field = |name: &str| -> Vec<u64> {
        let values = text.lines().filter_map(|line| line.trim().strip_prefix(name)?.strip_prefix(": "));
        let number = |it: &str| it.strip_prefix("0x").map_or_else(|| it.parse(), |hex| u64::from_str_radix(hex, 16));
        values.map(|value| number(value).unwrap()).collect()
    };
    let (mut address, mut offset) = (field("SizeOfHeaders")[0].next_multiple_of(4096), field("SizeOfHeaders")[0]);
    for (index, stored) in field("RawDataSize").into_iter().enumerate() {
        assert_eq!(field("VirtualAddress")[index], address, "{text}");
        assert!(stored == 0 || (field("PointerToRawData")[index] == offset && stored % 512 == 0), "{text}");
        (address, offset) = ((address + field("VirtualSize")[index]).next_multiple_of(4096), offset + stored);
    }
    assert_eq!((field("SizeOfImage")[0], dll.metadata().unwrap().len()), (address, offset), "{text}");
}

#[test]
fn llvm_and_the_loaders_take_rewritten_hosts() {
    let tools = ["clang", "lld-link", "llvm-dlltool", "llvm-objcopy", "llvm-strip", "clang-offload-bundler"];
    if tools.into_iter().any(|name| llvm_tool(name).is_none()) {
        return;
    }
    let folder = TempDir::new().unwrap();
    let make = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/taut-object/tests/hosts/make");
    output_of(Command::new(make).current_dir(&folder));
    let [elf, pe] = ["host.so", "host.dll"].map(|name| folder.path().join(name));

    let elf_copies = copies(&elf);
    assert_llvm_finds_the_code(&elf, &elf_copies, ".hip_fatbin");
    assert_linux_loads(&elf, &elf_copies);
    let pe_copies = copies(&pe);
    pe_copies.iter().chain([&pe]).for_each(|dll| assert_windows_would_map(dll));
    assert_llvm_finds_the_code(&pe, &pe_copies, ".hip_fat");
}
