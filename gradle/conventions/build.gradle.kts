// Groovy scripts, because the kotlin-dsl plugin is not on Maven Central.
plugins { `groovy-gradle-plugin` }

apply(from = "src/main/groovy/tare.java-lint.gradle")
