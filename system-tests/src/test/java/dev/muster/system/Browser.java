package dev.muster.system;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.openqa.selenium.By;
import org.openqa.selenium.ElementNotInteractableException;
import org.openqa.selenium.NoSuchElementException;
import org.openqa.selenium.StaleElementReferenceException;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.remote.RemoteWebDriver;

/** The installed Chromium, headless, which can reach loopback and nothing else. */
final class Browser implements AutoCloseable {
  private final ChromeDriverService service;
  private final RemoteWebDriver driver;

  private Browser(File chromium, File chromedriver) throws IOException {
    var options = new ChromeOptions().setBinary(chromium);
    options.addArguments(
        "--headless=new",
        "--window-size=1400,1000",
        // Its sandbox does not start as root, as in a container.
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
    service =
        new ChromeDriverService.Builder()
            .usingDriverExecutable(chromedriver)
            .withTimeout(Patience.LIMIT)
            .build();
    service.start();
    try {
      driver = new RemoteWebDriver(service.getUrl(), options, false);
    } catch (RuntimeException e) {
      service.stop();
      throw e;
    }
  }

  /** Skips the calling tests, and says so, if no browser is installed. */
  static Browser start() throws IOException {
    Optional<File> chromium = onPath("chromium");
    Optional<File> chromedriver = onPath("chromedriver");
    if (chromium.isEmpty() || chromedriver.isEmpty()) {
      String why = "Skipped the console's tests: chromium and chromedriver are not on the PATH.";
      System.err.println(why);
      abort(why);
    }
    return new Browser(chromium.orElseThrow(), chromedriver.orElseThrow());
  }

  private static Optional<File> onPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .map(Path::toFile)
        .findFirst();
  }

  /** Loads the console afresh at a view, such as {@code runs/nightly}. */
  void open(URI server, String view) {
    driver.get("about:blank");
    driver.get(server + "/#/" + view);
  }

  /** The text of each element that a CSS selector matches. */
  List<String> texts(String selector) {
    Object texts =
        script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
            selector);
    return ((List<?>) texts).stream().map(String::valueOf).toList();
  }

  /** Waits until one element that the selector matches holds all of the parts. */
  void await(String selector, String... parts) {
    until(
        selector + " shows " + List.of(parts),
        () -> texts(selector).stream().anyMatch(text -> Stream.of(parts).allMatch(text::contains)));
  }

  void awaitNo(String selector) {
    until("no " + selector + " is left", () -> texts(selector).isEmpty());
  }

  /** Clicks the first element that the selector matches and that holds the text. */
  void click(String selector, String text) {
    until(
        selector + " with " + text + " can be clicked",
        () -> {
          driver.findElements(By.cssSelector(selector)).stream()
              .filter(element -> element.getText().contains(text))
              .findFirst()
              .orElseThrow(() -> new NoSuchElementException(selector))
              .click();
          return true;
        });
  }

  void type(String selector, CharSequence... keys) {
    await(selector);
    driver.findElement(By.cssSelector(selector)).sendKeys(keys);
  }

  void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  Object script(String source, Object... arguments) {
    return driver.executeScript(source, arguments);
  }

  /** Uncaught errors and breaches of the page's policy, since this was last called. */
  List<String> errors() {
    return driver.manage().logs().get("browser").getAll().stream()
        .map(LogEntry::getMessage)
        .filter(message -> !message.contains("the server responded with a status of 4"))
        .toList();
  }

  private void until(String what, Callable<Boolean> condition) {
    try {
      Patience.until(
          what,
          () -> {
            try {
              return condition.call();
            } catch (NoSuchElementException
                | StaleElementReferenceException
                | ElementNotInteractableException notYet) {
              return false;
            }
          });
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(
          "Waited in vain until " + what + ". The page: " + texts("body") + errors(), e);
    }
  }

  @Override
  public void close() {
    try {
      driver.quit();
    } finally {
      // Closing the service would leave its process running.
      service.stop();
    }
  }
}
