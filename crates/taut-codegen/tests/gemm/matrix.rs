//! Batches of matrices in emulated memory, with nothing to spare around them.

use half::{bf16, f16};
use taut_catalog::{Batching, DataType};
use taut_emu::Memory;

/// Real and imaginary parts. Every value in these tests is exact in `f64`.
pub type Number = [f64; 2];

/// NaN in every float type, so that reading padding spoils a result.
const PADDING: u8 = 0xff;

pub fn encode(kind: DataType, [re, im]: Number) -> Vec<u8> {
    match kind {
        DataType::F32 => (re as f32).to_le_bytes().into(),
        DataType::F64 => re.to_le_bytes().into(),
        DataType::F16 => f16::from_f64(re).to_le_bytes().into(),
        DataType::Bf16 => bf16::from_f64(re).to_le_bytes().into(),
        DataType::I8 => (re as i8).to_le_bytes().into(),
        DataType::I32 => (re as i64 as i32).to_le_bytes().into(),
        DataType::ComplexF32 | DataType::ComplexF64 => [re, im].map(|part| encode(kind.real(), [part, 0.0])).concat(),
    }
}

pub fn decode(kind: DataType, bytes: &[u8]) -> Number {
    let real = match kind {
        DataType::F32 => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        DataType::F64 => f64::from_le_bytes(bytes.try_into().unwrap()),
        DataType::F16 => f16::from_le_bytes(bytes.try_into().unwrap()).into(),
        DataType::Bf16 => bf16::from_le_bytes(bytes.try_into().unwrap()).into(),
        DataType::I8 => bytes[0].cast_signed().into(),
        DataType::I32 => i32::from_le_bytes(bytes.try_into().unwrap()).into(),
        DataType::ComplexF32 | DataType::ComplexF64 => {
            let (re, im) = bytes.split_at(bytes.len() / 2);
            return [re, im].map(|part| decode(kind.real(), part)[0]);
        }
    };
    [real, 0.0]
}

/// The values of a batch: `[batch][column][row]`.
pub type Values = Vec<Vec<Vec<Number>>>;

/// Each matrix starts one element into its memory, so it is aligned no further, and ends where its memory does.
#[derive(Clone, Default)]
pub struct Stored {
    /// As the kernel's arguments give them.
    pub pointer: u64,
    pub offset: u64,
    pub ld: u32,
    pub stride: u32,
    starts: Vec<u64>,
}

impl Stored {
    pub fn new(memory: &Memory, kind: DataType, values: &Values, ld: u32, batching: Batching) -> Self {
        let (size, columns, rows) = (u64::from(kind.bytes()), values[0].len() as u64, values[0][0].len() as u64);
        let span = 1 + u64::from(ld) * (columns - 1) + rows;
        let allocate = |count: u64| memory.allocate((count * span * size) as usize).unwrap();
        let batch = values.len() as u64;
        let (bases, pointer): (Vec<_>, _) = match batching {
            Batching::Strided => {
                let base = allocate(batch);
                ((0..batch).map(|index| base + index * span * size).collect(), base + size)
            }
            Batching::Pointers => {
                let bases: Vec<_> = (0..batch).map(|_| allocate(1)).collect();
                let list: Vec<_> = bases.iter().flat_map(|base| base.to_le_bytes()).collect();
                (bases, memory.upload(&list).unwrap())
            }
        };
        let starts = bases.iter().map(|base| base + size).collect();
        let stored = Self { pointer, offset: 1, ld, stride: span as u32, starts };
        for (address, column, gap_bytes) in stored.columns(kind, values) {
            let elements = column.iter().flat_map(|&number| encode(kind, number));
            memory.write(address, &elements.chain(vec![PADDING; gap_bytes]).collect::<Vec<_>>()).unwrap();
        }
        stored
    }

    /// Each column's address, its values, and how many bytes of the padding after it are watched.
    fn columns<'v>(&self, kind: DataType, values: &'v Values) -> impl Iterator<Item = (u64, &'v [Number], usize)> {
        let (ld, size) = (self.ld as usize, kind.bytes() as usize);
        self.starts.iter().zip(values).flat_map(move |(&start, matrix)| {
            matrix.iter().enumerate().map(move |(index, column)| {
                let gap = if index + 1 == matrix.len() { 0 } else { (ld - column.len()).min(32) };
                (start + (index * ld * size) as u64, &column[..], gap * size)
            })
        })
    }

    /// The first difference from `expected`, rounded to the matrix's type, or the first padding that was written.
    pub fn compare(&self, memory: &Memory, kind: DataType, expected: &Values) -> Result<(), String> {
        let size = kind.bytes() as usize;
        for (index, (address, column, gap_bytes)) in self.columns(kind, expected).enumerate() {
            let mut bytes = vec![0; column.len() * size + gap_bytes];
            memory.read(address, &mut bytes).unwrap();
            let (elements, gap) = bytes.split_at(column.len() * size);
            for (row, (found, &exact)) in elements.chunks(size).zip(column).enumerate() {
                let (found, wanted) = (decode(kind, found), decode(kind, &encode(kind, exact)));
                if !found
                    .iter()
                    .zip(wanted)
                    .all(|(&found, wanted)| found == wanted || found.is_nan() && wanted.is_nan())
                {
                    return Err(format!("row {row} of column {index} is {found:?}, not {wanted:?}"));
                }
            }
            if gap.iter().any(|&byte| byte != PADDING) {
                return Err(format!("the padding after column {index} was written"));
            }
        }
        Ok(())
    }
}
