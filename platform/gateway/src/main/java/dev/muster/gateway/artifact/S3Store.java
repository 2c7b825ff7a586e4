package dev.muster.gateway.artifact;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** Artifacts as objects in a bucket of S3, or of a server that speaks its API. */
public final class S3Store implements BlobStore {
  /**
   * Where the objects are.
   *
   * @param endpoint null for Amazon's own, in the region
   * @param prefix what every key starts with
   * @param platformCredentials whether the AWS SDK may look beyond the environment's variables, at
   *     profiles and at the metadata services of containers and instances
   */
  public record Bucket(
      String name,
      String region,
      @Nullable URI endpoint,
      String prefix,
      boolean platformCredentials) {}

  private final Bucket bucket;
  private final S3Client s3;

  public S3Store(Bucket bucket) {
    this.bucket = bucket;
    var client =
        S3Client.builder()
            .region(Region.of(bucket.region()))
            .defaultsMode(DefaultsMode.STANDARD)
            .credentialsProvider(
                bucket.platformCredentials()
                    ? DefaultCredentialsProvider.builder().build()
                    : EnvironmentVariableCredentialsProvider.create())
            // Many other servers refuse the trailing checksums that the SDK would add.
            .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
            .serviceConfiguration(settings -> settings.chunkedEncodingEnabled(false))
            .httpClientBuilder(
                UrlConnectionHttpClient.builder().socketTimeout(Duration.ofSeconds(30)));
    if (bucket.endpoint() != null) {
      client.endpointOverride(bucket.endpoint()).forcePathStyle(true);
    }
    s3 = client.build();
  }

  @Override
  public void put(String hash, Path spooled) throws IOException {
    String checksum = Base64.getEncoder().encodeToString(HexFormat.of().parseHex(hash));
    try {
      s3.putObject(
          put -> put.bucket(bucket.name()).key(bucket.prefix() + hash).checksumSHA256(checksum),
          spooled);
    } catch (SdkException e) {
      throw failure("write to", e);
    }
  }

  @Override
  public Optional<Content> open(String hash) throws IOException {
    try {
      var object = s3.getObject(get -> get.bucket(bucket.name()).key(bucket.prefix() + hash));
      return Optional.of(new Content(object, object.response().contentLength()));
    } catch (NoSuchKeyException e) {
      return Optional.empty();
    } catch (SdkException e) {
      throw failure("read from", e);
    }
  }

  @Override
  public Path spoolFolder() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  @Override
  public void close() {
    s3.close();
  }

  private IOException failure(String action, SdkException cause) {
    return new IOException(
        "cannot " + action + " the bucket " + bucket.name() + ": " + cause.getMessage(), cause);
  }
}
