// Panics pass through work(). See unruly.c.
use std::hint::black_box;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

static BEGUN: AtomicI32 = AtomicI32::new(0);
static RETURNED: AtomicI32 = AtomicI32::new(0);
static DROPPED: AtomicI32 = AtomicI32::new(0);

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, SeqCst);
    }
}

#[inline(never)]
fn work(n: i32, action: fn(i32)) -> i32 {
    BEGUN.fetch_add(1, SeqCst);
    let _guard = Guard;
    action(n);
    RETURNED.fetch_add(1, SeqCst);
    2 * n + 1
}

fn act(n: i32) {
    if n >= 10 {
        black_box(work(n - 10, black_box(act)));
    }
    if n % 2 == 1 {
        panic!("odd");
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let attempt = |n| black_box(work(n, black_box(act)));
    let mut caught = 0;
    for n in [0, 1, 2, 20, 21, 22] {
        caught += std::panic::catch_unwind(|| attempt(n)).is_err() as i32;
        caught += std::thread::spawn(move || attempt(n)).join().is_err() as i32;
    }
    println!("{BEGUN:?} {RETURNED:?} dropped {DROPPED:?} caught {caught}");
    std::process::exit(3);
}
