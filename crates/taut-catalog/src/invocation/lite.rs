//! The launches that hipBLASLt and hipSPARSELt make. Their arguments are packed, with no padding.

use super::packer::workspace;
use super::{IN_ONE_KERNEL, Invocation, Unlaunchable, gemm};
use crate::lite::SYNCHRONIZER_WORDS;
use crate::{
    Activations, Along, Call, DataType, Gradient, InternalArguments, LiteMapping, LiteSignature, Matrix, Scales,
    SizeMapping, Solution, USER_RECORD_BYTES,
};

const HELPER_THREADS: u32 = 256;

/// Who lays out the GEMMs of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Records {
    Host = 1,
    Caller = 2,
}

/// A solution's parts, as these hosts need them.
#[derive(Clone, Copy)]
pub(super) struct Host<'a> {
    solution: &'a Solution,
    signature: &'a LiteSignature,
    mapping: &'a SizeMapping,
    lite: &'a LiteMapping,
    header: InternalArguments,
}

#[derive(Default)]
struct Buffer(Vec<u8>);

impl Buffer {
    fn words(&mut self, words: &[u32]) {
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    fn longs(&mut self, longs: &[u64]) {
        self.0.extend(longs.iter().flat_map(|long| long.to_le_bytes()));
    }

    fn pointers(&mut self, matrices: &[(Matrix, DataType)]) {
        for (matrix, kind) in matrices {
            self.longs(&[matrix.address.wrapping_add(matrix.offset.wrapping_mul(kind.bytes().into()))]);
        }
    }

    fn strides(&mut self, matrices: &[Matrix]) {
        matrices.iter().for_each(|matrix| self.words(&[matrix.ld, matrix.stride as u32]));
    }

    fn scalars(&mut self, kind: DataType, values: &[f64]) {
        values.iter().for_each(|&value| kind.encode([value, 0.0], &mut self.0));
    }
}

impl<'a> Host<'a> {
    pub fn of(solution: &'a Solution) -> Result<Self, Unlaunchable> {
        let lacks = Unlaunchable::Incomplete;
        let (signature, mapping) = (&solution.problem_type, &solution.size_mapping);
        let host = Self {
            solution,
            signature: signature.lite.as_ref().ok_or(lacks("problemType"))?,
            mapping,
            lite: mapping.lite.as_ref().ok_or(lacks("sizeMapping"))?,
            header: solution.internal_args_support.ok_or(lacks("internalArgsSupport"))?,
        };
        let is_active = host.signature.activation_type != Activations::None;
        let obstacles = [
            (!host.header.use_universal_args, "useUniversalArgs: false"),
            (host.header.version > 2, "version: 3"),
            (host.header.use_sfc, "useSFC"),
            (!signature.strided_batched, "stridedBatched: false"),
            (signature.use_initial_strides_ab || signature.use_initial_strides_cd, "useInitialStrides"),
            (is_active && !host.lite.activation_fused, "activationFused: false"),
            (is_active && host.signature.activation_arg_length != 2, "activationArgLength"),
        ];
        obstacles
            .into_iter()
            .find(|&(applies, _)| applies)
            .map_or(Ok(host), |(_, key)| Err(Unlaunchable::Unsupported(key)))
    }

    fn tiles(self, call: &Call) -> [u32; 3] {
        let ([m, n, batch, _], [tile_m, tile_n, _]) =
            (call.sizes, self.mapping.macro_tile.map(|side| side.max(1).into()));
        [m.div_ceil(tile_m), n.div_ceil(tile_n), batch]
    }

    /// The workgroups that share K.
    pub fn ways(self, call: &Call) -> u32 {
        if let Some(ways) = call.extras.ways.or(self.mapping.global_split_u.try_into().ok()) {
            return ways.max(1).into();
        }
        let (tiles, [_, _, batch, k]) = (product(self.tiles(call)).max(1), call.sizes);
        let words = self.lite.synchronizer_size_per_wg.saturating_mul(tiles).saturating_mul(batch).max(1);
        (call.multiprocessors / tiles)
            .min(k / u32::from(self.mapping.depth_u.max(1)) / 3)
            .min(SYNCHRONIZER_WORDS / words)
            .max(1)
    }

    /// The real host chooses the grid and the ways by a model of its own. This takes the ways from the call, and without
    /// them a workgroup for each multiprocessor.
    fn stream_k_grid(self, call: &Call) -> Option<u32> {
        (self.mapping.stream_k != 0).then(|| match self.ways(call) {
            1 => call.multiprocessors.max(1),
            ways => product(self.tiles(call)).saturating_mul(ways),
        })
    }

    /// The two words after the first are for dividing by it, which our kernels do for themselves.
    fn stream_k_words(self, call: &Call, grid: u32) -> [u32; 7] {
        let (tiles, steps) = (product(self.tiles(call)), call.sizes[3].div_ceil(self.mapping.depth_u.into()).max(1));
        let shared = if tiles >= grid { grid + tiles % grid } else { tiles };
        let [each, shared] = match self.ways(call) {
            1 => [shared.wrapping_mul(steps) / grid, shared],
            ways => [steps / ways, ways],
        };
        [steps, 0, 0, tiles.wrapping_mul(steps), each, grid, shared]
    }

    pub fn workspace_bytes(self, call: &Call) -> u64 {
        let ([x, y, batch], [tile_m, tile_n, _]) = (self.tiles(call), self.mapping.macro_tile.map(u32::from));
        let (ways, uses) = (self.ways(call), call.problem.lite.unwrap_or_default());
        let all = |factors: &[u32]| factors.iter().fold(1_u64, |all, &factor| all.saturating_mul(factor.into()));
        let slices = all(&[x, tile_m, y, tile_n, batch, self.mapping.workspace_size_per_elem_c, ways]);
        let parts = self.stream_k_grid(call).filter(|&grid| ways == 1 && !product([x, y, batch]).is_multiple_of(grid));
        let parts = parts.map_or(0, |grid| all(&[tile_m, tile_n, self.mapping.workspace_size_per_elem_c, grid]));
        let for_bias = call.outputs().saturating_mul(self.lite.workspace_size_per_elem_bias.into());
        let needs = [
            (ways > 1, slices),
            (parts > 0, parts),
            (ways == 1 && uses.gradient == Some(Gradient::Result) && uses.bias.is_some(), for_bias),
            (self.signature.output_amax_d, all(&[x, y, batch, 4])),
        ];
        needs.into_iter().filter(|&(applies, _)| applies).fold(0, |all, (_, bytes)| all.saturating_add(bytes))
    }

    pub fn invocations(self, call: &Call) -> Result<Vec<Invocation>, Unlaunchable> {
        let (ways, [x, y, z]) = (self.ways(call), self.tiles(call));
        let sums_itself = self.mapping.global_accumulation == IN_ONE_KERNEL;
        if self.signature.grouped_gemm {
            return Err(Unlaunchable::Unsupported("groupedGemm"));
        } else if ways > 1 && (!self.mapping.has_slices() && !sums_itself || self.signature.use_gradient) {
            return Err(Unlaunchable::Unsupported("globalSplitU, and no slices or a gradient"));
        }
        let groups = [x, y.wrapping_mul(ways), z];
        let groups = if self.header.version > 0 && !call.keeps_grid_apart { [product(groups), 1, 1] } else { groups };
        let groups = self.stream_k_grid(call).map_or(groups, |grid| [grid, 1, 1]);
        let mut buffer = self.header(1, groups[0], call);
        self.record(&mut buffer, call);
        let sums_rows = self.sums_rows(call).then(|| self.row_sums(call));
        Ok([Some(self.main(groups, buffer)), (ways > 1 && !sums_itself).then(|| self.finish(call)), sums_rows]
            .into_iter()
            .flatten()
            .collect())
    }

    /// The one launch of a group, and the bytes that it must find at `address`.
    pub fn grouped(
        self,
        calls: &[Call],
        records: Records,
        address: u64,
    ) -> Result<(Invocation, Vec<u8>), Unlaunchable> {
        let first = calls.first().ok_or(Unlaunchable::OutOfRange("groupedGemm"))?;
        if self.ways(first) > 1 {
            return Err(Unlaunchable::Unsupported("groupedGemm and globalSplitU"));
        }
        let (mut block, mut groups) = (Buffer::default(), 0_u32);
        for call in calls {
            block.words(if records == Records::Host { std::slice::from_ref(&groups) } else { &[] });
            groups = groups.wrapping_add(product(self.tiles(call)));
        }
        for call in calls {
            if records == Records::Host { self.record(&mut block, call) } else { user_record(&mut block, call) }
        }
        let mut buffer = self.header(calls.len() as u32 | (records as u32) << 30, groups, first);
        buffer.longs(&[address, first.extras.synchronizer, first.workspace]);
        Ok((self.main([groups, 1, 1], buffer), block.0))
    }

    fn main(self, groups: [u32; 3], arguments: Buffer) -> Invocation {
        let (kernel, threads) = (self.solution.kernel().into(), gemm::threads(self.mapping));
        Invocation { kernel, groups, threads, arguments: arguments.0 }
    }

    fn header(self, count: u32, groups: u32, call: &Call) -> Buffer {
        let (Self { mapping, lite, header, .. }, ways) = (self, self.ways(call));
        let band = if header.wgm { i32::from(mapping.work_group_mapping).cast_unsigned() } else { 0 };
        let stagger = u32::from(mapping.stagger_u & 0xff)
            | u32::from(mapping.stagger_stride_shift & 0x1f) << 8
            | u32::from(lite.stagger_u_mapping) << 13;
        let stagger = if header.stagger_u { stagger << 16 } else { 0 };
        let order = u32::from(lite.global_split_u_coalesced) << 15
            | u32::from(lite.global_split_u_work_group_mapping_round_robin) << 14;
        let die_group = u32::try_from(lite.work_group_mapping_xcc_group).unwrap_or(call.multiprocessors);
        let dies = if header.wgm { die_group << 22 | lite.work_group_mapping_xcc.cast_unsigned() << 16 } else { 0 };
        let mut buffer = Buffer::default();
        match header.version {
            0 => buffer.words(&[count, stagger | (band & 0xff) << 8 | ways]),
            1 => buffer.words(&[count, stagger | ways, band, groups]),
            _ => buffer.words(&[count, stagger | order | ways, dies | band & 0xffff, groups]),
        }
        buffer
    }

    fn record(self, buffer: &mut Buffer, call: &Call) {
        let (Call { a, b, extras, .. }, signature, precision) = (*call, self.signature, call.problem.precision);
        let [d, c] = if self.ways(call) > 1 { [workspace(call); 2] } else { [call.d, call.c] };
        let metadata = &[extras.metadata][..usize::from(signature.sparse != 0)];
        buffer.words(&call.sizes);
        buffer.pointers(&[(d, precision.output), (c, precision.output), (a, precision.input), (b, precision.input_b)]);
        metadata.iter().for_each(|&matrix| buffer.pointers(&[(matrix, DataType::I8)]));
        let stream_k_grid = self.stream_k_grid(call);
        if stream_k_grid.is_some() {
            buffer.longs(&[call.workspace, if self.ways(call) > 1 { 0 } else { extras.synchronizer }]);
        }
        buffer.strides(&[&[d, c, a, b], metadata].concat());
        buffer.scalars(
            precision.scalar,
            &[call.alpha[0], call.beta[0]][..1 + usize::from(self.solution.problem_type.use_beta)],
        );
        stream_k_grid.into_iter().for_each(|grid| buffer.words(&self.stream_k_words(call, grid)));
        self.scales(buffer, call);
        if self.signature.use_bias.is_some()
            && call.problem.lite.is_some_and(|lite| lite.gradient == Some(Gradient::Result))
        {
            buffer.longs(&[if self.sums_rows(call) { call.workspace } else { 0 }]);
        } else if signature.use_bias.is_some() {
            buffer.pointers(&[bias(call)]);
            buffer.words(&[bias(call).1.lite_code(), extras.bias.stride as u32]);
        }
        if [signature.use_bias, signature.use_scale_alpha_vec].contains(&Along::Either) {
            buffer.words(&[extras.vectors_along_columns.into()]);
        }
        if signature.use_e {
            buffer.pointers(&[aux(call)]);
            buffer.strides(&[extras.e]);
        }
        self.activation(buffer, call);
        if signature.output_amax_d {
            buffer.longs(&[extras.amax, call.workspace, extras.synchronizer]);
        }
        if self.mapping.global_accumulation == IN_ONE_KERNEL {
            buffer.pointers(&[(call.d, precision.output)]);
            buffer.longs(&[extras.synchronizer]);
            buffer.words(&[0]);
        }
    }

    fn scales(self, buffer: &mut Buffer, call: &Call) {
        let (signature, [a, b, c, d]) = (self.signature, call.extras.scales);
        let (ab, alpha) = (signature.use_scale_ab != Scales::None, signature.use_scale_alpha_vec.is_some());
        let all = [
            (ab, a),
            (ab, b),
            (signature.use_scale_cd, c),
            (signature.use_scale_cd, d),
            (alpha, call.extras.alpha_vector),
        ];
        all.into_iter().filter(|&(is_sent, _)| is_sent).for_each(|(_, address)| buffer.longs(&[address]));
    }

    fn activation(self, buffer: &mut Buffer, call: &Call) {
        if self.signature.activation_type != Activations::None {
            buffer.scalars(call.problem.precision.scalar, &call.extras.parameters);
            buffer.words(&[call.extras.activation as u32]);
        }
    }

    /// Sums the slices, and applies the epilogue.
    fn finish(self, call: &Call) -> Invocation {
        let (Call { sizes: [m, n, batch, _], extras, .. }, signature, precision) =
            (*call, self.signature, call.problem.precision);
        let (has_bias, has_e) = (signature.use_bias.is_some(), usize::from(signature.use_e));
        let mut buffer = Buffer::default();
        buffer.pointers(&[aux(call)][..has_e]);
        buffer.pointers(&[call.d, workspace(call), call.c].map(|matrix| (matrix, precision.output)));
        buffer.pointers(&[bias(call)][..has_bias.into()]);
        self.scales(&mut buffer, call);
        buffer.scalars(precision.scalar, &[call.alpha[0], call.beta[0]]);
        self.activation(&mut buffer, call);
        buffer.strides(&[extras.e, call.d, workspace(call), call.c][1 - has_e..]);
        buffer.words(&[extras.bias.stride as u32][..has_bias.into()]);
        buffer.words(&[m, n, batch, self.ways(call)]);
        if signature.use_bias == Along::Either || signature.use_scale_alpha_vec.is_some() {
            buffer.words(&[extras.vectors_along_columns.into()]);
        }
        let widest = if call.outputs() <= 2048 {
            1
        } else if precision.input == DataType::F64 {
            2
        } else {
            4
        };
        let width = widest.min(1 << m.trailing_zeros().min(2));
        let groups = [call.outputs().div_ceil((HELPER_THREADS * width).into()) as u32, 1, 1];
        Invocation { kernel: self.finish_name(call, width), groups, threads: HELPER_THREADS, arguments: buffer.0 }
    }

    fn finish_name(self, call: &Call, width: u32) -> String {
        let (signature, precision) = (self.signature, call.problem.precision);
        let direction = signature.use_bias.max(signature.use_scale_alpha_vec);
        let parts = [
            (signature.use_bias.is_some(), "_Bias", Some(bias(call).1)),
            (direction == Along::Columns, "_FDN", None),
            (direction == Along::Either, "_FDMN", None),
            (signature.use_e, "_Aux", Some(aux(call).1)),
            (signature.activation_type == Activations::All, "_A", Some(precision.scalar)),
            (signature.activation_type == Activations::Hipblaslt, "_HA", Some(precision.scalar)),
            (signature.use_scale_ab == Scales::Scalar, "_ScaleAB", None),
            (signature.use_scale_ab == Scales::Vector, "_ScaleABVec", None),
            (signature.use_scale_cd, "_ScaleCD", None),
            (signature.use_scale_alpha_vec.is_some(), "_ScaleAlphaVec", None),
        ];
        let parts = parts
            .into_iter()
            .filter(|part| part.0)
            .flat_map(|(_, word, kind)| [word, kind.map_or("", DataType::lite_letter)]);
        let ways = self.ways(call).next_power_of_two().min(self.lite.global_split_u_pgr.into());
        let [sums, output] = [precision.accumulator(), precision.output].map(DataType::lite_letter);
        format!("Cijk_{sums}{output}{}_PostGSU{ways}_VW{width}", parts.collect::<String>())
    }

    fn sums_rows(self, call: &Call) -> bool {
        call.extras.bias.address != 0 && call.problem.lite.is_some_and(|lite| lite.gradient == Some(Gradient::Result))
    }

    /// Sums what the main kernel left in the workspace into the bias. It takes no notice of batches after the first.
    fn row_sums(self, call: &Call) -> Invocation {
        let [m, n, ..] = call.sizes;
        let (threads, width) = if n >= 8192 { (1024, 4) } else { (HELPER_THREADS, 1) };
        let across = (n & !1).clamp(1, 32);
        let mut buffer = Buffer::default();
        buffer.longs(&[call.workspace]);
        buffer.pointers(&[bias(call)]);
        buffer.words(&[m, n, m]);
        let (down, [kind, scalar]) =
            (threads / across, [bias(call).1, call.problem.precision.scalar].map(DataType::lite_letter));
        let kernel = format!("Dijk_{kind}{scalar}_MT{down}x{across}_VW{width}_Reduction");
        Invocation { kernel, groups: [m.div_ceil(down * width), 1, 1], threads, arguments: buffer.0 }
    }
}

fn user_record(buffer: &mut Buffer, call: &Call) {
    let (Call { a, b, c, d, extras, .. }, precision, start) = (*call, call.problem.precision, buffer.0.len());
    buffer.words(&call.sizes);
    buffer.pointers(&[(d, precision.output), (c, precision.output), (a, precision.input), (b, precision.input_b)]);
    buffer.strides(&[d, c, a, b]);
    for [scalar, _] in [call.alpha, call.beta] {
        let end = buffer.0.len() + 16;
        buffer.scalars(precision.scalar, &[scalar]);
        buffer.0.resize(end, 0);
    }
    buffer.longs(&extras.scales);
    buffer.longs(&[extras.alpha_vector]);
    buffer.pointers(&[bias(call)]);
    buffer.words(&[bias(call).1.lite_code(), extras.bias.stride as u32]);
    buffer.pointers(&[aux(call)]);
    buffer.strides(&[extras.e]);
    buffer.scalars(DataType::F32, &extras.parameters);
    buffer.words(&[extras.activation as u32]);
    debug_assert_eq!(buffer.0.len() - start, USER_RECORD_BYTES as usize);
}

fn bias(call: &Call) -> (Matrix, DataType) {
    (call.extras.bias, call.extras.bias_type.unwrap_or(call.problem.precision.scalar))
}

fn aux(call: &Call) -> (Matrix, DataType) {
    (call.extras.e, call.problem.lite.and_then(|lite| lite.aux).unwrap_or(call.problem.precision.output))
}

fn product(sides: [u32; 3]) -> u32 {
    sides.into_iter().fold(1, u32::saturating_mul)
}
