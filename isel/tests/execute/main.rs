//! Runs the shared IR passes for several imaginary machines, interprets what they leave, and compares the
//! results with those that `lli` gets from the original.

mod harness;
mod interpreter;
mod machines;
mod operations;
mod programs;
mod promotion;
mod vectors;
mod wide_unit;
