plugins {
    id("tare.library")
    id("tare.engine")
    id("tare.protos")
}

description = "Runs TensorFlow models on the JVM, and accounts for every native byte."

dependencies {
    api(libs.ndarray)
    api(libs.protobuf.java)
    testImplementation(project(":tare-junit"))
    testImplementation(libs.spring.boot.loader)
}

tasks.withType<Test>().configureEach {
    systemProperty("tare.junit.ledger", true)
    inputs.dir("../../tests/models").withPathSensitivity(PathSensitivity.RELATIVE)
}

tasks.jar {
    manifest.attributes("Automatic-Module-Name" to "io.tare", "Implementation-Version" to version)
}
