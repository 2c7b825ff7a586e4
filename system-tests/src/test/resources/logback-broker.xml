<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5level %logger{30} %msg%n</pattern></encoder>
  </appender>
  <!-- It says when the broker has started. -->
  <logger name="kafka.server.KafkaRaftServer" level="INFO"/>
  <!-- It names each request that an ACL denies. -->
  <logger name="kafka.authorizer.logger" level="INFO"/>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>
