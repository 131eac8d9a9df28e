plugins {
    id("tare.library")
    id("tare.engine")
    id("tare.protos")
}

description = "Runs TensorFlow models on the JVM, and accounts for every native byte."

dependencies {
    api(libs.ndarray)
    api(libs.protobuf.java)
}

tasks.jar {
    manifest.attributes("Automatic-Module-Name" to "io.tare", "Implementation-Version" to version)
}
