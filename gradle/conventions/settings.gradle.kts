rootProject.name = "conventions"
