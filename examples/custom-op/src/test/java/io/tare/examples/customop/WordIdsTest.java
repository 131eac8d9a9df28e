package io.tare.examples.customop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.SavedModelBundle;
import io.tare.exceptions.TensorFlowException;
import org.junit.jupiter.api.Test;

class WordIdsTest {
  @Test
  void spellingsOfOneWordGetOneId() {
    long[] ids = WordIds.of("fine", "ﬁne", "ｆｉｎｅ", "coarse");
    assertEquals(ids[0], ids[1]);
    assertEquals(ids[0], ids[2]);
    assertNotEquals(ids[0], ids[3]);
  }

  @Test
  void withoutTheOpTheLoadNamesIt() {
    Exception e =
        assertThrows(TensorFlowException.class, () -> SavedModelBundle.load(WordIds.MODEL));
    assertTrue(e.getMessage().contains("NormalizeUTF8"), e.getMessage());
  }
}
