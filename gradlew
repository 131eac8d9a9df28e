#!/bin/sh
# Runs the Gradle version that gradle/wrapper/gradle-wrapper.properties pins.
#
# Some build machines reach package registries but not Gradle's download site, so this takes the
# first of: a copy installed earlier, a matching `gradle` on the PATH, conda-forge's build, and the
# standard wrapper.
set -eu

wrapper=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)/gradle/wrapper
version=$(sed -n 's/^distributionUrl=.*gradle-\(.*\)-bin\.zip.*/\1/p' "$wrapper/gradle-wrapper.properties")
installs=${GRADLE_USER_HOME:-$HOME/.gradle}/conda
installed=$installs/gradle-$version

# Reads the version from the installation's files, because `gradle --version` starts a JVM.
is_pinned_version() {
  launcher=$(readlink -f "$1" 2>/dev/null) &&
    [ -f "$(dirname "$launcher")/../lib/gradle-launcher-$version.jar" ]
}

if [ -f "$installed/complete" ]; then
  exec "$installed/bin/gradle" "$@"
fi

if on_path=$(command -v gradle) && is_pinned_version "$on_path"; then
  exec "$on_path" "$@"
fi

for conda in micromamba mamba conda; do
  command -v "$conda" >/dev/null || continue
  echo "Installing Gradle $version from conda-forge into $installed" >&2
  mkdir -p "$installs"
  rm -rf "$installed"
  if "$conda" create -q -y -p "$installed" --override-channels -c conda-forge --no-deps "gradle=$version" >&2; then
    touch "$installed/complete"
    exec "$installed/bin/gradle" "$@"
  fi
done

exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx64m -Dorg.gradle.appname=gradlew \
  -jar "$wrapper/gradle-wrapper.jar" "$@"
