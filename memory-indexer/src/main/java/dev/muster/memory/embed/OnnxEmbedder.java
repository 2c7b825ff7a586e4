package dev.muster.memory.embed;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** A sentence encoder that runs in this process, and is loaded when it is first used. */
final class OnnxEmbedder implements Embedder {
  static {
    // Unless told not to, DJL's tokenizer probes a cloud metadata address and reports its use.
    System.setProperty("OPT_OUT_TRACKING", "true");
    System.setProperty("ai.djl.offline", "true");
    // On a machine with a GPU it would look for another native library than the one in its jar.
    System.setProperty("RUST_FLAVOR", "cpu");
  }

  private static final String BUILT_IN = "all-minilm-l6-v2-q";
  private static final Map<String, String> TOKENIZER_OPTIONS =
      Map.of("padding", "false", "truncation", "true", "maxLength", "256");

  private record Model(OrtSession session, HuggingFaceTokenizer tokenizer) {}

  private final @Nullable Path file;
  private final @Nullable Path tokenizerFile;
  private final String name;
  private final EmbedderSettings.Pooling pooling;
  // Native memory that is freed under a running call takes the whole process down.
  private final ReadWriteLock use = new ReentrantReadWriteLock();
  private @Nullable Model model;
  private boolean closed;

  /** With no files, the model that ships in the distribution. */
  OnnxEmbedder(
      @Nullable String name,
      @Nullable Path file,
      @Nullable Path tokenizerFile,
      EmbedderSettings.Pooling pooling) {
    this.name = name == null ? BUILT_IN : name;
    this.file = file;
    this.tokenizerFile = tokenizerFile;
    this.pooling = pooling;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public boolean canChange() {
    return false;
  }

  @Override
  public List<float[]> embed(List<String> texts) throws IOException {
    use.readLock().lock();
    try {
      Model loaded = model();
      List<float[]> vectors = new ArrayList<>();
      // One at a time: in a quantized model, a text's vector depends on the rest of its batch.
      for (String text : texts) {
        vectors.add(embed(loaded, text));
      }
      return vectors;
    } catch (OrtException | RuntimeException | LinkageError e) {
      // The tokenizer's native code reports a damaged file with a bare RuntimeException.
      throw new IOException("the model " + name + " cannot run: " + e.getMessage(), e);
    } finally {
      use.readLock().unlock();
    }
  }

  @Override
  public void close() {
    use.writeLock().lock();
    try {
      closed = true;
      if (model != null) {
        model.tokenizer().close();
        model.session().close();
        model = null;
      }
    } catch (OrtException e) {
      throw new IllegalStateException("the model " + name + " could not be released", e);
    } finally {
      use.writeLock().unlock();
    }
  }

  private float[] embed(Model loaded, String text) throws OrtException, IOException {
    long[] ids = loaded.tokenizer().encode(text).getIds();
    Map<String, OnnxTensor> inputs = new HashMap<>();
    try {
      for (String input : loaded.session().getInputNames()) {
        long[] values = input.equals("input_ids") ? ids : new long[ids.length];
        if (input.equals("attention_mask")) {
          Arrays.fill(values, 1);
        }
        inputs.put(
            input, OnnxTensor.createTensor(OrtEnvironment.getEnvironment(), new long[][] {values}));
      }
      try (OrtSession.Result result = loaded.session().run(inputs)) {
        return switch (result.get(0).getValue()) {
          case float[][][] perToken -> pool(perToken[0]);
          case float[][] pooled -> pooled[0];
          default -> throw new IOException("the first output of " + name + " holds no vectors");
        };
      }
    } finally {
      OnnxValue.close(inputs);
    }
  }

  private float[] pool(float[][] tokens) {
    return switch (pooling) {
      case CLS -> tokens[0];
      // Only the direction is used, so the sum serves as the mean.
      case MEAN -> Arrays.stream(tokens).reduce((a, b) -> Vectors.plus(a, 1, b)).orElseThrow();
    };
  }

  private synchronized Model model() throws IOException, OrtException {
    if (closed) {
      throw new IOException("the model " + name + " is closed");
    }
    if (model == null) {
      try (InputStream json =
          tokenizerFile == null
              ? resource(BUILT_IN + "-tokenizer.json")
              : Files.newInputStream(tokenizerFile)) {
        HuggingFaceTokenizer tokenizer = HuggingFaceTokenizer.newInstance(json, TOKENIZER_OPTIONS);
        try {
          model = new Model(session(), tokenizer);
        } finally {
          if (model == null) {
            tokenizer.close();
          }
        }
      }
    }
    return model;
  }

  private OrtSession session() throws IOException, OrtException {
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    environment.setTelemetry(false);
    try (var options = new OrtSession.SessionOptions()) {
      // The runtime's own thread pool spins on every core, which the stream threads need.
      options.setIntraOpNumThreads(1);
      if (file != null) {
        return environment.createSession(file.toString(), options);
      }
      try (InputStream weights = resource(BUILT_IN + ".onnx")) {
        return environment.createSession(weights.readAllBytes(), options);
      }
    }
  }

  private static InputStream resource(String name) throws IOException {
    InputStream stream = OnnxEmbedder.class.getResourceAsStream("/" + name);
    if (stream == null) {
      throw new IOException(name + " is not on the class path");
    }
    return stream;
  }
}
