//! Makes one rocBLAS call for each [`Gemm`] on standard input, and prints a [`Reply`] for each.
//!
//!     gemm-driver ask|compute|initialize|time SONAME
//!
//! `ask` passes operands that are far too small, for a runtime that executes nothing. `compute` fills them with
//! small integers, so that the right result is the same in any order of summing, and compares every byte.
//! `initialize` makes no such call, and prints the seconds that `rocblas_initialize` takes.
//! `matmul-ask`, `matmul-compute` and `matmul-first` do the like with hipBLASLt, and take a [`Matmul`] on each line.
//! `time` and `matmul-time` ask, and print only the [`Costs`] of the calls.

mod host;
mod matmul;
mod matrices;
mod reference;

use std::cell::Cell;
use std::error::Error;
use std::io::{self, BufRead};
use std::time::Duration;

use rand::{SeedableRng, rngs::SmallRng};
use serde::de::DeserializeOwned;
use taut_conformance::{Costs, Gemm, Matmul, Reply};

use host::{Host, Operand};
use matrices::Shape;
use reference::Operands;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (answer, soname): (fn(&Host, &Gemm) -> Reply, _) = match &arguments[..] {
        [mode, soname] if mode == "ask" => (ask, soname),
        [mode, soname] if mode == "compute" => (compute, soname),
        [mode, soname] if mode == "initialize" => {
            println!("{}", host::time_initialize(soname)?.as_secs_f64());
            return Ok(());
        }
        [mode, soname] if mode == "time" => {
            let host = Host::open(soname)?;
            return time(&host.spent, |gemm| ask(&host, &gemm));
        }
        [mode, soname] if mode == "matmul-time" => {
            let host = matmul::Host::open(soname)?;
            return time(&host.spent, |call| host.ask(&call));
        }
        [mode, soname] if mode == "matmul-first" => {
            println!("{}", matmul::Host::time_first_call(soname)?.as_secs_f64());
            return Ok(());
        }
        [mode, soname] if mode == "matmul-ask" || mode == "matmul-compute" => {
            let host = matmul::Host::open(soname)?;
            return serve(|call: Matmul| if mode == "matmul-ask" { host.ask(&call) } else { host.compute(&call) });
        }
        _ => return Err("usage: gemm-driver ask|compute|initialize|time SONAME".into()),
    };
    let host = Host::open(soname)?;
    serve(|gemm| answer(&host, &gemm))
}

fn serve<T: DeserializeOwned>(answer: impl Fn(T) -> Reply) -> Result<(), Box<dyn Error>> {
    for line in io::stdin().lock().lines() {
        println!("{}", serde_json::to_string(&answer(serde_json::from_str(&line?)?))?);
    }
    Ok(())
}

/// The first call is charged with the making of the handle.
fn time<T: DeserializeOwned>(spent: &Cell<Duration>, answer: impl Fn(T) -> Reply) -> Result<(), Box<dyn Error>> {
    let calls: Vec<T> = io::stdin()
        .lock()
        .lines()
        .map(|line| Ok(serde_json::from_str(&line?)?))
        .collect::<Result<_, Box<dyn Error>>>()?;
    let costs = Costs::of(calls, |call| {
        assert_eq!(answer(call).status, "success");
        spent.take()
    });
    println!("{}", serde_json::to_string(&costs)?);
    Ok(())
}

fn ask(host: &Host, gemm: &Gemm) -> Reply {
    // When no solution fits an int8 problem, rocBLAS reads A and B as C strings.
    let buffers = [(); 4].map(|()| host.upload(&[0]));
    let shapes = Shape::all(gemm);
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| shapes[index].operand(buffers[index].address()));
    Reply { status: host.gemm(gemm, [a, b, c, if gemm.ldd.is_some() { d } else { c }]), wrong: None }
}

fn compute(host: &Host, gemm: &Gemm) -> Reply {
    let Operands { a, b, c, d } = Operands::new(gemm, &mut SmallRng::seed_from_u64(1));
    let expected = reference::product(gemm, &a, &b, &c);
    let [a, b, c] = [a, b, c].map(|matrices| matrices.upload(host));
    let d = d.map(|matrices| matrices.upload(host));
    let result = d.as_ref().unwrap_or(&c);

    let [a_operand, b_operand, c_operand] = [&a, &b, &c].map(|input| {
        if gemm.null_unread && input.is_unread() { Operand { address: 0, ..input.operand() } } else { input.operand() }
    });
    let status = host.gemm(gemm, [a_operand, b_operand, c_operand, result.operand()]);

    let inputs = [("A", &a), ("B", &b), ("C", &c)];
    let changed = inputs[..if d.is_some() { 3 } else { 2 }].iter().find(|(_, input)| input.has_changed());
    let wrong = changed.map(|(name, _)| format!("{name} was written")).or_else(|| result.difference(&expected));
    Reply { status, wrong }
}
