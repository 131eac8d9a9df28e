plugins {
    id("tare.java")
    application
}

description = "Supplies a text op in Java, so that a model which needs it runs."

dependencies { implementation(project(":tare-core")) }

application { mainClass = "io.tare.examples.customop.WordIds" }
