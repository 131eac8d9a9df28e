package io.tare;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Names a device, or part of a device's name, such as {@code /job:worker/device:GPU:0}. */
public final class DeviceSpec {
  /** The kinds of device that a name can ask for. */
  public enum DeviceType {
    CPU,
    GPU,
    TPU,
    CUSTOM
  }

  private final @Nullable String job;
  private final @Nullable Integer replica;
  private final @Nullable Integer task;
  private final @Nullable Integer deviceIndex;
  private final @Nullable DeviceType deviceType;

  private DeviceSpec(Builder builder) {
    job = builder.job;
    replica = builder.replica;
    task = builder.task;
    deviceIndex = builder.deviceIndex;
    deviceType = builder.deviceType;
  }

  /** Starts a specification in which every part is left open. */
  public static Builder newBuilder() {
    return new Builder();
  }

  /** The job's name, or null if it is left open. */
  public @Nullable String job() {
    return job;
  }

  /** The replica's index, or null if it is left open. */
  public @Nullable Integer replica() {
    return replica;
  }

  /** The task's index, or null if it is left open. */
  public @Nullable Integer task() {
    return task;
  }

  /** The index among the devices of one kind, or null if it is left open. */
  public @Nullable Integer deviceIndex() {
    return deviceIndex;
  }

  /** The kind of device, or null if it is left open. */
  public @Nullable DeviceType deviceType() {
    return deviceType;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeviceSpec spec
        && Objects.equals(job, spec.job)
        && Objects.equals(replica, spec.replica)
        && Objects.equals(task, spec.task)
        && Objects.equals(deviceIndex, spec.deviceIndex)
        && deviceType == spec.deviceType;
  }

  @Override
  public int hashCode() {
    return Objects.hash(job, replica, task, deviceIndex, deviceType);
  }

  /** The name as a graph's nodes carry it. */
  @Override
  public String toString() {
    return (job == null ? "" : "/job:" + job)
        + (replica == null ? "" : "/replica:" + replica)
        + (task == null ? "" : "/task:" + task)
        + (deviceType == null
            ? ""
            : "/device:" + deviceType + ":" + (deviceIndex == null ? "*" : deviceIndex));
  }

  /** Collects the parts of a {@link DeviceSpec}. */
  public static class Builder {
    private @Nullable String job;
    private @Nullable Integer replica;
    private @Nullable Integer task;
    private @Nullable Integer deviceIndex;
    private @Nullable DeviceType deviceType;

    private Builder() {}

    /** Sets the job's name. */
    public Builder job(@Nullable String job) {
      this.job = job;
      return this;
    }

    /** Sets the replica's index. */
    public Builder replica(@Nullable Integer replica) {
      this.replica = replica;
      return this;
    }

    /** Sets the task's index. */
    public Builder task(@Nullable Integer task) {
      this.task = task;
      return this;
    }

    /** Sets the index among the devices of one kind. */
    public Builder deviceIndex(@Nullable Integer deviceIndex) {
      this.deviceIndex = deviceIndex;
      return this;
    }

    /** Sets the kind of device. */
    public Builder deviceType(@Nullable DeviceType deviceType) {
      this.deviceType = deviceType;
      return this;
    }

    /** Returns the specification. */
    public DeviceSpec build() {
      return new DeviceSpec(this);
    }
  }
}
