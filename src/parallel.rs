//! Runs one job for each function, on several threads, with results in source order.

use std::sync::atomic::{AtomicUsize, Ordering};

use xllc_ir::Result;

/// Less source than this is not worth another thread's start.
const BYTES_FOR_A_THREAD: usize = 64 << 10;
const STACK_BYTES: usize = 16 << 20;

/// How many threads to use, given the most that are allowed (0 for one a core).
pub fn thread_count(allowed: usize, source_bytes: usize) -> usize {
    let worthwhile = 1 + source_bytes / BYTES_FOR_A_THREAD;
    match allowed {
        0 if worthwhile > 1 => std::thread::available_parallelism().map_or(1, usize::from).min(worthwhile),
        _ => allowed.max(1),
    }
}

/// Calls a worker, of which each thread makes its own, with every index below `count`. Of several errors,
/// the one with the lowest index is returned.
pub fn map<T: Send, Worker: FnMut(usize) -> Result<T>>(
    count: usize,
    threads: usize,
    new_worker: impl Fn() -> Worker + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut worker, mut done) = (new_worker(), Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                return done;
            }
            let outcome = worker(index);
            if outcome.is_err() {
                // All lower indices are taken already, so the first error is still found.
                next.store(count, Ordering::Relaxed);
            }
            done.push((index, outcome));
        }
    };
    let mut outcomes = std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads.min(count)).filter_map(spawn).collect();
        let mut outcomes = work();
        for helper in helpers {
            outcomes.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcomes
    });
    outcomes.sort_unstable_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}
