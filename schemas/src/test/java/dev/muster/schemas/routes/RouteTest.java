package dev.muster.schemas.routes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.wire.AvroBinary;
import java.util.Arrays;
import java.util.Objects;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;

class RouteTest {
  @Test
  void pathEscapesEachValueAndNeedsThemAll() {
    assertThat(Route.REPORT.path("a/b c?$1", 2)).isEqualTo("tasks/a%2Fb%20c%3F%241/reports/2");
    assertThatThrownBy(() -> Route.REPORT.path("a")).hasMessageContaining("{generation}");
  }

  @Test
  void queryEscapesValuesAndLeavesOutNulls() {
    assertThat(Urls.with(Urls.with(Route.TASKS.path(), "run", "a&b", "after", null), "limit", 5))
        .isEqualTo("tasks?run=a%26b&limit=5");
  }

  @Test
  void onlyRoutesWithoutDataAndSignedWebhooksAreOpen() {
    assertThat(Arrays.stream(Route.values()).filter(route -> route.roles().isEmpty()))
        .containsExactlyInAnyOrder(
            Route.HEALTH,
            Route.LIVENESS,
            Route.CONSOLE,
            Route.CONSOLE_FILE,
            Route.OPENAPI,
            Route.WEBHOOK);
  }

  @Test
  void everyOperatorActionNamesACommandAndItsFields() {
    assertThat(Arrays.stream(Route.values()).map(Route::action).filter(Objects::nonNull))
        .isNotEmpty()
        .allSatisfy(
            action -> {
              Schema command = AvroBinary.of(action.type()).schema();
              assertThat(Command.getClassSchema().getField("body").schema().getTypes())
                  .contains(command);
              assertThat(command.getFields())
                  .map(Schema.Field::name)
                  .contains(action.field())
                  .containsAll(action.keys())
                  .containsAll(action.fixed().keySet());
            });
  }
}
