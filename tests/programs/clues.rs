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
    std::hint::black_box(first_word("first words of the greeting"));
    std::hint::black_box(first_word("second words of the greeting"));
}

#[inline(never)]
#[no_mangle]
pub fn first_word(text: &str) -> usize {
    std::hint::black_box(text).len()
}

fn main() {
    let count = std::env::args().count();
    announce(look_up(std::hint::black_box(&[1, 2, 3]), count) as usize);
}
