package dev.muster.schemas.http;

import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Which servers are trusted over HTTPS: those that the JVM trusts, and those of a private CA. */
public final class Trust {
  public static final String VARIABLE = "MUSTER_CA_FILE";

  /** A connection is used again only with the same factory. */
  private static final Map<Path, SSLSocketFactory> BY_CA_FILE = new ConcurrentHashMap<>();

  private static final Map<String, SSLSocketFactory> BY_OWN_ADDRESS = new ConcurrentHashMap<>();

  private Trust() {}

  /** The file that an environment names, if any. */
  public static Optional<Path> caFile(Map<String, String> environment) {
    return Optional.ofNullable(environment.get(VARIABLE))
        .filter(name -> !name.isBlank())
        .map(Path::of);
  }

  /** Sets up a connection that has not begun. Without a file, the environment's counts. */
  public static void apply(HttpURLConnection http, @Nullable Path caFile) {
    if (!(http instanceof HttpsURLConnection https)) {
      return;
    }
    SSLSocketFactory own = BY_OWN_ADDRESS.get(http.getURL().getAuthority());
    if (own != null) {
      https.setSSLSocketFactory(own);
      // The handshake has shown that the server is this very process.
      https.setHostnameVerifier((host, session) -> true);
      return;
    }
    Optional.ofNullable(caFile)
        .or(() -> caFile(System.getenv()))
        .map(file -> BY_CA_FILE.computeIfAbsent(file, key -> context(key).getSocketFactory()))
        .ifPresent(https::setSSLSocketFactory);
  }

  /**
   * Says that this process serves at that address with that certificate, which need not name the
   * address. Its calls there then accept no other certificate.
   */
  public static void serving(URI address, Path certificate) {
    TrustManager[] managers = {new OwnCertificate(certificate)};
    BY_OWN_ADDRESS.put(address.getAuthority(), contextOf(managers).getSocketFactory());
  }

  /** Trusts the certificates of a PEM file, besides the JVM's own. */
  public static SSLContext context(Path caFile) {
    List<Certificate> roots = new ArrayList<>(certificates(caFile));
    try {
      roots.addAll(List.of(((X509TrustManager) managersOf(null)[0]).getAcceptedIssuers()));
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate root : roots) {
        store.setCertificateEntry(String.valueOf(store.size()), root);
      }
      return contextOf(managersOf(store));
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("Cannot set up trust in " + caFile, e);
    }
  }

  private static TrustManager[] managersOf(@Nullable KeyStore roots)
      throws GeneralSecurityException {
    var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(roots);
    return factory.getTrustManagers();
  }

  private static SSLContext contextOf(TrustManager[] managers) {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, managers, null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK has TLS", e);
    }
  }

  private static List<Certificate> certificates(Path file) {
    String problem = file + " holds no certificate in PEM form";
    try (InputStream pem = Files.newInputStream(file)) {
      List<Certificate> found =
          List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(pem));
      if (found.isEmpty()) {
        throw new InvalidInputException(problem);
      }
      return found;
    } catch (CertificateException e) {
      throw new InvalidInputException(problem, e);
    } catch (IOException e) {
      throw new InvalidInputException("the certificate file " + file + " cannot be read", e);
    }
  }

  /** Accepts what the file holds or has held, since the server takes up a renewal a little late. */
  private static final class OwnCertificate implements X509TrustManager {
    private final Path file;
    private final Set<Certificate> known = ConcurrentHashMap.newKeySet();

    OwnCertificate(Path file) {
      this.file = file;
      known.add(certificates(file).getFirst());
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      if (!known.contains(chain[0]) && !chain[0].equals(certificates(file).getFirst())) {
        throw new CertificateException("The certificate is not the one in " + file);
      }
      known.add(chain[0]);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type)
        throws CertificateException {
      throw new CertificateException("Only servers are checked");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
      return new X509Certificate[0];
    }
  }
}
