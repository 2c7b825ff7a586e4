package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.infra.Ports;
import dev.muster.kit.access.IdentityProvider;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The console on a stack that has tokens, and then on none. */
@Tag("full")
class ConsoleTokenIT {
  private static final String SECRET = "reader-secret-0123456789";

  @Test
  void asksForATokenKeepsItForTheTabAndTellsWhenTheServerIsGone(@TempDir Path folder)
      throws IOException {
    int port = Ports.claim(0);
    URI server = URI.create("http://" + Ports.LOOPBACK + ":" + port);
    Object[] command = {
      "dev", "--no-worker", "--port", port, "--kafka-port", Ports.freeOtherThan(port)
    };
    try (Browser browser = Browser.start();
        var provider = new IdentityProvider();
        var dev = MusterProcess.start(folder, withAViewer(provider.environment()), command)) {
      dev.awaitOutput("is ready");
      browser.open(server, "runs");

      browser.type("[name=token]", "not-the-secret", Keys.ENTER);
      browser.await(".sign-in", "That token was refused.");
      browser.type("[name=token]", SECRET, Keys.ENTER);
      browser.await(".empty", "No runs");
      browser.await("#bar", "viewer");

      browser.open(server, "");
      browser.await(".notice", "No worker has joined");

      browser.script("sessionStorage.clear()");
      browser.open(server, "");
      String ana = provider.token(Map.of("email", "ana@example.org", "roles", "read"));
      browser.type("[name=token]", ana, Keys.ENTER);
      browser.await("#bar", "ana@example.org");
      browser.await(".notice", "No worker has joined");
      assertThat(browser.errors()).isEmpty();

      dev.kill();
      browser.await(".notice", "The server does not answer.", "out of date");
    }
  }

  private static Map<String, String> withAViewer(Map<String, String> environment) {
    var all = new HashMap<>(environment);
    all.put("MUSTER_TOKENS", "viewer:read:" + SECRET);
    return all;
  }
}
