//! Launches our kernels on the emulator as rocBLAS would, and compares the result with a plain reference.

use rand::Rng;
use rand::rngs::SmallRng;
use taut_catalog::{Accumulation, DataType, Field, ProblemType, Split, Transpose};
use taut_codegen::{Geometry, Kernel, KernelSpec, generate};
use taut_emu::{Gpu, Launch, Settings};
use taut_isa::Target;
use taut_object::{NewKernel, Parameter, ParameterKind};

use crate::matrix::{Number, Stored, Values, encode};

#[derive(Clone, Debug)]
pub struct Case {
    pub target: &'static Target,
    pub problem: ProblemType,
    /// `None` for the direct kernel.
    pub geometry: Option<Geometry>,
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub batch: u32,
    /// Added to the leading dimensions of A, B, C and D.
    pub padding: [u32; 4],
    pub alpha: Number,
    pub beta: Number,
    pub d_is_c: bool,
    pub settings: Settings,
    /// What to run in place of the generated GEMM kernel.
    pub replacement: Option<Kernel>,
}

/// A, B, C and D on the device, and the scalars that a launch is given.
#[derive(Clone)]
struct Operands {
    matrices: [Stored; 4],
    workspace: u64,
    scalars: [Number; 2],
    splits: u32,
}

const PERSISTENT_GRID: u32 = 3;

fn times([a, b]: Number, [c, d]: Number) -> Number {
    [a * c - b * d, a * d + b * c]
}

fn plus([a, b]: Number, [c, d]: Number) -> Number {
    [a + c, b + d]
}

impl Case {
    /// Runs on small integers, for which every order of summing gives the same result.
    pub fn run(&self, rng: &mut SmallRng) -> Result<(), String> {
        let input = self.problem.precision.input;
        let reach = if input == DataType::I8 { -128..=127 } else { -2..=2 };
        let mut draw = || f64::from(rng.random_range(reach.clone()));
        self.run_on(|_| [draw(), if input.is_complex() { draw() } else { 0.0 }])
    }

    /// `element` is asked for each element of A (0), B (1) and C (2). What must not be read is null.
    pub fn run_on(&self, mut element: impl FnMut(usize) -> Number) -> Result<(), String> {
        let Self { problem, m, n, k, .. } = *self;
        let shapes = [
            if problem.a_runs_along_k() { (k, m) } else { (m, k) },
            if problem.b_runs_along_k() { (k, n) } else { (n, k) },
            (m, n),
        ];
        let [a, b, c] = [0, 1, 2].map(|which| -> Values {
            let (rows, columns) = shapes[which];
            let mut matrix = |_| (0..columns).map(|_| (0..rows).map(|_| element(which)).collect()).collect();
            (0..self.batch).map(&mut matrix).collect()
        });

        let gpu = Gpu::with_settings(self.target, self.settings);
        let (input, output) = (problem.precision.input, problem.precision.output);
        let store = |wanted: bool, kind, values: &Values, rows: u32, padding: u32| match wanted {
            true => Stored::new(gpu.memory(), kind, values, rows + padding, problem.batching),
            false => Stored::default(),
        };
        let has_factors = k > 0 && self.alpha != [0.0; 2];
        let stored_c = store(self.beta != [0.0; 2] || self.d_is_c, output, &c, m, self.padding[2]);
        let stored_d = if self.d_is_c { stored_c.clone() } else { store(true, output, &c, m, self.padding[3]) };
        let stored_a = store(has_factors, input, &a, shapes[0].0, self.padding[0]);
        let stored_b = store(has_factors, input, &b, shapes[1].0, self.padding[1]);
        let matrices = [stored_a, stored_b, stored_c, stored_d.clone()];
        self.launch_all(&gpu, Operands { matrices, workspace: 0, scalars: [self.alpha, self.beta], splits: 1 })?;
        stored_d.compare(gpu.memory(), output, &self.reference(&a, &b, &c))
    }

    fn reference(&self, a: &Values, b: &Values, c: &Values) -> Values {
        let at = |matrix: &[Vec<Number>], form, row: usize, column: usize| match form {
            Transpose::Plain => matrix[column][row],
            Transpose::Transposed => matrix[row][column],
            Transpose::Conjugated => [matrix[row][column][0], -matrix[row][column][1]],
        };
        let scaled = |scalar: Number, number| if scalar == [0.0; 2] { scalar } else { times(scalar, number) };
        let mut d = c.clone();
        for (batch, matrix) in d.iter_mut().enumerate() {
            for (j, column) in matrix.iter_mut().enumerate() {
                for (i, element) in column.iter_mut().enumerate() {
                    let term = |l| times(at(&a[batch], self.problem.a, i, l), at(&b[batch], self.problem.b, l, j));
                    let sum = (0..self.k as usize).map(term).fold([0.0; 2], plus);
                    *element = plus(scaled(self.alpha, sum), scaled(self.beta, *element));
                }
            }
        }
        if !self.problem.precision.output.is_complex() {
            d.iter_mut().flatten().flatten().for_each(|element| element[1] = 0.0);
        }
        d
    }

    fn launch_all(&self, gpu: &Gpu, mut operands: Operands) -> Result<(), String> {
        let Self { problem, m, n, batch, .. } = *self;
        let Some(geometry) = self.geometry else {
            return self.launch(gpu, KernelSpec::Direct(problem), [PERSISTENT_GRID, 1, 1], &operands);
        };
        let ways = geometry.split.map_or(1, |split| split.ways.into());
        let grid = [m.div_ceil(geometry.m.into()), n.div_ceil(geometry.n.into()) * ways, batch];
        let gemm = |operands: &Operands| self.launch(gpu, KernelSpec::Tiled(problem, geometry), grid, operands);
        let Some(Split { accumulation, .. }) = geometry.split else { return gemm(&operands) };

        let ProblemType { precision, batching, .. } = problem;
        let flat_grid = |width: u8| [(m * n * batch).div_ceil(256 * u32::from(width)), 1, 1];
        let scale = |into_workspace, operands: &Operands| {
            self.launch(gpu, KernelSpec::Scale { precision, batching, into_workspace }, flat_grid(1), operands)
        };
        if accumulation == Accumulation::AtomicInD {
            return scale(false, &operands).and_then(|()| gemm(&operands));
        }
        operands.splits = if accumulation == Accumulation::Slices { ways } else { 1 };
        operands.workspace =
            gpu.memory().allocate((m * n * batch * operands.splits * precision.sum().bytes()) as usize).unwrap();
        let mut in_workspace = operands.clone();
        let d = &mut in_workspace.matrices[3];
        (d.pointer, d.ld, d.stride) = (operands.workspace, m, m * n);
        if accumulation == Accumulation::AtomicInWorkspace {
            scale(true, &in_workspace)?;
            operands.scalars = [[1.0, 0.0], [0.0; 2]];
        }
        gemm(&in_workspace)?;
        let width = 2 - (m % 2) as u8;
        self.launch(gpu, KernelSpec::Reduce { precision, batching, width }, flat_grid(width), &operands)
    }

    fn launch(&self, gpu: &Gpu, spec: KernelSpec, groups: [u32; 3], operands: &Operands) -> Result<(), String> {
        let (name, arguments) = (spec.to_string(), spec.arguments());
        let replacement = self.replacement.clone().filter(|_| matches!(spec, KernelSpec::Tiled(..)));
        let kernel = replacement.unwrap_or_else(|| generate(&spec, self.target).unwrap());
        let mut buffer = vec![0; arguments.bytes() as usize];
        for argument in arguments.iter() {
            let value = self.argument(argument.field, operands);
            let bytes = value.iter().cycle().take(argument.bytes as usize);
            buffer[argument.offset as usize..].iter_mut().zip(bytes).for_each(|(to, &from)| *to = from);
        }
        let parameters =
            arguments.iter().map(|a| Parameter { offset: a.offset, bytes: a.bytes, kind: ParameterKind::Value });
        let image = NewKernel {
            names: vec![&name],
            code: &kernel.code,
            vgprs: kernel.vgprs,
            sgprs: kernel.sgprs,
            user_sgprs: kernel.user_sgprs,
            lds_bytes: kernel.lds_bytes,
            threads: spec.threads().into(),
            parameters: parameters.collect(),
        };
        let module = gpu.load(&taut_object::write(self.target, &[image]).unwrap()).unwrap();
        let launch =
            Launch { groups, threads: [spec.threads().into(), 1, 1], arguments: &buffer, dynamic_lds_bytes: 0 };
        gpu.launch(&module.kernel(&name).unwrap(), &launch).map(drop).map_err(|fault| fault.to_string())
    }

    fn argument(&self, field: Field, operands: &Operands) -> Vec<u8> {
        let [a, b, c, d] = &operands.matrices;
        let number = match field {
            Field::Alpha => return encode(self.problem.precision.scalar, operands.scalars[0]),
            Field::Beta => return encode(self.problem.precision.scalar, operands.scalars[1]),
            Field::A => a.pointer,
            Field::B => b.pointer,
            Field::C => c.pointer,
            Field::D => d.pointer,
            Field::Workspace => operands.workspace,
            Field::OffsetA => a.offset,
            Field::OffsetB => b.offset,
            Field::OffsetC => c.offset,
            Field::OffsetD => d.offset,
            Field::Lda => a.ld.into(),
            Field::Ldb => b.ld.into(),
            Field::Ldc => c.ld.into(),
            Field::Ldd => d.ld.into(),
            Field::StrideA => a.stride.into(),
            Field::StrideB => b.stride.into(),
            Field::StrideC => c.stride.into(),
            Field::StrideD => d.stride.into(),
            Field::M => self.m.into(),
            Field::N => self.n.into(),
            Field::K => self.k.into(),
            Field::Batch => self.batch.into(),
            Field::Grid => PERSISTENT_GRID.into(),
            Field::Splits => operands.splits.into(),
            Field::TilesM | Field::TilesN | Field::Unused => u64::MAX,
        };
        number.to_le_bytes().into()
    }
}
