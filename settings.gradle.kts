pluginManagement {
    includeBuild("gradle/conventions")
    repositories { mavenCentral() }
}

dependencyResolutionManagement {
    repositories { mavenCentral() }
}

rootProject.name = "tare"

// Each folder with a build script is a project, named after the folder.
for (parent in listOf("java", "examples", "tests")) {
    for (folder in file(parent).listFiles().orEmpty().sorted()) {
        if (folder.resolve("build.gradle.kts").isFile) {
            include(folder.name)
            project(":${folder.name}").projectDir = folder
        }
    }
}
