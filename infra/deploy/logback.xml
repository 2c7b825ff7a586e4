<!-- A container's log goes to stderr, which leaves stdout to a command's result. -->
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level [%thread] %logger{30} %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.muster" level="${MUSTER_LOG_LEVEL:-INFO}"/>
  <root level="${MUSTER_LIBRARY_LOG_LEVEL:-WARN}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
