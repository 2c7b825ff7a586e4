package dev.muster.system;

import kafka.Kafka;
import kafka.tools.StorageTool;

/**
 * Formats a broker's folder if it is new, and runs the broker, with the Kafka on the class path.
 */
public final class BrokerMain {
  private BrokerMain() {}

  /** Takes the file of settings and the cluster's id. */
  public static void main(String[] args) {
    String[] format = {"format", "--ignore-formatted", "-c", args[0], "--cluster-id=" + args[1]};
    StorageTool.execute(format, System.out);
    Kafka.main(new String[] {args[0]});
  }
}
