plugins {
    id("tare.rust-checks")
    id("tare.python-checks")
}

val conventions = gradle.includedBuild("conventions")

tasks.named("format") { dependsOn(conventions.task(":format")) }

tasks.named("lint") { dependsOn(conventions.task(":lint")) }
