//! Any records after a valid header give a census or an error.

#![no_main]

const HEADER: &[u8] = b"JAVA PROFILE 1.0.2\0\0\0\0\x08\0\0\0\0\0\0\0\0";

libfuzzer_sys::fuzz_target!(|records: &[u8]| {
    let _ = heap::Census::of_bytes(&[HEADER, records].concat(), &heap::SessionIds::default());
});
