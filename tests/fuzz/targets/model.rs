#![no_main]

tare_fuzz::libfuzzer_program!(tare_fuzz::MODEL);
