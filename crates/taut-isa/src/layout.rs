//! Which bits of each format hold what. The encoder and the decoder both walk these lists.

mod alu;
mod field;
pub(crate) mod gcn;
mod memory;

pub(crate) use alu::{DUAL_X, DUAL_Y, DUAL_Y_DST, SHORT_SRC0};
pub(crate) use field::{Entry, Field, Holds, Immediate, Layout, Words, bit, bits};

use self::alu::*;
use crate::table::{Flag, Format};
use crate::target::FAMILIES;
use crate::{Family, Op, Type};

impl Layout {
    /// The layout of the instruction that starts with `word`. VOPD has none.
    pub fn recognise(word: u32, family: Family) -> Option<&'static Layout> {
        LAYOUTS[family as usize].iter().find(|layout| word & layout.mask == layout.signature)
    }

    /// The layout of `op` in `format`.
    #[inline]
    pub fn of(op: Op, format: Format, family: Family) -> &'static Layout {
        let has_carry_out = op.dst_types()[1] != Type::None;
        match format {
            Format::Vop3 if has_carry_out && family.is_gcn() => &gcn::WITH_CARRY,
            Format::Vop3 if has_carry_out => &VOP3_WITH_CARRY,
            Format::Vop3p if op.row().has(Flag::Mfma) => &gcn::MFMA,
            Format::Sopk if op.row().literal.is_some() => &SOPK_WITH_LITERAL,
            Format::Sop1 if op.row().has(Flag::Message) => &SOP1_WITH_MESSAGE,
            Format::Lds if op.row().has(Flag::Gds) && family.is_gcn() => &gcn::GDS,
            Format::Lds if op.row().has(Flag::Gds) => &GDS,
            Format::Sopc if op == Op::SSetGprIdxOn => &SOPC_WITH_MODE,
            _ => &LAYOUTS[family as usize][format as usize],
        }
    }
}

/// Each family's layouts in the order of `Format`, which puts a longer signature before a shorter one that it starts
/// with.
static LAYOUTS: [[Layout; 16]; FAMILIES] = [
    with_short(gcn::GFX8),
    with_short(gcn::GFX9),
    with_short(gcn::GFX94),
    rdna(memory::GFX10),
    rdna(memory::GFX11),
    rdna(memory::GFX12),
];

/// Every family has the same formats of one word.
const fn with_short([vop3p, vop3, lds, smem, buffer, global, flat, scratch]: [Layout; 8]) -> [Layout; 16] {
    [SOP1, SOPC, SOPP, SOPK, SOP2, VOP1, VOPC, VOP2, vop3p, vop3, lds, smem, buffer, global, flat, scratch]
}

const fn rdna([smem, buffer, global, flat, scratch]: [Layout; 5]) -> [Layout; 16] {
    with_short([VOP3P, VOP3, LDS, smem, buffer, global, flat, scratch])
}
