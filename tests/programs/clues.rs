// Rust's strings have a length and no NUL, and its panics carry their place in the source.
#[inline(never)]
#[no_mangle]
pub fn look_up(table: &[u32], index: usize) -> u32 {
    table[index]
}

#[inline(never)]
#[no_mangle]
pub fn announce(count: usize) {
    println!("rows so far: {}", count);
    opaque(first_word("first words of the greeting"));
    opaque(first_word("second words of the greeting"));
}

#[inline(never)]
#[no_mangle]
pub fn first_word(text: &str) -> usize {
    opaque(text).len()
}

#[inline(never)]
#[no_mangle]
pub fn without_arguments() {
    println!("a plain message");
    eprintln!("and one more after it");
    opaque(first_word("a string of odd length."));
    opaque(first_word("and some text to run on into"));
}

fn opaque<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

fn main() {
    let count = std::env::args().count();
    without_arguments();
    announce(look_up(opaque(&[1, 2, 3]), count) as usize);
}
