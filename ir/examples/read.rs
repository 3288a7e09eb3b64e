//! Reads and verifies the IR files named on the command line, and reports the time an instruction.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use xllc_ir::reader::{BodyReader, ReadOptions, index};

/// The number of instructions.
fn read(source: &[u8]) -> xllc_ir::Result<usize> {
    let (module, index) = index(source, &ReadOptions::default())?;
    let mut reader = BodyReader::new(&module, &index, source);
    let count =
        |body: xllc_ir::Body| body.blocks().map(|block| body.instructions(block).count()).sum::<usize>();
    (0..index.body_count()).map(|body| reader.read(body).map(count)).sum()
}

fn main() -> std::io::Result<ExitCode> {
    let (mut time, mut instructions, mut bytes, mut status) = (Duration::ZERO, 0, 0, ExitCode::SUCCESS);
    for path in std::env::args().skip(1) {
        let (source, start) = (std::fs::read(&path)?, Instant::now());
        match read(&source) {
            Ok(count) => {
                (time, instructions, bytes) =
                    (time + start.elapsed(), instructions + count, bytes + source.len())
            }
            Err(error) => {
                eprint!("{}", error.render(&path, &source));
                status = ExitCode::FAILURE;
            }
        }
    }
    let each = time.as_secs_f64() * 1e6 / instructions.max(1) as f64;
    println!("{instructions} instructions, {bytes} bytes, {time:.1?}: {each:.3} µs an instruction");
    Ok(status)
}
