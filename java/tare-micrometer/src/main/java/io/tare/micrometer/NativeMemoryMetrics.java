package io.tare.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.tare.internal.OpenModels;
import io.tare.memory.MemoryOwner;
import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/**
 * Binds meters for the process's native memory, and for each open model's.
 *
 * <pre>{@code
 * new NativeMemoryMetrics().bindTo(registry);
 * }</pre>
 *
 * <p>A model's meters come when it loads and go when it closes. Models of one name share theirs,
 * and at most {@value #MOST_MODELS} names have meters at once; the process's count them all.
 */
public final class NativeMemoryMetrics implements MeterBinder, AutoCloseable {
  /** The most values that the tag {@code model} has at once. */
  public static final int MOST_MODELS = 64;

  private static final String MODEL_PREFIX = "model '";

  private final Tags tags;
  private final List<Binding> bindings = new ArrayList<>();

  /** Makes a binder whose meters have no tags but their own. */
  public NativeMemoryMetrics() {
    this(Tags.empty());
  }

  /** Makes a binder that adds these tags to every meter. */
  public NativeMemoryMetrics(Iterable<Tag> tags) {
    this.tags = Tags.of(tags);
  }

  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    Binding binding = new Binding(registry);
    bindings.add(binding);
    OpenModels.addListener(binding);
    binding.run();
  }

  /** Removes the meters from every registry, and stops following models. */
  @Override
  public synchronized void close() {
    bindings.forEach(Binding::close);
    bindings.clear();
  }

  private static Optional<MemoryOwner> find(MemoryOwner owner, String name) {
    if (owner.name().equals(name)) {
      return Optional.of(owner);
    }
    return owner.children().stream().flatMap(child -> find(child, name).stream()).findFirst();
  }

  /** The meters in one registry. Running it brings the models' up to date. */
  private final class Binding implements Runnable {
    private final MeterRegistry registry;
    private final Set<String> kinds = NativeMemory.owners().bytesByKind().keySet();
    private final List<Meter> process = new ArrayList<>();
    private final Map<String, List<Meter>> models = new HashMap<>();
    private boolean closed;

    Binding(MeterRegistry registry) {
      this.registry = registry;
      for (String kind : kinds) {
        Supplier<Number> used = () -> NativeMemory.owners().bytesByKind().get(kind);
        process.add(bytes("tare.memory.used", "Native memory in use", kindTag(kind), used));
      }
      total("tare.memory.peak", "The most native memory ever in use", MemoryStats::peakBytes);
      total("tare.memory.limit", "The most native memory allowed", MemoryStats::limitBytes);
      total("tare.memory.allocated", "What the allocator has given", MemoryStats::allocatedBytes);
      total("tare.memory.resident", "What the allocator keeps", MemoryStats::residentBytes);
      process.add(
          Gauge.builder("tare.tensors.open", () -> NativeMemory.stats().liveTensors())
              .description("Tensors that Java holds")
              .tags(tags)
              .register(registry));
      counter(
          "tare.memory.leaks",
          "Objects freed after being dropped without close()",
          binding -> NativeMemory.stats().reclaimedLeaks());
      counter("tare.memory.refusals", "Calls refused memory", binding -> NativeMemory.refusals());
    }

    @Override
    public synchronized void run() {
      Set<String> open = closed ? Set.of() : new TreeSet<>(OpenModels.names());
      for (String name : Set.copyOf(models.keySet())) {
        if (!open.contains(name)) {
          models.getOrDefault(name, List.of()).forEach(registry::remove);
          models.remove(name);
        }
      }
      for (String name : open) {
        if (models.size() < MOST_MODELS) {
          models.computeIfAbsent(name, this::bindModel);
        }
      }
    }

    synchronized void close() {
      closed = true;
      OpenModels.removeListener(this);
      run();
      process.forEach(registry::remove);
    }

    private List<Meter> bindModel(String owner) {
      Tags model = Tags.of("model", owner.substring(MODEL_PREFIX.length(), owner.length() - 1));
      List<Meter> meters = new ArrayList<>();
      for (String kind : kinds) {
        Supplier<Number> used = of(owner, found -> found.bytesByKind().getOrDefault(kind, 0L));
        Tags both = model.and(kindTag(kind));
        meters.add(bytes("tare.model.memory.used", "A model's native memory", both, used));
      }
      Supplier<Number> peak = of(owner, MemoryOwner::peakBytes);
      meters.add(bytes("tare.model.memory.peak", "The most that a model has held", model, peak));
      Supplier<Number> limit = of(owner, found -> found.limitBytes().orElse(-1));
      meters.add(bytes("tare.model.memory.limit", "A model's limit, or -1", model, limit));
      return meters;
    }

    private Supplier<Number> of(String owner, ToLongFunction<MemoryOwner> figure) {
      return () -> find(NativeMemory.owners(), owner).map(figure::applyAsLong).orElse(0L);
    }

    private void total(String name, String description, ToLongFunction<MemoryStats> figure) {
      process.add(
          bytes(name, description, Tags.empty(), () -> figure.applyAsLong(NativeMemory.stats())));
    }

    private Meter bytes(String name, String description, Tags own, Supplier<Number> figure) {
      return Gauge.builder(name, figure)
          .description(description)
          .baseUnit(BaseUnits.BYTES)
          .tags(tags.and(own))
          .register(registry);
    }

    /** A counter holds its object weakly, and the list of listeners keeps this binding alive. */
    private void counter(String name, String description, ToDoubleFunction<Binding> count) {
      process.add(
          FunctionCounter.builder(name, this, count)
              .description(description)
              .tags(tags)
              .register(registry));
    }

    private static Tags kindTag(String kind) {
      return Tags.of("kind", kind.replace(' ', '_'));
    }
  }
}
