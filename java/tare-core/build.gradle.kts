plugins {
    id("tare.library")
    id("tare.engine")
    id("tare.natives")
    id("tare.protos")
}

description = "Runs TensorFlow models on the JVM, and accounts for every native byte."

dependencies {
    api(libs.ndarray)
    api(libs.protobuf.java)
    testImplementation(project(":tare-junit"))
    testImplementation(libs.asm)
    testImplementation(libs.spring.boot.loader)
}

tasks.withType<Test>().configureEach {
    systemProperty("tare.junit.ledger", true)
    inputs.dir("../../tests/models").withPathSensitivity(PathSensitivity.RELATIVE)
}

tasks.jar { manifest.attributes("Automatic-Module-Name" to "io.tare") }

// Slow tests have Python's TensorFlow read what Tare writes. TARE_PYTHON names an interpreter that has it.
val givenPython = providers.environmentVariable("TARE_PYTHON")
val installTensorFlow =
    tasks.register<io.tare.gradle.PythonTools>("installTensorFlow") {
        description = "Installs Python's TensorFlow into a virtual environment under build/."
        requirements = listOf("-r", file("../../tests/generators/requirements.txt").path)
        required = true
        environment = layout.buildDirectory.dir("tensorflow")
    }

val commandName = io.tare.gradle.Platform.host().program("tare")
val buildCommand =
    tasks.register<io.tare.gradle.CargoBuild>("buildCommand") {
        description = "Builds the tare command, for the tests that run it."
        sources.from(io.tare.gradle.Cargo.sources(project))
        profile = "dev"
        packages = listOf("tare-cli")
        artifacts = listOf(commandName)
        destination = layout.buildDirectory.dir("command")
    }

tasks.named<Test>("slowTest") {
    inputs.files(buildCommand)
    systemProperty("tare.test.command", buildCommand.get().destination.file(commandName).get().asFile.path)
    if (!givenPython.isPresent) dependsOn(installTensorFlow)
    inputs.dir("../../tests/interchange").withPathSensitivity(PathSensitivity.RELATIVE)
    systemProperty("tare.test.python", givenPython.getOrElse(installTensorFlow.get().python.path))
    providers.gradleProperty("soak.minutes").orNull?.let { systemProperty("soak.minutes", it) }
}

val mockCudaFolder = layout.buildDirectory.dir("mock-cuda").get().asFile
val mockCuda by tasks.registering(Exec::class) {
    description = "Builds the stand-ins for NVIDIA's libraries that the tests of a GPU run on."
    inputs.files("../../rust/tare-cuda/kernels", "../../rust/tare-cuda-mock")
    outputs.dir(mockCudaFolder)
    workingDir(layout.settingsDirectory)
    commandLine(io.tare.gradle.Cargo.executable(), "run", "--quiet", "-p", "tare-cuda-mock", mockCudaFolder)
}

tasks.test {
    inputs.files(mockCuda)
    systemProperty("mock.cuda", mockCudaFolder.path)
}
