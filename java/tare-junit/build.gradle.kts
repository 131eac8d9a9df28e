plugins { id("tare.library") }

description = "Fails a JUnit 5 or 6 test that leaves Tare's native memory open."

dependencies {
    api(project(":tare-core"))
    // The project under test brings its own version of JUnit.
    compileOnly(platform(libs.junit.bom))
    compileOnly(libs.junit.jupiter)
    testImplementation(libs.junit.launcher)
}

tasks.jar { manifest.attributes("Automatic-Module-Name" to "io.tare.junit") }

val junit6 by configurations.creating

dependencies {
    junit6(platform(libs.junit6.bom))
    junit6(libs.junit.jupiter)
    junit6(libs.junit.launcher)
}

val testOnJUnit6 by tasks.registering(Test::class) {
    group = "verification"
    description = "Runs the tests again on JUnit 6."
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = junit6 + sourceSets.test.get().runtimeClasspath.filter { !it.name.startsWith("junit-") }
    useJUnitPlatform()
}

tasks.check { dependsOn(testOnJUnit6) }

// The nested classes are meant to fail, and the tests launch them.
tasks.withType<Test>().configureEach { exclude("**/*$*") }
