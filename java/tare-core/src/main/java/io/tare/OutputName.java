package io.tare;

/** The name of a node's output: {@code node:index}, or just {@code node} for its first. */
record OutputName(String node, int index) {
  static OutputName parse(String name) {
    int colon = name.lastIndexOf(':');
    if (colon >= 0) {
      try {
        int index = Integer.parseInt(name, colon + 1, name.length(), 10);
        return new OutputName(name.substring(0, colon), index);
      } catch (NumberFormatException notAnIndex) {
        // The whole text is then looked up as a node's name, and reported if there is none.
      }
    }
    return new OutputName(name, 0);
  }
}
