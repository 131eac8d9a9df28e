plugins { id("tare.library") }

description = "Micrometer meters for Tare's native memory."

dependencies {
    api(project(":tare-core"))
    api(libs.micrometer)
    testImplementation(project(":tare-junit"))
}

tasks.jar { manifest.attributes("Automatic-Module-Name" to "io.tare.micrometer") }
