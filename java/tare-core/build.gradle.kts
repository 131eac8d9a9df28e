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

// Slow tests have Python's TensorFlow read what Tare writes. TARE_PYTHON names an interpreter that has it.
val givenPython = providers.environmentVariable("TARE_PYTHON")
val installTensorFlow =
    tasks.register<io.tare.gradle.PythonTools>("installTensorFlow") {
        description = "Installs Python's TensorFlow into a virtual environment under build/."
        requirements = listOf("-r", file("../../tests/generators/requirements.txt").path)
        required = true
        environment = layout.buildDirectory.dir("tensorflow")
    }

tasks.named<Test>("slowTest") {
    if (!givenPython.isPresent) dependsOn(installTensorFlow)
    inputs.dir("../../tests/interchange").withPathSensitivity(PathSensitivity.RELATIVE)
    systemProperty("tare.test.python", givenPython.getOrElse(installTensorFlow.get().python.path))
}
