//! The conformance suite, as one program: it links once, and keeps every core busy to its end. See docs/testing.md.

mod amd_suite;
mod built_in;
mod check;
mod code;
mod code_objects;
mod containers;
mod dual_issue;
mod emulator;
mod fix;
mod generated;
mod hipblaslt;
mod isa;
mod library;
mod lite_suites;
mod llvm_features;
mod llvm_passes;
mod logic;
mod loop_cost;
mod manual;
mod model;
mod packaging;
mod runtime;
mod selection;
mod shipped;
mod tuning;
