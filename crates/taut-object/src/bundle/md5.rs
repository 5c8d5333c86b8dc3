//! MD5 (RFC 1321) of several messages at once.
//!
//! Every step of MD5 waits for the one before, so summing one bundle takes four times as long as inflating it. Two take
//! no longer if their steps alternate, and eight, in the lanes of a vector, take a quarter longer.

use std::array::from_fn;
use std::borrow::Cow;
use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not};
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u32x8};
use md5::{Digest as _, Md5};

pub(super) const LANES: usize = 8;

pub(super) type Digest = [u8; 16];
type Block = [u8; 64];
type State = [u32; 4];

const START: State = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];

/// What each step adds. None of these products is within 0.01 of an integer, so every system's `sin` gives the same.
static SINES: LazyLock<[u32; 64]> =
    LazyLock::new(|| from_fn(|step| ((step as f64 + 1.0).sin().abs() * 2f64.powi(32)) as u32));

/// The digest of each message, which is given in pieces.
pub(super) fn digests(messages: &[Vec<&[u8]>]) -> Vec<Digest> {
    if let [pieces] = messages {
        return vec![pieces.iter().fold(Md5::new(), Md5::chain_update).finalize().into()];
    }
    let mut waiting: Vec<_> = messages.iter().enumerate().map(|(index, pieces)| Lane::new(index, pieces)).collect();
    // The longest start first, so that the lanes end together.
    waiting.sort_by_key(|lane| lane.runs.iter().map(|run| run.len()).sum::<usize>());
    let (mut digests, mut lanes) = (vec![Digest::default(); messages.len()], Vec::new());
    loop {
        lanes.extend(waiting.drain(waiting.len().saturating_sub(LANES - lanes.len())..));
        let Some(count) = lanes.iter().map(|lane: &Lane| lane.ahead().len()).min() else { return digests };
        advance(&mut lanes, count);
        for Lane { index, state, .. } in lanes.extract_if(.., |lane| lane.runs.is_empty()) {
            digests[index].copy_from_slice(state.map(u32::to_le_bytes).as_flattened());
        }
    }
}

/// A message that is being summed.
struct Lane<'a> {
    index: usize,
    state: State,
    /// What is left of it, padding included, in runs of whole blocks. The next run is the last.
    runs: Vec<Cow<'a, [Block]>>,
    /// How many blocks of that run are done.
    done: usize,
}

impl<'a> Lane<'a> {
    fn new(index: usize, pieces: &[&'a [u8]]) -> Self {
        let (mut runs, mut odd_bytes) = (Vec::new(), Vec::new());
        let copied = |bytes: &[u8]| Cow::Owned(bytes.as_chunks().0.to_vec());
        for piece in pieces {
            let missing = odd_bytes.len().next_multiple_of(size_of::<Block>()) - odd_bytes.len();
            let (filling, rest) = piece.split_at(missing.min(piece.len()));
            odd_bytes.extend(filling);
            let (blocks, tail) = rest.as_chunks();
            if !blocks.is_empty() {
                runs.extend([copied(&std::mem::take(&mut odd_bytes)), blocks.into()]);
            }
            odd_bytes.extend(tail);
        }
        let bits = pieces.iter().map(|piece| 8 * piece.len() as u64).sum::<u64>();
        odd_bytes.push(0x80);
        odd_bytes.resize((odd_bytes.len() + 8).next_multiple_of(size_of::<Block>()) - 8, 0);
        odd_bytes.extend(bits.to_le_bytes());
        runs.push(copied(&odd_bytes));
        runs.reverse();
        Self { index, state: START, runs, done: 0 }
    }

    fn ahead(&self) -> &[Block] {
        self.runs.last().map_or(&[], |run| &run[self.done..])
    }
}

/// Sums the next `count` blocks of each lane. Spare lanes repeat the first.
fn advance(lanes: &mut [Lane], count: usize) {
    let all: [_; LANES] = from_fn(|at| lanes.get(at).unwrap_or(&lanes[0]));
    let (mut states, runs) = (all.map(|lane| lane.state), all.map(|lane| &lane.ahead()[..count]));
    match lanes.len() {
        ..=2 => [states[0], states[1]] = sum_pair([states[0], states[1]], [runs[0], runs[1]], &SINES),
        _ => states = dispatch!(Level::new(), simd => sum_vector(simd, states, runs, &SINES)),
    }
    for (lane, state) in lanes.iter_mut().zip(states) {
        (lane.state, lane.done) = (state, lane.done + count);
        if lane.ahead().is_empty() {
            lane.runs.pop();
            lane.done = 0;
        }
    }
}

fn sum_pair(states: [State; 2], runs: [&[Block]; 2], sines: &[u32; 64]) -> [State; 2] {
    let mut states = states.map(|state| state.map(Wrapping));
    for (first, second) in runs[0].iter().zip(runs[1]) {
        let word = |lane: usize, at: usize| Wrapping(u32::from_le_bytes([first, second][lane].as_chunks().0[at]));
        sum_block(&mut states, word, sines);
    }
    states.map(|state| state.map(|word| word.0))
}

/// The runs are equally long.
#[inline(always)]
fn sum_vector<S: Simd>(simd: S, states: [State; LANES], runs: [&[Block]; LANES], sines: &[u32; 64]) -> [State; LANES] {
    let mut state = [[0, 1, 2, 3].map(|word| u32x8::load_array(simd, states.map(|state| state[word])))];
    for at in 0..runs[0].len() {
        let mut words = [[state[0][0]; LANES]; 2];
        for (lane, run) in runs.iter().enumerate() {
            for (half, bytes) in words.iter_mut().zip(run[at].as_chunks::<32>().0) {
                let native: u32x8<S> = u8x32::load_array_ref(simd, bytes).bitcast();
                half[lane] = if cfg!(target_endian = "big") { native.swap_bytes() } else { native };
            }
        }
        let words = [transposed(words[0]), transposed(words[1])];
        sum_block(&mut state, |_, at| words[at / LANES][at % LANES], sines);
    }
    let words = state[0].map(SimdBase::to_array);
    from_fn(|lane| words.map(|word| word[lane]))
}

#[inline(always)]
fn transposed<S: Simd>(mut rows: [u32x8<S>; LANES]) -> [u32x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let old = rows;
        for at in 0..LANES / 2 {
            (rows[2 * at], rows[2 * at + 1]) = old[at].interleave(old[at + LANES / 2]);
        }
    }
    rows
}

/// A word of one message, or of each in a vector.
trait Word:
    Copy + Add<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    fn plus(self, constant: u32) -> Self;
    fn rotated(self, bits: u32) -> Self;
}

impl Word for Wrapping<u32> {
    fn plus(self, constant: u32) -> Self {
        self + Self(constant)
    }

    fn rotated(self, bits: u32) -> Self {
        Self(self.0.rotate_left(bits))
    }
}

impl<S: Simd> Word for u32x8<S> {
    #[inline(always)]
    fn plus(self, constant: u32) -> Self {
        self + constant
    }

    #[inline(always)]
    fn rotated(self, bits: u32) -> Self {
        self << bits | self >> (32 - bits)
    }
}

/// `word` is told which state's block, and which of its words.
#[inline(always)]
fn sum_block<W: Word, const N: usize>(states: &mut [[W; 4]; N], word: impl Fn(usize, usize) -> W, sines: &[u32; 64]) {
    let old = *states;
    round::<0, W, N>(states, &word, sines);
    round::<1, W, N>(states, &word, sines);
    round::<2, W, N>(states, &word, sines);
    round::<3, W, N>(states, &word, sines);
    for (new, &old) in states.as_flattened_mut().iter_mut().zip(old.as_flattened()) {
        *new = *new + old;
    }
}

#[inline(always)]
fn round<const ROUND: usize, W: Word, const N: usize>(
    states: &mut [[W; 4]; N],
    word: &impl Fn(usize, usize) -> W,
    sines: &[u32; 64],
) {
    let shifts = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]][ROUND];
    for group in 4 * ROUND..4 * (ROUND + 1) {
        for (step, shift) in (4 * group..).zip(shifts) {
            for (which, state) in states.iter_mut().enumerate() {
                let [a, b, c, d] = *state;
                let sum = a + word(which, [step, 5 * step + 1, 3 * step + 5, 7 * step][ROUND] % 16).plus(sines[step]);
                // Only `b` comes from the step before, so it is used last.
                let sum = match ROUND {
                    0 => sum + ((c ^ d) & b ^ d),
                    1 => sum + (c & !d) + (b & d),
                    2 => sum + (c ^ d ^ b),
                    _ => sum + (c ^ (b | !d)),
                };
                *state = [d, b + sum.rotated(shift), b, c];
            }
        }
    }
}
