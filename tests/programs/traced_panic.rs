// Panics that unwind through a traced function. It behaves as traced_main.h describes.
use std::hint::black_box;
use std::panic;

extern "C" {
    fn sigprocmask(how: i32, set: *const [u64; 16], old: *mut [u64; 16]) -> i32;
    fn sigwait(set: *const [u64; 16], signal: *mut i32) -> i32;
}

const SIGUSR1: u32 = 10;

#[no_mangle]
#[inline(never)]
pub fn may_panic(n: i64) -> i64 {
    assert!(n % 2 == 0);
    black_box(n)
}

#[no_mangle]
#[inline(never)]
pub fn passes_on(n: i64) -> i64 {
    black_box(may_panic(n)) + 1
}

fn main() {
    let mut go = [0u64; 16];
    go[0] = 1 << (SIGUSR1 - 1);
    panic::set_hook(Box::new(|_| {}));
    unsafe { sigprocmask(0, &go, std::ptr::null_mut()) };
    println!("ready");
    unsafe { sigwait(&go, &mut 0) };
    let sum: i64 = (0..5)
        .map(|n| panic::catch_unwind(|| passes_on(black_box(n))).unwrap_or(-1))
        .sum();
    println!("result {}", sum);
}
