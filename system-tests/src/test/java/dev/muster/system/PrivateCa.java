package dev.muster.system;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A certificate authority in a folder, whose files are PEM. */
record PrivateCa(Path folder) {
  private static final String PASSWORD = "only-for-this-test";

  static PrivateCa createIn(Path folder) {
    var ca = new PrivateCa(folder);
    ca.generate("ca", "-ext", "bc:c");
    return ca;
  }

  Path file() {
    return folder.resolve("ca.pem");
  }

  /** Writes NAME.pem and NAME.key for a host such as {@code dns:localhost}, and gives options. */
  List<String> issue(String name, String host) {
    generate(name, "-signer", "ca", "-ext", "SAN=" + host);
    return List.of(
        "--tls-cert=" + folder.resolve(name + ".pem"),
        "--tls-key=" + folder.resolve(name + ".key"));
  }

  private void generate(String name, String... options) {
    var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
    String common =
        "-genkeypair -keyalg EC -keystore ca.p12 -storepass %s -alias %s -dname CN=%2$s";
    command.addAll(List.of(common.formatted(PASSWORD, name).split(" ")));
    command.addAll(List.of(options));
    MusterProcess.launch("keytool", folder, Map.of(), command).awaitExit().expectExit(0);
    try {
      char[] password = PASSWORD.toCharArray();
      KeyStore store = KeyStore.getInstance(folder.resolve("ca.p12").toFile(), password);
      write(name + ".pem", "CERTIFICATE", store.getCertificate(name).getEncoded());
      write(name + ".key", "PRIVATE KEY", store.getKey(name, password).getEncoded());
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private void write(String file, String label, byte[] content) {
    String lines = Base64.getMimeEncoder(64, "\n".getBytes(US_ASCII)).encodeToString(content);
    Folders.write(
        folder.resolve(file),
        "-----BEGIN %s-----\n%s\n-----END %1$s-----\n".formatted(label, lines));
  }
}
