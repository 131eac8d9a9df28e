package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.tare.DeviceSpec.DeviceType;
import org.junit.jupiter.api.Test;

class DeviceSpecTest {
  @Test
  void theNameHasOnlyThePartsThatWereSet() {
    DeviceSpec.Builder builder = DeviceSpec.newBuilder();
    assertEquals("", builder.build().toString());
    assertEquals("/device:GPU:*", builder.deviceType(DeviceType.GPU).build().toString());
    assertEquals(
        "/job:work/replica:1/task:2/device:GPU:3",
        builder.job("work").replica(1).task(2).deviceIndex(3).build().toString());
  }

  @Test
  void specificationsWithTheSamePartsAreEqual() {
    DeviceSpec.Builder builder = DeviceSpec.newBuilder().task(1);
    DeviceSpec first = builder.build();
    assertEquals(first, builder.build());
    assertEquals(first.hashCode(), builder.build().hashCode());
    assertNotEquals(first, builder.task(2).build());
  }
}
