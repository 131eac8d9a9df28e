plugins {
    id("tare.java")
    application
}

description = "The program of docs/start.md: one call of a small model."

dependencies { implementation(project(":tare-core")) }

application { mainClass = "io.tare.examples.first.FirstAnswer" }

tasks.named<JavaExec>("run") { workingDir(layout.settingsDirectory) }
