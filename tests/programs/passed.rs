// Results that Rust returns in registers, and others of the same size that it does not.
#![allow(dead_code)]

#[repr(C)]
struct Wrapped(u64);

fn opaque<T>(value: T) -> T {
    let copy = unsafe { std::ptr::read_volatile(&value) };
    std::mem::forget(value);
    copy
}

macro_rules! givers {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(#[inline(never)] fn $name() -> $type { opaque($value) })*
        fn call_givers() { $(opaque($name());)* }
    };
}

givers! {
    give_number: Option<u32> = Some(7);
    give_text: Option<&'static str> = Some("text");
    give_box: Option<Box<u8>> = Some(Box::new(8));
    give_error: Result<(), u64> = Err(9);
    give_unit: Result<(), Box<u8>> = Ok(());
    give_large: Result<String, i32> = Ok(opaque(10).to_string());
    give_wrapped: Option<Wrapped> = Some(Wrapped(1));
    give_nested: (Wrapped, u64) = (Wrapped(2), 3);
}

#[inline(never)]
fn take(a: &str, b: &str, c: &str, last: String) {
    opaque((a, b, c, last));
}

fn main() {
    call_givers();
    take(opaque("a"), opaque("b"), opaque("c"), opaque("last".to_string()));
}
