//! Runs one job for each function, on several threads, with results in source order.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use xllc_ir::Result;

/// Less source than this is not worth another thread's start.
const BYTES_FOR_A_THREAD: usize = 48 << 10;
const STACK_BYTES: usize = 16 << 20;

/// How many threads to use, given the most that are allowed (0 for one a core).
fn thread_count(allowed: usize, sizes: &[usize]) -> usize {
    // The largest job cannot be shared, so the others are all that more threads can take.
    let others = sizes.iter().sum::<usize>() - sizes.iter().max().unwrap_or(&0);
    let worthwhile = 1 + others / BYTES_FOR_A_THREAD;
    match allowed {
        0 if worthwhile > 1 => std::thread::available_parallelism().map_or(1, usize::from).min(worthwhile),
        _ => allowed.max(1),
    }
}

/// A large job that started last would leave the other threads idle, so those go first.
fn starting_order(sizes: &[usize], threads: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    if threads > 1 {
        let large = sizes.iter().sum::<usize>() / threads / 16;
        order.sort_by_key(|&index| Reverse(sizes[index].max(large)));
    }
    order
}

/// Calls a worker, of which each thread makes its own, with the index of every job. `sizes` are in bytes of source,
/// and `allowed` is the most threads, or 0. Of several errors, the one with the lowest index is returned.
pub fn map<T: Send, Worker: FnMut(usize) -> Result<T>>(
    sizes: &[usize],
    allowed: usize,
    new_worker: impl Fn() -> Worker + Sync,
) -> Result<Vec<T>> {
    let threads = thread_count(allowed, sizes).min(sizes.len());
    let order = starting_order(sizes, threads);
    let (next, first_error) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let work = || {
        let (mut worker, mut done) = (new_worker(), Vec::new());
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            if index < first_error.load(Ordering::Relaxed) {
                let outcome = worker(index);
                if outcome.is_err() {
                    first_error.fetch_min(index, Ordering::Relaxed);
                }
                done.push((index, outcome));
            }
        }
        done
    };
    let mut outcomes = std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut outcomes = work();
        for helper in helpers {
            outcomes.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcomes
    });
    outcomes.sort_unstable_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

#[cfg(test)]
mod tests {
    use xllc_ir::Diagnostic;

    use super::*;

    #[test]
    fn large_jobs_start_first_and_the_rest_in_order() {
        assert_eq!(starting_order(&[3, 500, 1, 2, 900], 2), [4, 1, 0, 2, 3]);
        assert_eq!(starting_order(&[3, 500, 1], 1), [0, 1, 2]);
    }

    #[test]
    fn the_first_error_in_the_source_wins_over_an_earlier_one_in_time() {
        let job =
            |index: usize| if index % 2 == 1 { Err(Diagnostic::new(index.to_string())) } else { Ok(()) };
        assert_eq!(map(&[1, 1, 1, 900, 1, 1000], 2, || job).unwrap_err().message, "1");
    }
}
