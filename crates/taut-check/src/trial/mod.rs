//! One GEMM from start to end: operands in, the host's launches, and all memory compared with the reference.

mod chance;
mod stored;
mod values;

use std::fmt;

use taut_catalog::{Call, DataType, Invocation, Matrix, Number, ProblemType, Sizes, Solution, Transpose, Unlaunchable};
use taut_emu::{Fault, Launch, Memory, MemoryError};

use stored::{Allocations, Stored};
use values::{Source, Values};

use crate::Liberties;

/// What the host is told that the GPU has. With so few, small problems reach what is meant for large ones: a persistent
/// grid's second round, and the wide reducing kernels.
const MULTIPROCESSORS: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    A,
    B,
    C,
    D,
}

/// A call's sizes, scalars and layout in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case {
    pub problem: ProblemType,
    /// M, N and the batch count are at least 1.
    pub sizes: Sizes,
    /// Added to the leading dimensions of A, B, C and D.
    pub padding: [u32; 4],
    /// The reference is exact if the magnitudes of each scalar's parts are whole and add up to 3 at most.
    pub alpha: Number,
    pub beta: Number,
    pub d_is_c: bool,
    /// Operands that must not be read are null, rather than full of NaN.
    pub null_unread: bool,
    /// Picks the values. If it is even A gets the long ones, and otherwise B.
    pub seed: u64,
    pub liberties: Liberties,
}

/// Why a case did not pass.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Unlaunchable(#[from] Unlaunchable),
    #[error(transparent)]
    Memory(#[from] MemoryError),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(
        "{count} elements of D are wrong; row {row}, column {column} of batch {batch} is {}, not {}",
        text(*found),
        text(*expected)
    )]
    Wrong { count: usize, row: usize, column: usize, batch: usize, found: Number, expected: Number },
    #[error("the kernel always rounds to nearest, and was to round by chance")]
    NoChance,
    #[error("the kernel wrote outside D, next to column {column} of batch {batch}")]
    GuardWritten { column: usize, batch: usize },
    #[error("the kernel wrote to {0:?}")]
    InputWritten(Operand),
}

impl Case {
    /// `D = A B`, with no padding.
    pub fn new(problem: ProblemType, sizes: Sizes) -> Self {
        let (alpha, beta, liberties) = ([1.0, 0.0], [0.0; 2], Liberties::default());
        Self { problem, sizes, padding: [0; 4], alpha, beta, d_is_c: false, null_unread: false, seed: 0, liberties }
    }

    /// Runs on values for which every order of summing is exact. `launch` runs the kernel of that name in `memory`.
    pub fn run<E: From<Failure>>(
        &self,
        solution: &Solution,
        memory: &Memory,
        launch: impl FnMut(&str, &Launch) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut source = Source::new(self);
        self.run_on(|operand| source.draw(operand), solution, memory, launch)
    }

    /// The same, asking `part` for each real or imaginary part in A, B and C.
    pub fn run_on<E: From<Failure>>(
        &self,
        mut part: impl FnMut(Operand) -> f64,
        solution: &Solution,
        memory: &Memory,
        mut launch: impl FnMut(&str, &Launch) -> Result<(), E>,
    ) -> Result<(), E> {
        let read = |operand| self.reads(operand).then(|| Values::new(self, operand, || part(operand)));
        let inputs = [Operand::A, Operand::B, Operand::C].map(read);
        let mut allocations = Allocations::new(memory);
        let (stored, call) = self.store(&inputs, solution, &mut allocations)?;
        for Invocation { kernel, groups, threads, arguments } in solution.invocations(&call).map_err(Failure::from)? {
            launch(&kernel, &Launch { groups, threads: [threads, 1, 1], arguments: &arguments, dynamic_lds_bytes: 0 })?;
        }
        let expected = values::reference(self, &inputs);
        Ok(stored.iter().try_for_each(|matrix| matrix.compare(memory, &expected))?)
    }

    /// The call as predicates see it. Its addresses only tell the operands apart.
    pub fn call(&self) -> Call {
        let matrix = |operand: Operand| stored::layout(self, operand, 1 + operand as u64);
        let (a, b, d) = (matrix(Operand::A), matrix(Operand::B), matrix(Operand::D));
        let c = if self.d_is_c { d } else { matrix(Operand::C) };
        let Self { problem, sizes, alpha, beta, .. } = *self;
        Call { a, b, c, d, alpha, beta, allows_atomics: true, ..Call::dense(problem, sizes, MULTIPROCESSORS) }
    }

    fn store(
        &self,
        [a, b, c]: &[Option<Values>; 3],
        solution: &Solution,
        allocations: &mut Allocations,
    ) -> Result<(Vec<Stored>, Call), Failure> {
        let (mut all, mut call) = (Vec::new(), self.call());
        let mut place = |operand, values: Option<&Values>| {
            if values.is_none() && operand != Operand::D && self.null_unread {
                return Ok(Matrix { offset: 0, ..stored::layout(self, operand, 0) });
            }
            let stored = Stored::new(self, operand, values, allocations)?;
            let matrix = stored.matrix;
            all.push(stored);
            Ok::<_, Failure>(matrix)
        };
        (call.a, call.b) = (place(Operand::A, a.as_ref())?, place(Operand::B, b.as_ref())?);
        call.d = place(Operand::D, c.as_ref().filter(|_| self.d_is_c))?;
        call.c = if self.d_is_c { call.d } else { place(Operand::C, c.as_ref())? };
        if let bytes @ 1.. = solution.workspace_bytes(&call) {
            call.workspace = allocations.workspace(bytes)?;
        }
        Ok((all, call))
    }

    fn reads(&self, operand: Operand) -> bool {
        match operand {
            Operand::A | Operand::B => self.sizes[3] > 0 && self.alpha != [0.0; 2],
            Operand::C => self.beta != [0.0; 2],
            Operand::D => false,
        }
    }

    fn kind(&self, operand: Operand) -> DataType {
        let precision = self.problem.precision;
        match operand {
            Operand::A => precision.input,
            Operand::B => precision.input_b,
            Operand::C | Operand::D => precision.output,
        }
    }

    /// Rows and columns after `op`, and what `op` does.
    fn shape(&self, operand: Operand) -> ([usize; 2], Transpose) {
        let [m, n, _, k] = self.sizes.map(|size| size as usize);
        match operand {
            Operand::A => ([m, k], self.problem.a),
            Operand::B => ([k, n], self.problem.b),
            Operand::C | Operand::D => ([m, n], Transpose::Plain),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Call { sizes: [m, n, batch, k], a, b, c, d, .. }, [alpha, beta]) =
            (self.call(), [self.alpha, self.beta].map(text));
        write!(
            f,
            "m {m}, n {n}, k {k}, batch {batch}, alpha {alpha}, beta {beta}, lda {}, ldb {}, ldc {}",
            a.ld, b.ld, c.ld
        )?;
        if self.d_is_c { write!(f, ", D is C") } else { write!(f, ", ldd {}", d.ld) }
    }
}

fn text([real, imaginary]: Number) -> String {
    if imaginary == 0.0 { real.to_string() } else { format!("{real}{imaginary:+}i") }
}
