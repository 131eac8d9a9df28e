import io.tare.gradle.Cargo
import io.tare.gradle.Platform

plugins { id("tare.java") }

val peer by configurations.creating

dependencies {
    implementation(project(":tare-core"))
    peer(libs.tensorflow.api)
    peer(variantOf(libs.tensorflow.native) { classifier(Platform.host().tensorFlowClassifier()) })
}

val rewriteImports by tasks.registering(Sync::class) {
    from("src/main/java") { include("**/NerSoak.java") }
    filter { it.replace("import io.tare.", "import org.tensorflow.") }
    into(layout.buildDirectory.dir("peer/java"))
}

val compilePeer by tasks.registering(JavaCompile::class) {
    source(rewriteImports)
    classpath = peer
    destinationDirectory = layout.buildDirectory.dir("peer/classes")
}

val gemmBenchmark by tasks.registering(Exec::class) {
    group = "benchmark"
    description = "Measures the GEMM beside the gemm crate and the core's peak."
    workingDir(layout.settingsDirectory)
    commandLine(Cargo.executable(), "bench", "--package", "tare-cpu", "--bench", "gemm", "--features", "peer")
}

val exampleGraph = "examples/ner-service/src/main/resources/model/graph.pb"
val graph = providers.gradleProperty("benchmark.graph").getOrElse(exampleGraph)

val nerBenchmark by tasks.registering(JavaExec::class) {
    group = "benchmark"
    description = "Measures the NER service on Tare and on TensorFlow Java."
    mustRunAfter(gemmBenchmark)
    val seconds = providers.gradleProperty("benchmark.seconds").getOrElse("8")
    val peerClasspath = files(compilePeer.flatMap { it.destinationDirectory }, peer)
    inputs.files(peerClasspath)
    workingDir(layout.settingsDirectory)
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "io.tare.benchmarks.Comparison"
    argumentProviders.add(CommandLineArgumentProvider { listOf(graph, seconds, peerClasspath.asPath) })
}

val memoryBenchmark by tasks.registering(JavaExec::class) {
    group = "benchmark"
    description = "Measures leak tracing, closing on many threads, and Tare's own collections."
    mustRunAfter(nerBenchmark)
    workingDir(layout.settingsDirectory)
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "io.tare.benchmarks.MemoryCosts"
    jvmArgs("-Xmx1g", "-XX:+UseG1GC")
    args(graph)
}

tasks.register("benchmark") {
    group = "benchmark"
    description = "Compares Tare with its peers."
    dependsOn(gemmBenchmark, nerBenchmark, memoryBenchmark)
}
