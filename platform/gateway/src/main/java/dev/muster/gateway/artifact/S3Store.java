package dev.muster.gateway.artifact;

import static java.time.temporal.ChronoUnit.SECONDS;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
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
  private final HashLocks locks = new HashLocks();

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
      locks.with(
          hash,
          () ->
              s3.putObject(
                  put ->
                      put.bucket(bucket.name())
                          .key(bucket.prefix() + hash)
                          .checksumSHA256(checksum),
                  spooled));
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
  public Map<String, Instant> list() throws IOException {
    Map<String, Instant> found = objectsUnder(bucket.prefix());
    found.keySet().removeIf(name -> !HASH.matcher(name).matches());
    return found;
  }

  @Override
  public boolean deleteIfOlder(String hash, Instant uploadedBefore) throws IOException {
    String key = bucket.prefix() + hash;
    try {
      return locks.with(
          hash,
          () -> {
            var object = s3.headObject(head -> head.bucket(bucket.name()).key(key));
            boolean older = object.lastModified().isBefore(uploadedBefore.truncatedTo(SECONDS));
            if (older) {
              s3.deleteObject(delete -> delete.bucket(bucket.name()).key(key));
            }
            return older;
          });
    } catch (NoSuchKeyException e) {
      return false;
    } catch (SdkException e) {
      throw failure("delete from", e);
    }
  }

  @Override
  public Map<String, Instant> register(String owner) throws IOException {
    String owners = bucket.prefix() + OWNERS;
    try {
      if (!objectsUnder(owners).containsKey(owner)) {
        s3.putObject(put -> put.bucket(bucket.name()).key(owners + owner), RequestBody.empty());
      }
    } catch (SdkException e) {
      throw failure("write to", e);
    }
    return objectsUnder(owners);
  }

  @Override
  public Path spoolFolder() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  @Override
  public void close() {
    s3.close();
  }

  private Map<String, Instant> objectsUnder(String prefix) throws IOException {
    Map<String, Instant> found = new HashMap<>();
    try {
      s3.listObjectsV2Paginator(list -> list.bucket(bucket.name()).prefix(prefix))
          .contents()
          .forEach(each -> found.put(each.key().substring(prefix.length()), each.lastModified()));
    } catch (SdkException e) {
      throw failure("list", e);
    }
    return found;
  }

  private IOException failure(String action, SdkException cause) {
    return new IOException(
        "cannot " + action + " the bucket " + bucket.name() + ": " + cause.getMessage(), cause);
  }
}
