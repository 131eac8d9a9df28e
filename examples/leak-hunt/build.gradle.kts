plugins {
    id("tare.java")
    application
}

description = "A service with three planted leaks, and how Tare names each."

dependencies {
    implementation(project(":tare-core"))
    testImplementation(project(":tare-junit"))
}

application {
    mainClass = "io.tare.examples.leaks.Hunt"
    applicationDefaultJvmArgs = listOf("-Dtare.memory.tracing=all")
}
