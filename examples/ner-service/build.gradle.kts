plugins {
    id("tare.java")
    alias(libs.plugins.spring.boot)
}

description = "A Spring Boot service that finds people, places and organisations in text."

val demoSources = sourceSets.create("demo")
configurations["demoImplementation"].extendsFrom(configurations.implementation.get())

dependencies {
    implementation(project(":tare-core"))
    implementation(platform(libs.spring.boot.bom))
    implementation("org.springframework.boot:spring-boot-starter-webmvc")
    testImplementation("org.springframework.boot:spring-boot-starter-test")
    "demoImplementation"(sourceSets.main.get().output)
}

// Small enough that one long sentence meets it.
val memoryLimit = "-Dtare.memory.limit=64m"

tasks.test {
    jvmArgs(memoryLimit)
    inputs.dir("src/test/fixtures").withPathSensitivity(PathSensitivity.RELATIVE)
}

tasks.register<JavaExec>("demo") {
    group = "application"
    description = "Starts the NER service, sends it 20,000 requests, and shows its memory."
    classpath = demoSources.runtimeClasspath
    mainClass = "io.tare.examples.ner.Demo"
    // A fixed heap and the quick compiler alone keep the JVM's own warm-up out of the RSS column.
    jvmArgs(memoryLimit, "-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
}
