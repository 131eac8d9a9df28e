package io.tare;

import static io.tare.Failures.assertMentions;
import static io.tare.Failures.assertNear;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.memory.RunProfile;
import io.tare.proto.NodeExecStats;
import io.tare.proto.RunOptions;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

@DetectLeaks
final class RunProfileTest {
  @Test
  void aProfileGivesEachNodesBytesAndWhatWasAliveAtThePeak() {
    try (Spread model = new Spread();
        TInt32 length = TInt32.vectorOf(1 << 18);
        Result result = model.runner(length).runAndProfile()) {
      assertEquals(3 << 18, ((TFloat32) result.get(0)).getFloat());
      RunProfile profile = result.getProfile().orElseThrow();
      RunProfile.Node first = profile.nodes().get(0);
      assertEquals(
          List.of("Fill", 1L, 1L << 20), List.of(first.op(), first.calls(), first.outputBytes()));
      assertNear(2 << 20, profile.peakBytes(), 4096);
      assertEquals(
          Set.of("ones", "twos"),
          profile.aliveAtPeak().stream().map(RunProfile.Value::node).collect(Collectors.toSet()));
      assertTrue(
          profile.nodes().stream().mapToLong(RunProfile.Node::nanos).sum() <= profile.nanos());
      assertMentions(
          profile.toString(), "peaked at 2.0 MiB", "total (Sum)", "ones:0 float[262144]");
    }
  }

  @Test
  void metadataHasStepStatsOnlyIfATraceIsAskedFor() {
    RunOptions trace =
        RunOptions.newBuilder().setTraceLevel(RunOptions.TraceLevel.FULL_TRACE).build();
    try (Spread model = new Spread();
        TInt32 length = TInt32.vectorOf(100);
        Result plain = model.runner(length).runAndFetchMetadata();
        Result traced = model.runner(length).setOptions(trace).runAndFetchMetadata()) {
      assertFalse(plain.getMetadata().orElseThrow().hasStepStats());
      List<NodeExecStats> nodes =
          traced.getMetadata().orElseThrow().getStepStats().getDevStats(0).getNodeStatsList();
      assertEquals("total", nodes.get(nodes.size() - 1).getNodeName());
      assertEquals(400, nodes.get(0).getMemory(0).getTotalBytes());
      assertEquals(
          100, nodes.get(0).getOutput(0).getTensorDescription().getShape().getDim(0).getSize());
      assertEquals(2, nodes.stream().mapToInt(NodeExecStats::getReferencedTensorCount).sum());
    }
  }
}
