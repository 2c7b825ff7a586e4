package dev.muster.scheduler.intake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.request.Rejections;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.request.TraceContext;
import dev.muster.schemas.routes.OperatorAction;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.wire.AvroBinary;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * Turns each record from outside into a command or a rejection. A registry outage is neither, and
 * passes through as an exception.
 */
final class Screening {
  sealed interface Verdict {}

  record Passed(Command command, List<Header> headers) implements Verdict {}

  record Rejected(@Nullable String key, Rejection rejection) implements Verdict {}

  /** On an operator's command in admission: the offset that it had in control. */
  static final String CONTROL_OFFSET = "muster-control-offset";

  private static final int LONGEST_TEXT = 2_000;

  /** Whoever may write to control must not be able to speak for a worker. */
  private static final Set<Class<?>> OPERATOR_COMMANDS =
      Arrays.stream(Route.values())
          .map(Route::action)
          .filter(Objects::nonNull)
          .map(OperatorAction::type)
          .collect(Collectors.toSet());

  private final Connection connection;

  Screening(Connection connection) {
    this.connection = connection;
  }

  Verdict request(ConsumerRecord<String, byte[]> record) {
    TaskRequest request;
    try {
      request = connection.decode(Topic.REQUESTS, record);
    } catch (BadRecordException e) {
      return reject(record, null, RefusalCode.UNDECODABLE, e.getMessage());
    }
    try {
      Submit submit = RequestCheck.check(request);
      submit.setOrigin(new Origin(record.topic(), record.partition(), record.offset()));
      submit.setTraceparent(traceparent(record));
      submit.setSalt(UUID.randomUUID().toString());
      submit.setNamesUser(true);
      return new Passed(new Command(null, null, submit), List.of());
    } catch (InvalidInputException e) {
      boolean large = RequestCheck.isTooLarge(request);
      RefusalCode code = large ? RefusalCode.TOO_LARGE : RefusalCode.INVALID;
      return reject(record, request.getTaskId(), code, e.getMessage());
    }
  }

  Verdict control(ConsumerRecord<String, byte[]> record) {
    Command command;
    try {
      command = connection.decode(Topic.CONTROL, record);
    } catch (BadRecordException e) {
      return reject(record, null, RefusalCode.UNDECODABLE, e.getMessage());
    }
    Class<?> kind = command.getBody().getClass();
    if (!isOperators(command)) {
      String message = kind.getSimpleName() + " is not a command that an operator may give";
      return reject(record, null, RefusalCode.INVALID, message);
    }
    if (AvroBinary.sizeOf(command) > Limits.COMMAND_BYTES) {
      String message = "a command may take at most " + Limits.COMMAND_BYTES + " bytes";
      return reject(record, null, RefusalCode.TOO_LARGE, message);
    }
    if (isLong(command.getId()) || isLong(command.getPrincipal())) {
      String message = "an id or a principal may have at most " + LONGEST_TEXT + " characters";
      return reject(record, null, RefusalCode.TOO_LARGE, message);
    }
    if (command.getId() == null) {
      // Intake may pass a record on twice, and the id makes the second time a repeat.
      command.setId(record.topic() + "@" + record.offset());
    }
    if (command.getBody() instanceof Send send) {
      send.setTracked(true);
    }
    byte[] offset = Long.toString(record.offset()).getBytes(UTF_8);
    return new Passed(command, List.of(new RecordHeader(CONTROL_OFFSET, offset)));
  }

  static boolean isOperators(Command command) {
    return OPERATOR_COMMANDS.contains(command.getBody().getClass());
  }

  static Rejected reject(
      ConsumerRecord<String, byte[]> record,
      @Nullable String taskId,
      RefusalCode code,
      @Nullable String message) {
    var origin = new Origin(record.topic(), record.partition(), record.offset());
    Instant at = Instant.ofEpochMilli(record.timestamp());
    Rejection rejection = Rejections.of(origin, record.value(), code, String.valueOf(message), at);
    rejection.setTaskId(ifShort(taskId));
    return new Rejected(ifShort(record.key()), rejection);
  }

  private static @Nullable String ifShort(@Nullable String text) {
    return isLong(text) ? null : text;
  }

  private static boolean isLong(@Nullable String text) {
    return text != null && text.length() > LONGEST_TEXT;
  }

  private static @Nullable String traceparent(ConsumerRecord<String, byte[]> record) {
    Header header = record.headers().lastHeader(Topic.TRACE_HEADER);
    String text = header == null || header.value() == null ? "" : new String(header.value(), UTF_8);
    return TraceContext.ifValid(text);
  }
}
