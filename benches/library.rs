//! Prints the seconds that the crate takes for a module, on the system's heap. `scripts/interfaces` runs it.
//!
//! Usage: `library FILE FLAG...`. Without a file, as under a plain `cargo bench`, it says so and does nothing.

use std::error::Error;
use std::time::{Duration, Instant};

const LEAST_TIME: Duration = Duration::from_millis(300);
const LEAST_TURNS: usize = 3;

fn main() -> Result<(), Box<dyn Error>> {
    let mut words = std::env::args().skip(1).filter(|word| word != "--bench");
    let Some(file) = words.next() else {
        eprintln!("this benchmark is run by scripts/interfaces");
        return Ok(());
    };
    let (source, options) = (std::fs::read(file)?, xllc::Options::new().threads(1).flags(words)?);
    let mut turns = Vec::new();
    while turns.len() < LEAST_TURNS || turns.iter().sum::<Duration>() < LEAST_TIME {
        let start = Instant::now();
        xllc::compile(&source, &options)?;
        turns.push(start.elapsed());
    }
    println!("{}", turns.iter().min().expect("a turn").as_secs_f64());
    Ok(())
}
