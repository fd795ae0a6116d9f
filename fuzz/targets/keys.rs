#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| creel_session::fuzz::keys(input));
