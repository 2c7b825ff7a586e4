package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.client.Artifacts;
import dev.muster.gateway.artifact.ArtifactCollector;
import dev.muster.gateway.artifact.ArtifactReferences;
import dev.muster.gateway.artifact.S3Store;
import dev.muster.infra.Ports;
import dev.muster.schemas.common.ArtifactIds;
import dev.muster.schemas.common.Hashes;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** Artifacts in SeaweedFS, which checks each request's signature. */
@Tag("cluster")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class S3IT {
  private static final String BUCKET = "artifacts";
  private static final String KEY = "test-key";
  private static final String SECRET = "only-for-this-test";
  private static final Map<String, String> VARIABLES =
      Map.of(
          "AWS_ACCESS_KEY_ID", KEY,
          "AWS_SECRET_ACCESS_KEY", SECRET,
          "AWS_EC2_METADATA_DISABLED", "true");

  @TempDir static Path folder;
  private static MusterProcess seaweed;
  private static S3Client s3;
  private static Fleet fleet;

  @BeforeAll
  static void start() throws IOException {
    var lookUp = List.of("sh", "-c", "command -v weed");
    assumeTrue(
        MusterProcess.launch("weed", folder, Map.of(), lookUp).awaitExit().exitCode() == 0,
        "The S3 tests are skipped: they need SeaweedFS's weed on the PATH.");
    System.setProperty("aws.disableEc2Metadata", "true");
    int port = Node.freePort();
    String endpoint = "http://" + Ports.LOOPBACK + ":" + port;
    seaweed = startSeaweed(port);
    s3 =
        S3Client.builder()
            .endpointOverride(URI.create(endpoint))
            .forcePathStyle(true)
            .region(Region.US_EAST_1)
            .credentialsProvider(
                StaticCredentialsProvider.create(AwsBasicCredentials.create(KEY, SECRET)))
            .httpClientBuilder(UrlConnectionHttpClient.builder())
            .build();
    WordBatch.project(
        folder,
        "artifacts: {s3: {bucket: %s, region: us-east-1, endpoint: '%s'}}\n"
            .formatted(BUCKET, endpoint));
    fleet = Fleet.start(folder, 1);
    fleet.use(role -> List.of(), VARIABLES);
    fleet.applyTopics();
    Patience.until("the bucket is made", S3IT::makeBucket);
    fleet.serve("first", "gateway scheduler journal ledger memory", "--config", "muster.yaml");
    fleet.serve("second", "gateway", "--config", "muster.yaml");
    fleet.worker("worker");
    fleet.awaitReady();
  }

  @AfterAll
  static void stop() {
    try (var unusedServer = seaweed;
        var unusedClient = s3;
        var unusedFleet = fleet) {
      System.clearProperty("aws.disableEc2Metadata");
    }
  }

  @Test
  void aBatchGetsItsRowsThroughTheBucket() throws IOException {
    WordBatch.assertFinished(
        fleet.muster("submit", WordBatch.task(folder, "words"), "--wait", "--json"));

    byte[] rows = Files.readAllBytes(folder.resolve("words.csv"));
    assertThat(stored(rows)).isEqualTo(rows);
    assertThat(fleet.gateway().data().resolve("artifacts")).doesNotExist();
  }

  @Test
  void whatOneGatewayStoresAnotherServes() {
    for (int size : new int[] {0, 30_000_000}) {
      byte[] content = new byte[size];
      new Random(size).nextBytes(content);

      String reference = artifacts("first").put(content);

      assertThat(Hashes.sha256(artifacts("second").get(reference)))
          .isEqualTo(Hashes.sha256(stored(content)))
          .isEqualTo(Hashes.sha256(content));
    }
    assertThatThrownBy(() -> artifacts("second").get("sha256:" + "0".repeat(64)))
        .hasMessageContaining("There is no artifact");
  }

  @Test
  void anArtifactGoesUnlessStoredWorkNamesItOrTheBucketIsShared() throws IOException {
    String needed = artifacts("first").put("needed".getBytes(UTF_8));
    String unneeded = artifacts("first").put("unneeded".getBytes(UTF_8));
    fleet.muster("memory", "add", "The plan is in " + needed, "--user", "shop").expectExit(0);
    Set<String> ids = ArtifactIds.in((needed + unneeded).getBytes(UTF_8));
    Instant later = Instant.now().plusSeconds(60);
    // The SDK looks at these before any other source of credentials.
    System.setProperty("aws.accessKeyId", KEY);
    System.setProperty("aws.secretAccessKey", SECRET);
    URI endpoint = s3.serviceClientConfiguration().endpointOverride().orElseThrow();
    try (var store =
        new S3Store(new S3Store.Bucket(BUCKET, "us-east-1", endpoint, "muster/", true))) {
      var collector =
          new ArtifactCollector(store, new ArtifactReferences(fleet.connection(), store, false));
      assertThat(collector.remove(ids, Instant.EPOCH)).as("while they are new").isZero();

      store.register("other");
      assertThatThrownBy(() -> collector.remove(ids, later))
          .hasMessageContaining("is shared with [other]");
      s3.deleteObject(delete -> delete.bucket(BUCKET).key("muster/owners/other"));

      assertThat(collector.remove(ids, later)).isOne();
    } finally {
      System.clearProperty("aws.accessKeyId");
      System.clearProperty("aws.secretAccessKey");
    }
    assertThat(artifacts("second").get(needed)).asString(UTF_8).isEqualTo("needed");
    assertThatThrownBy(() -> artifacts("second").get(unneeded))
        .hasMessageContaining("There is no artifact");
  }

  @Test
  void doctorTellsGoodCredentialsFromBad() {
    var wrong = new HashMap<>(VARIABLES);
    wrong.put("AWS_SECRET_ACCESS_KEY", "another-secret");

    assertThat(doctor(VARIABLES).expectExit(0).out()).containsPattern("ok +artifacts");
    assertThat(doctor(wrong).expectExit(1).out()).containsPattern("failed +artifacts.*403");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void anOutageIsAnErrorThatNamesTheBucket() {
    seaweed.kill();

    assertThatThrownBy(() -> artifacts("first").put(new byte[] {1}))
        .hasStackTraceContaining("cannot write to the bucket " + BUCKET);
  }

  private static Result doctor(Map<String, String> variables) {
    try (var doctor = MusterProcess.start(folder, variables, "doctor")) {
      return doctor.awaitExit();
    }
  }

  private static Artifacts artifacts(String gateway) {
    return Artifacts.at(fleet.node(gateway).url(), null);
  }

  private static byte[] stored(byte[] content) {
    return s3.getObjectAsBytes(get -> get.bucket(BUCKET).key("muster/" + Hashes.sha256(content)))
        .asByteArray();
  }

  private static boolean makeBucket() {
    assertThat(seaweed.isAlive()).as(seaweed.output()).isTrue();
    try {
      s3.createBucket(create -> create.bucket(BUCKET));
      return true;
    } catch (SdkException stillStarting) {
      return false;
    }
  }

  private static MusterProcess startSeaweed(int s3Port) throws IOException {
    Folders.write(
        folder.resolve("identities.json"),
        """
        {"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
          "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
        """
            .formatted(KEY, SECRET));
    var command = new ArrayList<>(List.of("weed", "server", "-master.telemetry=false"));
    command.add("-dir=" + Files.createDirectory(folder.resolve("seaweed")));
    command.addAll(List.of("-s3", "-s3.config=identities.json", "-s3.port.iceberg=0"));
    command.addAll(List.of("-master.volumeSizeLimitMB=64", "-volume.max=30", "-s3.port=" + s3Port));
    for (String address : List.of("ip", "ip.bind", "s3.ip.bind")) {
      command.add("-" + address + "=" + Ports.LOOPBACK);
    }
    for (String part : List.of("master", "volume", "filer")) {
      command.add("-" + part + ".port=" + Node.freePort());
      command.add("-" + part + ".port.grpc=" + Node.freePort());
    }
    command.add("-s3.port.grpc=" + Node.freePort());
    return MusterProcess.launch(
        "weed", folder, Map.of("AWS_EC2_METADATA_DISABLED", "true"), command);
  }
}
