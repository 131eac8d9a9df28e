plugins { id("tare.java") }

description = "Compiles and runs the samples of the docs, and follows their links."

// Samples are compiled against these too, but none that needs them is run.
val frameworks by configurations.creating
val modulePath by configurations.creating

dependencies {
    testImplementation(project(":tare-junit"))
    testImplementation(project(":tare-spring-boot-starter"))
    testImplementation(platform(libs.spring.boot3.bom))
    testImplementation("org.assertj:assertj-core")
    testImplementation(libs.commonmark.anchors)
    testImplementation(libs.junit.launcher)

    frameworks(project(":tare-spark"))
    frameworks(libs.spark)
    frameworks(platform(libs.spring.boot3.bom))
    frameworks("org.springframework:spring-web")
    modulePath(project(":tare-core"))
}

val root = layout.settingsDirectory

fun inRepository(vararg patterns: String) =
    fileTree(root) {
        include(*patterns)
        exclude("**/build", "**/target", "**/.*/**")
    }

val pages = inRepository("**/*.md")
val sources =
    inRepository("rust/**/*.rs", "tests/generators/**/*.py", "tests/packaging/**/*.kts", "examples/**/*.java", "java/**/Settings.java")
val classPath = sourceSets.test.get().runtimeClasspath + frameworks
val lists = layout.buildDirectory.dir("lists")

val describeRepository by tasks.registering {
    description = "Lists the pages, sources, jars, tasks and modules that the tests hold the docs to."
    dependsOn(classPath, modulePath)
    outputs.dir(lists)
    outputs.upToDateWhen { false }
    val projects = rootProject.allprojects
    doLast {
        mapOf(
            "pages" to pages.sorted(),
            "sources" to sources.sorted(),
            "classPath" to classPath,
            "modulePath" to modulePath,
            "tasks" to projects.flatMap { it.tasks.names.map(it::absoluteProjectPath) },
            "modules" to projects.filter { it.projectDir.parentFile.name == "java" }.map { "${it.group}:${it.name}:${it.version}" },
        ).forEach { (name, items) -> lists.get().file(name).asFile.writeText(items.joinToString("\n")) }
    }
}

val sandbox = layout.buildDirectory.dir("sandbox")
val makeSandbox by tasks.registering(Sync::class) {
    description = "Makes the folder where samples run, with the fixtures and nothing that an earlier run wrote."
    from(root.dir("tests/models")) { into("tests/models") }
    into(sandbox)
    outputs.upToDateWhen { false }
}

tasks.test {
    dependsOn(describeRepository, makeSandbox, ":tare-core:buildCommand")
    // A link may lead to any file.
    outputs.upToDateWhen { false }
    workingDir(sandbox)
    systemProperty("test.root", root.asFile.path)
    systemProperty("test.lists", lists.get().asFile.path)
    systemProperty("test.command", root.dir("java/tare-core/build/command").asFile.path)
    jvmArgs("-XX:TieredStopAtLevel=1")
}
