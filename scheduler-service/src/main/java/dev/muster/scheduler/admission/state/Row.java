package dev.muster.scheduler.admission.state;

import org.apache.avro.specific.SpecificRecord;

/** One entry of a table. */
public record Row<V extends SpecificRecord>(RowKey<V> key, V value) {}
