//! Runs instructions in which each lane stands alone.

use multiversion::multiversion;
use taut_isa::{Decoded, Extension, Op, Operand, Type};

use super::destination::{Destination, store};
use super::formula::{Formula, MAX_SOURCES, Operands, Results};
use super::source::{Source, fetch};
use super::{dpp, lower};
use crate::field::Field;
use crate::wave::{ROW_LANES, Row, Wave, merge};
use crate::{Cause, Settings};

/// A formula with its inputs and its result.
pub struct Computation {
    pub formula: Formula,
    pub sources: Vec<Source>,
    /// A compare has none.
    pub destination: Option<Destination>,
}

/// A computation, and which of its operands need no conversion.
struct Part {
    computation: Computation,
    plain_sources: [Option<u8>; MAX_SOURCES],
    plain_destination: Option<u8>,
}

/// An instruction of one part, or of two that both read before either writes: a dual-issue pair, or the halves of
/// a packed operation.
pub struct LaneWise {
    parts: Box<[Part]>,
    /// Takes a compare's outcomes, or carries.
    mask_destination: Option<Operand>,
    /// Moves the first source between lanes.
    movement: Option<Extension>,
    /// Whether every part is a fused multiply-add of f32.
    is_multiply_add: bool,
}

/// `a * b + c` in f32, by the numbers of its vector registers.
#[derive(Clone, Copy)]
pub struct MultiplyAdd {
    pub result: u8,
    pub sources: [u8; 3],
}

/// Room for values on their way through an instruction.
#[derive(Default)]
#[repr(align(64))]
pub struct Workspace {
    sources: [[Row; 2]; MAX_SOURCES],
    results: [Results; 2],
}

impl LaneWise {
    pub fn new(decoded: &Decoded, settings: &Settings) -> Result<Self, Cause> {
        let inst = &decoded.inst;
        let mut computations = lower::lower(inst, settings)?;
        if let Some(partner) = &decoded.partner {
            computations.extend(lower::lower(partner, settings)?);
        }
        let movement = dpp::lane_movement(inst)?;
        let part = |computation: Computation| {
            let mut plain_sources = std::array::from_fn(|slot| computation.sources.get(slot)?.plain_vgpr());
            if movement.is_some() {
                plain_sources[0] = None;
            }
            let plain_destination = computation.destination.and_then(|destination| destination.plain_vgpr());
            Part { computation, plain_sources, plain_destination }
        };
        let mask_slot = inst.op.dst_types().iter().position(|&ty| ty == Type::Mask);
        let mask_destination = mask_slot.map(|slot| inst.dst[slot]);
        let is_multiply_add =
            std::iter::once(inst).chain(&decoded.partner).all(|inst| matches!(inst.op, Op::VFmaF32 | Op::VFmacF32));
        Ok(Self { parts: computations.into_iter().map(part).collect(), mask_destination, movement, is_multiply_add })
    }

    pub fn moves_lanes(&self) -> bool {
        self.movement.is_some()
    }

    /// Whether it writes all of each enabled lane.
    pub fn replaces_its_destinations(&self) -> bool {
        let mut destinations = self.parts.iter().filter_map(|part| part.computation.destination);
        !self.moves_lanes() && destinations.all(|destination| destination.field == Field::WHOLE)
    }

    /// Its parts, if they are all multiply-adds without modifiers that can run one after the other.
    pub fn multiply_adds(&self) -> Option<impl Iterator<Item = MultiplyAdd>> {
        let plain = |part: &Part| match part.plain_sources {
            [Some(a), Some(b), Some(c), ..] => {
                Some(MultiplyAdd { result: part.plain_destination?, sources: [a, b, c] })
            }
            _ => None,
        };
        let first = plain(self.parts.first().filter(|_| self.is_multiply_add)?)?;
        let second = match self.parts.get(1) {
            Some(part) => Some(plain(part).filter(|second| !second.sources.contains(&first.result))?),
            None => None,
        };
        Some(std::iter::once(first).chain(second))
    }

    #[inline]
    pub fn execute(&self, wave: &mut Wave, workspace: &mut Workspace) {
        let mut mask = 0;
        for half in 0..wave.halves() {
            mask |= u64::from(execute_half(self, wave, half, workspace)) << (half * ROW_LANES);
        }
        if let Some(destination) = self.mask_destination {
            wave.set_scalar(destination, Type::Mask, mask);
        }
    }
}

/// Returns the half's share of the mask result, in which a disabled lane is 0.
#[multiversion(targets("x86_64+avx2+fma+f16c"))]
fn execute_half(inst: &LaneWise, wave: &mut Wave, half: usize, workspace: &mut Workspace) -> u32 {
    let keeps_denormals = wave.keeps_denormals();
    let mut enabled = wave.exec_of(half);
    for (part, results) in inst.parts.iter().zip(&mut workspace.results) {
        let mut operands = Operands { sources: [&[]; MAX_SOURCES], results };
        for (slot, (source, spare)) in part.computation.sources.iter().zip(&mut workspace.sources).enumerate() {
            let rows = source.format.rows();
            operands.sources[slot] = match part.plain_sources[slot] {
                Some(number) if keeps_denormals => &wave.vgprs(half)[number.into()..][..rows],
                _ => {
                    fetch(source, wave, half, spare);
                    if let Some(movement) = inst.movement
                        && slot == 0
                    {
                        enabled &= dpp::move_lanes(movement, &mut spare[0], half, wave.exec_of(half));
                    }
                    &spare[..rows]
                }
            };
        }
        (part.computation.formula)(&mut operands);
    }
    for (part, results) in inst.parts.iter().zip(&mut workspace.results) {
        let Some(destination) = &part.computation.destination else { continue };
        match part.plain_destination {
            Some(number) if keeps_denormals => {
                let registers = &mut wave.vgprs_mut(half)[number.into()..][..destination.format.rows()];
                registers.iter_mut().zip(&results.words).for_each(|(register, row)| merge(register, row, enabled));
            }
            _ => store(destination, wave, half, enabled, &mut results.words),
        }
    }
    if inst.mask_destination.is_none() {
        return 0;
    }
    (0..ROW_LANES).fold(0, |mask, lane| mask | workspace.results[0].flags[lane] << lane) & enabled
}
