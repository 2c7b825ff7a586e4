package dev.muster.memory.search;

/** A memory that one search found. Its score means something only beside that search's others. */
public record Ranked(String id, float score) {}
