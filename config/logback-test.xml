<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{24} %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.muster" level="${muster.log.level:-WARN}"/>
  <root level="${muster.log.libraries:-ERROR}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
