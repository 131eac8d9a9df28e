package io.tare.examples.ner;

/** A name in a text. Offsets count UTF-16 units, as {@link String#substring} takes them. */
record Entity(String text, Type type, int start, int end) {
  enum Type {
    PERSON,
    PLACE,
    ORGANISATION,
    /** Any other name, such as a nationality or an event. Only BERT finds these. */
    MISCELLANEOUS
  }
}
