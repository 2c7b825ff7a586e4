package dev.muster.infra;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedKafkaIT {
  @TempDir Path folder;

  @Test
  void syncsEveryWriteAndKeepsItsFolderToItself() throws Exception {
    try (var kafka = EmbeddedKafka.start(folder, 0);
        var admin =
            Admin.create(Map.<String, Object>of("bootstrap.servers", kafka.bootstrapServers()))) {
      assertThatThrownBy(() -> EmbeddedKafka.start(folder, 0))
          .isInstanceOf(InUseException.class)
          .hasMessageContaining(folder.toString());

      var created = admin.createTopics(List.of(new NewTopic("notes", 1, (short) 1)));
      assertThat(created.config("notes").get().get("flush.messages").value()).isEqualTo("1");
    }
  }

  @Test
  void takesThePartitionsOfABrokerThatNeverGaveThemUp() throws Exception {
    for (int start = 0; start < 3; start++) {
      try (var kafka = EmbeddedKafka.start(folder, 0);
          var admin =
              Admin.create(Map.<String, Object>of("bootstrap.servers", kafka.bootstrapServers()))) {
        if (start == 0) {
          admin.createTopics(List.of(new NewTopic("notes", 1, (short) 1))).all().get();
        }
        var settings = Map.<String, Object>of("bootstrap.servers", kafka.bootstrapServers());
        try (var producer =
            new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
          var sent = producer.send(new ProducerRecord<>("notes", "a note"));
          assertThat(sent.get().offset()).isEqualTo(start);
        }
      }
    }
  }

  @Test
  void namesAPortThatIsTakenAndFreesTheFolder() throws Exception {
    try (var taken = new ServerSocket(0, 1, InetAddress.getByName(Ports.LOOPBACK))) {
      assertThatThrownBy(() -> EmbeddedKafka.start(folder, taken.getLocalPort()))
          .isInstanceOf(InUseException.class)
          .hasMessageContaining("port " + taken.getLocalPort());
    }
    FolderLock.acquire(folder).close();
  }
}
