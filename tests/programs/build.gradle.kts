import io.tare.gradle.Platform

plugins { id("tare.java") }

val peer by configurations.creating

dependencies {
    implementation(project(":tare-core"))
    peer(libs.tensorflow.api)
    peer(variantOf(libs.tensorflow.native) { classifier(Platform.host().tensorFlowClassifier()) })
}

val recorded = layout.projectDirectory.dir("recorded")

tasks.test {
    inputs.dir(recorded)
}

val rewriteImports by tasks.registering(Sync::class) {
    from("src/main/java")
    filteringCharset = "UTF-8"
    filter { it.replace("import io.tare.", "import org.tensorflow.") }
    into(layout.buildDirectory.dir("peer/java"))
}

val compilePeer by tasks.registering(JavaCompile::class) {
    source(rewriteImports)
    classpath = peer
    destinationDirectory = layout.buildDirectory.dir("peer/classes")
}

tasks.register<JavaExec>("record") {
    group = "verification"
    description = "Runs the programs on TensorFlow Java, and writes what they print to recorded/."
    classpath = files(compilePeer.flatMap { it.destinationDirectory }, peer)
    mainClass = "io.tare.programs.Programs"
    args(recorded.asFile.path)
}
