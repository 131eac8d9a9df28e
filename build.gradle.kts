plugins {
    id("tare.rust-checks")
    id("tare.python-checks")
}
