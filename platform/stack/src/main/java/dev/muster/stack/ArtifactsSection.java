package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.gateway.artifact.BlobStore;
import dev.muster.gateway.artifact.FolderStore;
import dev.muster.gateway.artifact.S3Store;
import dev.muster.schemas.topics.Namespace;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@code artifacts} section of muster.yaml. */
final class ArtifactsSection {
  private static final List<String> KEY_VARIABLES =
      List.of("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");

  private ArtifactsSection() {}

  /** The store that the file names, if it names one. The caller closes it. */
  static Optional<BlobStore> open(ConfigNode project, Namespace namespace) throws IOException {
    ConfigNode section = project.get("artifacts");
    section.allowOnly(List.of("folder", "s3"));
    ConfigNode folder = section.get("folder");
    ConfigNode s3 = section.get("s3");
    if (folder.isPresent() && s3.isPresent()) {
      throw section.error("takes either folder or s3, not both");
    }
    if (folder.isPresent()) {
      return Optional.of(new FolderStore(project.folder().resolve(folder.as(String.class))));
    }
    return s3.isPresent() ? Optional.of(new S3Store(bucket(s3, namespace))) : Optional.empty();
  }

  static S3Store.Bucket bucket(ConfigNode s3, Namespace namespace) {
    s3.allowOnly(List.of("bucket", "region", "endpoint", "prefix", "credentials"));
    return new S3Store.Bucket(
        required(s3.get("bucket")),
        required(s3.get("region")),
        endpoint(s3.get("endpoint")),
        s3.get("prefix").as(String.class, namespace + "/"),
        usesPlatform(s3.get("credentials")));
  }

  private static String required(ConfigNode node) {
    String text = node.as(String.class, "").strip();
    if (text.isEmpty()) {
      throw node.error("is required");
    }
    return text;
  }

  private static @Nullable URI endpoint(ConfigNode node) {
    if (!node.isPresent()) {
      return null;
    }
    String url = node.as(String.class);
    if (!url.matches("https?://[A-Za-z0-9.:\\[\\]-]+(/[\\w./-]*)?")) {
      throw node.error("must look like https://host:9000");
    }
    return URI.create(url);
  }

  private static boolean usesPlatform(ConfigNode node) {
    String source = node.as(String.class, "environment");
    if (source.equals("platform")) {
      return true;
    }
    if (!source.equals("environment")) {
      throw node.error("must be environment or platform");
    }
    if (KEY_VARIABLES.stream()
        .anyMatch(name -> node.environment().getOrDefault(name, "").isBlank())) {
      throw node.error("set " + String.join(" and ", KEY_VARIABLES) + ", or choose platform");
    }
    return false;
  }
}
