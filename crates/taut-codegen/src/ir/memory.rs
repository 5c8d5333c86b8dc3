//! Loads and stores: one instruction for each width and each kind of memory.

use taut_isa::Op::{self, *};
use taut_isa::{DeviceScope, Family, Operand, Target, WaitCounters};

use super::{Arg, Builder, File, Instr, Reg, Value, Value64};

/// The part of a register tuple that one access moves.
#[derive(Clone, Copy, Debug)]
pub struct Data {
    pub reg: Reg,
    pub bytes: u32,
    /// The bytes of the register that come before the data. With any, it can be stored but not loaded: targets differ on what
    /// becomes of the others.
    pub skipped_bytes: u32,
}

impl Data {
    /// The bytes of the widest access.
    pub const MAX_BYTES: u32 = 16;

    pub fn whole(reg: Reg) -> Self {
        Self { reg, bytes: reg.bytes(), skipped_bytes: 0 }
    }

    #[inline]
    pub fn within(tuple: Reg, start_bytes: u32, bytes: u32) -> Self {
        let is_aligned = if bytes >= 4 { start_bytes.is_multiple_of(4) } else { start_bytes.is_multiple_of(bytes) };
        assert!(is_aligned, "{bytes} bytes cannot start at {start_bytes}");
        Self { reg: tuple.slice(start_bytes / 4, bytes.div_ceil(4)), bytes, skipped_bytes: start_bytes % 4 }
    }

    /// Whether it starts at a register's upper half.
    pub fn is_high(self) -> bool {
        self.skipped_bytes == 2
    }

    /// Picks from instructions that each move twice as much as the one before.
    fn pick(self, narrowest_bytes: u32, ops: &[Op]) -> Op {
        assert!(self.bytes.is_power_of_two() && self.skipped_bytes == 0, "no access moves {self:?}");
        ops[(self.bytes / narrowest_bytes).ilog2() as usize]
    }
}

/// Where an access goes.
#[derive(Clone, Copy)]
pub struct Place {
    space: Space,
    base: Reg,
    offset_bytes: u32,
    is_non_temporal: bool,
}

#[derive(Clone, Copy)]
enum Space {
    Lds,
    Memory { scalar_base: Option<Reg> },
    Buffer { descriptor: Reg, scalar_offset: Option<Reg> },
}

impl Place {
    fn new(space: Space, base: Reg) -> Self {
        Self { space, base, offset_bytes: 0, is_non_temporal: false }
    }

    pub fn lds(address: Value<'_>) -> Self {
        Self::new(Space::Lds, address.per_lane().reg())
    }

    /// A place in LDS to which up to `reach_bytes` may be added. Each 64 KiB of that takes a register.
    pub fn lds_reaching(address: Value<'_>, reach_bytes: u32) -> Self {
        if reach_bytes <= LDS_OFFSET_BYTES {
            return Self::lds(address);
        }
        let (b, address) = (address.b, address.per_lane());
        let base = b.vgprs(reach_bytes.div_ceil(LDS_OFFSET_BYTES));
        (0..).zip(base.chunks(1)).for_each(|(nth, word)| b.op(VAddNcU32, word, (nth * LDS_OFFSET_BYTES, address)));
        Self::new(Space::Lds, base)
    }

    /// Device memory, unchecked. A uniform address can only be loaded from, into scalar registers.
    pub fn memory(address: Value64<'_>) -> Self {
        Self::new(Space::Memory { scalar_base: None }, address.reg)
    }

    /// Device memory, unchecked, at each lane's offset from a uniform address.
    pub fn memory_from(address: Value64<'_>, offset: Value<'_>) -> Self {
        Self::new(Space::Memory { scalar_base: Some(address.reg) }, offset.per_lane().reg())
    }

    /// Device memory through a descriptor. A load past the descriptor's size gives zero.
    pub fn buffer(descriptor: Reg, offset: Value<'_>, scalar_offset: Option<Reg>) -> Self {
        Self::new(Space::Buffer { descriptor, scalar_offset }, offset.per_lane().reg())
    }

    /// With the hint that what is loaded from here will not be needed again, so that caches keep other things.
    pub fn non_temporal_if(self, is_non_temporal: bool) -> Self {
        Self { is_non_temporal, ..self }
    }

    pub fn plus(self, bytes: u32) -> Self {
        Self { offset_bytes: self.offset_bytes + bytes, ..self }
    }
}

impl Value64<'_> {
    /// The pointer that is stored at this address.
    pub fn dereference(self) -> Self {
        self.b.value64(self.b.fetch(8, Place::memory(self)).reg)
    }
}

/// Cache bits.
const GLC: u8 = 1;
const SLC: u8 = 2;
const DLC: u8 = 4;
const SC1: u8 = 4;
const NT: u8 = 2;
const DEVICE_SCOPE: u8 = 2 << 3;
const TH_NT: u8 = 1;

/// The cache bits of LLVM's non-temporal loads.
fn non_temporal_bits(family: Family) -> u8 {
    match family {
        Family::Gfx8 | Family::Gfx9 => GLC | SLC,
        Family::Gfx94 => NT,
        Family::Gfx10 => SLC,
        Family::Gfx11 => SLC | DLC,
        Family::Gfx12 => TH_NT,
    }
}

/// The largest immediate offset that a global access takes on every family.
const MAX_GLOBAL_OFFSET_BYTES: u32 = 2047;
/// The reach of an LDS access's immediate offset.
pub const LDS_OFFSET_BYTES: u32 = 1 << 16;

/// What gfx8 has in place of a global access. It takes a whole address, and no offset.
fn flat(global: Op) -> Op {
    match global {
        GlobalLoadI8 => FlatLoadI8,
        GlobalLoadU16 => FlatLoadU16,
        GlobalLoadB32 => FlatLoadB32,
        GlobalLoadB64 => FlatLoadB64,
        GlobalLoadB128 => FlatLoadB128,
        GlobalStoreB8 => FlatStoreB8,
        GlobalStoreB16 => FlatStoreB16,
        GlobalStoreB32 => FlatStoreB32,
        GlobalStoreB64 => FlatStoreB64,
        GlobalStoreB128 => FlatStoreB128,
        GlobalAtomicSwapB32 => FlatAtomicSwapB32,
        GlobalAtomicMaxU32 => FlatAtomicMaxU32,
        GlobalAtomicAddU32 => FlatAtomicAddU32,
        GlobalAtomicCmpswapB32 => FlatAtomicCmpswapB32,
        GlobalAtomicCmpswapB64 => FlatAtomicCmpswapB64,
        other => unreachable!("{other:?} has no flat form"),
    }
}

impl Instr {
    /// Waits for every store in flight.
    pub fn wait_for_stores(target: &Target) -> Self {
        match target.caps.wait_counters {
            WaitCounters::Shared => Self::control(SWaitcnt, 0),
            WaitCounters::StoresApart => Self::new(SWaitcntVscnt, Arg::NONE, [Arg::NULL]),
            WaitCounters::Split => Self::control(SWaitStorecnt, 0),
        }
    }
}

impl Builder {
    /// Loads into registers. A single byte is sign-extended.
    pub fn load(&self, to: Data, from: Place) {
        let op = match from.space {
            Space::Lds => to.pick(1, &[DsLoadI8, DsLoadU16, DsLoadB32, DsLoadB64, DsLoadB128]),
            Space::Buffer { .. } => {
                to.pick(1, &[BufferLoadI8, BufferLoadU16, BufferLoadB32, BufferLoadB64, BufferLoadB128])
            }
            Space::Memory { .. } if from.base.file == File::Scalar => {
                let op = to.pick(4, &[SLoadB32, SLoadB64, SLoadB128, SLoadB256]);
                let load = Instr::new(op, to.reg, (from.base, Arg::NULL));
                return self.emit(Instr { imm: from.offset_bytes.cast_signed(), ..load });
            }
            Space::Memory { .. } => {
                to.pick(1, &[GlobalLoadI8, GlobalLoadU16, GlobalLoadB32, GlobalLoadB64, GlobalLoadB128])
            }
        };
        self.emit(self.access(op, to.reg.into(), from, Arg::NONE));
    }

    /// Loads a power of two of bytes into fresh registers: scalar ones if the address is uniform.
    pub fn fetch(&self, bytes: u32, from: Place) -> Data {
        let tuple = self.registers(from.base.file, bytes.div_ceil(4));
        for at in (0..bytes).step_by(Data::MAX_BYTES as usize) {
            self.load(Data::within(tuple, at, bytes.min(Data::MAX_BYTES)), from.plus(at));
        }
        Data::within(tuple, 0, bytes)
    }

    /// Loads 16-bit elements and transposes them: eight from memory within every eight lanes, or four from LDS within
    /// every sixteen. All lanes must be active.
    pub fn load_transposed(&self, to: Reg, from: Place) {
        let op = if matches!(from.space, Space::Lds) { DsReadB64TrB16 } else { GlobalLoadTrB128 };
        self.emit(self.access(op, to.into(), from, Arg::NONE));
    }

    /// Loads 16 bytes for each lane from a buffer, into LDS: side by side, from a uniform address and a constant on.
    pub fn load_to_lds(&self, address: Value<'_>, plus_bytes: u32, from: Place) {
        assert_eq!(from.offset_bytes, 0, "an offset would move the place in LDS too");
        self.op(SAddU32, Arg::Fixed(Operand::M0), (address, plus_bytes));
        self.emit(self.access(BufferLoadB128, Arg::NONE, from, Arg::NONE));
    }

    pub fn store(&self, from: Data, to: Place) {
        let stores_high_halves = from.is_high() && from.bytes == 2 && DsStoreB16D16Hi.exists_on(self.target);
        if from.skipped_bytes > 0 && !stores_high_halves {
            let low = self.value(from.reg) / (1 << (8 * from.skipped_bytes));
            return self.store(Data::within(low.reg(), 0, from.bytes), to);
        }
        let op = match (to.space, stores_high_halves) {
            (Space::Lds, true) => DsStoreB16D16Hi,
            (Space::Lds, false) => from.pick(1, &[DsStoreB8, DsStoreB16, DsStoreB32, DsStoreB64, DsStoreB128]),
            (Space::Memory { .. }, true) => GlobalStoreD16HiB16,
            (Space::Memory { .. }, false) => {
                from.pick(1, &[GlobalStoreB8, GlobalStoreB16, GlobalStoreB32, GlobalStoreB64, GlobalStoreB128])
            }
            (Space::Buffer { .. }, _) => unreachable!("buffers are only read"),
        };
        self.emit(self.access(op, Arg::NONE, to, from.reg.into()));
    }

    /// A store that every compute unit can load, once [`Builder::await_stores`] has passed.
    pub fn publish(&self, from: Data, to: Place) {
        let op = from.pick(4, &[GlobalStoreB32, GlobalStoreB64, GlobalStoreB128]);
        self.emit_device_wide(self.access(op, Arg::NONE, to, from.reg.into()));
    }

    /// A load that takes no copy from a cache which other compute units do not share.
    pub fn load_published(&self, to: Data, from: Place) {
        let op = to.pick(4, &[GlobalLoadB32, GlobalLoadB64, GlobalLoadB128]);
        self.emit_device_wide(self.access(op, to.reg.into(), from, Arg::NONE));
    }

    pub fn await_stores(&self) {
        self.emit(Instr::wait_for_stores(self.target));
    }

    /// An atomic that is seen by the whole GPU. It returns the old value unless `old` is [`Arg::NONE`].
    pub fn atomic(&self, op: Op, old: Arg, at: Place, operand: Reg) {
        self.emit_device_wide(self.access(op, old, at, operand.into()));
    }

    /// Emits an access with the cache bits of LLVM's relaxed atomics of agent scope.
    fn emit_device_wide(&self, access: Instr) {
        let cache = match self.target.caps.device_scope {
            DeviceScope::ScopeField => DEVICE_SCOPE,
            // Before gfx12 every atomic executes in the shared cache; from then on it must ask to.
            _ if access.op.is_atomic() => 0,
            DeviceScope::Sc1 => SC1,
            DeviceScope::Glc | DeviceScope::GlcDlc if access.dst[0] == Arg::NONE => 0,
            DeviceScope::Glc => GLC,
            DeviceScope::GlcDlc => GLC | DLC,
        };
        self.emit(access.with_mods(|mods| mods.cache = cache));
    }

    fn access(&self, op: Op, dst: Arg, place: Place, data: Arg) -> Instr {
        let cache = if place.is_non_temporal { non_temporal_bits(self.target.family) } else { 0 };
        self.addressed(op, dst, place, data).with_mods(|mods| mods.cache = cache)
    }

    fn addressed(&self, op: Op, dst: Arg, place: Place, data: Arg) -> Instr {
        let Place { mut space, mut base, mut offset_bytes, .. } = place;
        if let (Space::Memory { scalar_base }, false) = (space, op.exists_on(self.target)) {
            let offset = self.value(offset_bytes);
            let address = match scalar_base {
                Some(address) => self.value64(address).plus_product(self.value(base), 1),
                None => self.value64(base),
            };
            return Instr::new(flat(op), dst, (address.plus_product(offset, 1).reg, data));
        }
        if let (Space::Memory { scalar_base }, true) = (&mut space, offset_bytes > MAX_GLOBAL_OFFSET_BYTES) {
            let address = scalar_base.as_mut().unwrap_or(&mut base);
            *address = self.value64(*address).plus_product(self.value(std::mem::take(&mut offset_bytes)), 1).reg;
        }
        let mut instr = Instr { imm: offset_bytes.cast_signed(), ..Instr::new(op, dst, (base, data)) };
        match space {
            Space::Buffer { descriptor, scalar_offset } => {
                instr.src[2..].copy_from_slice(&[descriptor.into(), scalar_offset.map_or(Arg::NULL, Arg::from)]);
            }
            Space::Memory { scalar_base: Some(address) } => instr.src[2] = address.into(),
            Space::Memory { scalar_base: None } => {}
            Space::Lds => {
                instr.src[0] = base.word(offset_bytes / LDS_OFFSET_BYTES).into();
                instr.imm = (offset_bytes % LDS_OFFSET_BYTES).cast_signed();
            }
        }
        instr
    }
}
