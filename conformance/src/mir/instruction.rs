//! One instruction in LLVM's machine IR, and back.
//!
//! No table of opcodes is needed: `llvm-mc --show-inst` names an instruction and lists its operands, and `llc` accepts
//! both. So it is LLVM that says what kind an instruction is and which registers it uses. What is added here, which of
//! them it writes and which it implies, must pass LLVM's verifier.

use taut_isa::{Class, Decoded, Inst, Op, Operand, Type};

use super::listing::is_guard;

/// `shown` is what follows `<MCInst ` in the assembler's output for `decoded`.
pub fn print(decoded: &Decoded, shown: &str) -> String {
    let op = decoded.inst.op;
    let opcode = shown.split([' ', '\n', '>']).nth(1).unwrap();
    let mut operands: Vec<_> = shown.split("<MCOperand ").skip(1).map(operand).collect();
    if op.is_branch() {
        operands = vec![format!("%bb.{}", decoded.inst.imm)];
    }
    // A load into half a register ends with that register as an input, which the assembler leaves out or leaves zero.
    if op.reads_dst() && matches!(op.class(), Class::Buffer | Class::Global) {
        operands.truncate(operands.len() - usize::from(op.class() == Class::Global));
        operands.push(operands[0].clone());
    }
    let (results, implied) = results_and_implied(decoded, opcode.contains("_e32"));
    operands[..results].iter_mut().for_each(|result| result.insert_str(0, "def "));
    operands.extend(implied.into_iter().map(String::from));
    format!("{} {}", opcode_for_passes(op, opcode), operands.join(", "))
}

/// The passes expect the opcode that all families share. For most arithmetic and for scalar loads that follows no rule,
/// but there they look only at flags that the family's own opcode has too.
fn opcode_for_passes(op: Op, encoded: &str) -> String {
    let shared = without_family(encoded);
    match (op, op.class()) {
        (Op::VPermlane16B32 | Op::VPermlanex16B32, _) => format!("{}_e64", shared.trim_end_matches("_e64")),
        (Op::VNop, _) => shared.into(),
        _ if op.writes_exec() => shared.replace("_e", "_nosdst_e"),
        (_, Class::ScalarAlu | Class::ScalarLoad | Class::VectorAlu | Class::Packed) => encoded.into(),
        _ => shared.into(),
    }
}

fn without_family(name: &str) -> &str {
    name.rsplit_once("_gfx").map_or(name, |(shared, _)| shared)
}

/// Reads `Reg:VGPR2_VGPR3>` or `Imm:4>`.
fn operand(shown: &str) -> String {
    match shown.split_once('>').and_then(|(operand, _)| operand.split_once(':')) {
        Some(("Reg", name)) => format!("${}", without_family(name).to_lowercase()),
        Some(("Imm", value)) => value.to_owned(),
        _ => panic!("llvm-mc shows an unknown kind of operand: {shown}"),
    }
}

/// How many of the listed operands are results, and the operands that are not listed. The passes ignore MODE, M0 and
/// SCC, so these go to a whole class if any of it needs them.
fn results_and_implied(decoded: &Decoded, is_short: bool) -> (usize, Vec<&'static str>) {
    let op = decoded.inst.op;
    let mut implied = match op.class() {
        Class::ScalarAlu => vec!["implicit $scc", "implicit-def $scc"],
        Class::ScalarControl if matches!(op, Op::SCbranchVccz | Op::SCbranchVccnz) => vec!["implicit $vcc"],
        Class::ScalarControl if op.is_branch() => vec!["implicit $scc", "implicit $exec"],
        Class::ScalarControl | Class::ScalarLoad => vec![],
        Class::VectorAlu | Class::Packed => vec!["implicit $exec", "implicit $mode"],
        Class::Lds => vec!["implicit $exec", "implicit $m0"],
        Class::Buffer | Class::Global | Class::Flat | Class::Scratch => vec!["implicit $exec", "implicit $flat_scr"],
    };
    let mut results = 0;
    for inst in std::iter::once(&decoded.inst).chain(&decoded.partner) {
        implied.extend((is_short && inst.op.src_types().contains(&Type::Mask)).then_some("implicit $vcc"));
        for (result, ty) in inst.dst.into_iter().zip(inst.op.dst_types()) {
            match result {
                Operand::None => {}
                _ if inst.op.writes_exec() => implied.push("implicit-def $exec"),
                _ if is_short && ty == Type::Mask => implied.push("implicit-def $vcc"),
                _ => results += 1,
            }
        }
    }
    (results, implied)
}

/// Reads a line of `llc`'s output, if it is a guard.
pub fn parse_guard(line: &str) -> Option<Inst> {
    // Our own moves have a family in their opcode. This one copies a register to itself.
    if let Some((register, _)) = line.split_once(" = V_MOV_B32_e32 ") {
        let register = Operand::Vgpr(register.strip_prefix("$vgpr")?.parse().ok()?);
        let mut copy = Inst::new(Op::VMovB32);
        (copy.dst[0], copy.src[0]) = (register, register);
        return Some(copy);
    }
    let (opcode, operands) =
        line.split_once(' ').filter(|_| line.starts_with("S_WAIT") || line.starts_with("V_NOP"))?;
    let name = opcode.trim_end_matches("_e32").replace('_', "");
    let op = Op::all().filter(|&op| is_guard(op)).find(|op| format!("{op:?}").eq_ignore_ascii_case(&name));
    let mut guard = Inst::new(op.unwrap_or_else(|| panic!("LLVM inserted an unknown wait: {line}")));
    if operands.contains("$sgpr_null") {
        guard.src[0] = Operand::Null;
    }
    let count = operands.split(", ").find_map(|operand| operand.parse::<i32>().ok());
    guard.imm = count.map_or(0, |count| (count as i16).into());
    Some(guard)
}
