package dev.muster.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ConfiguratorRank;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.rolling.FixedWindowRollingPolicy;
import ch.qos.logback.core.rolling.RollingFileAppender;
import ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy;
import ch.qos.logback.core.spi.ContextAwareBase;
import ch.qos.logback.core.util.FileSize;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/**
 * Keeps logs off the terminal. Nothing is logged until a launcher names a file, unless the user
 * gives Logback a configuration of their own.
 */
@ConfiguratorRank(ConfiguratorRank.CUSTOM_HIGH_PRIORITY)
public final class Logs extends ContextAwareBase implements Configurator {
  private static final String PATTERN =
      "%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level [%thread] %logger{30} %msg%n";
  private static final int OLD_FILES = 4;

  @Override
  public ExecutionStatus configure(LoggerContext logback) {
    if (isConfiguredByUser()) {
      return ExecutionStatus.INVOKE_NEXT_IF_ANY;
    }
    logback.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  public static void writeTo(Path file) {
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    if (isConfiguredByUser()) {
      return;
    }
    var logback = (LoggerContext) LoggerFactory.getILoggerFactory();
    var root = logback.getLogger(Logger.ROOT_LOGGER_NAME);
    root.detachAndStopAllAppenders();
    root.addAppender(rollingFile(logback, file));
    root.setLevel(Level.toLevel(System.getenv("MUSTER_LIBRARY_LOG_LEVEL"), Level.WARN));
    logback
        .getLogger("dev.muster")
        .setLevel(Level.toLevel(System.getenv("MUSTER_LOG_LEVEL"), Level.INFO));
  }

  public static boolean isConfiguredByUser() {
    return System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) != null;
  }

  private static RollingFileAppender<ILoggingEvent> rollingFile(LoggerContext logback, Path file) {
    var encoder = new PatternLayoutEncoder();
    encoder.setContext(logback);
    encoder.setCharset(UTF_8);
    encoder.setPattern(PATTERN);
    encoder.start();

    var appender = new RollingFileAppender<ILoggingEvent>();
    appender.setContext(logback);
    appender.setFile(file.toString());
    appender.setEncoder(encoder);

    var window = new FixedWindowRollingPolicy();
    window.setContext(logback);
    window.setParent(appender);
    // Logback reads these characters of a path as pattern syntax.
    window.setFileNamePattern(file.toString().replace("%", "\\%") + ".%i");
    window.setMaxIndex(OLD_FILES);
    window.start();
    appender.setRollingPolicy(window);

    var trigger = new SizeBasedTriggeringPolicy<ILoggingEvent>();
    trigger.setContext(logback);
    trigger.setMaxFileSize(FileSize.valueOf("20MB"));
    trigger.start();
    appender.setTriggeringPolicy(trigger);

    appender.start();
    return appender;
  }
}
