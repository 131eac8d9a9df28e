package io.tare.examples.ner;

/** A word or punctuation mark, and where it starts in its text. */
record Word(String text, int start) {
  int end() {
    return start + text.length();
  }
}
