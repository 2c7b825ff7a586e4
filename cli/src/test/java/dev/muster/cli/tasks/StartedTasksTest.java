package dev.muster.cli.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartedTasksTest {
  private static final String TWIN = "{agent: a, goal: Pay., input: {to: x, sum: 1}}\n---\n";
  private static final String BATCH =
      "{agent: muster.batch, input: {rows: [1], key: [n], each: {agent: a}}}";

  @TempDir Path folder;
  private List<String> ids;
  private StartedTasks started;

  @BeforeEach
  void startARun() throws IOException {
    TaskFile file = read("t.yaml", TWIN + TWIN + BATCH);
    var crashed = new StartedTasks(folder.resolve("note"));
    file.requests().forEach(request -> crashed.add(request, "t.yaml"));
    crashed.save();
    ids = idsOf(file);
    started = new StartedTasks(folder.resolve("note"));
  }

  @Test
  void unchangedTasksKeepTheirIdsWhateverTheOrderAndFormatAndWhatIsAdded() throws IOException {
    String twin = "{'input': {'sum': 1, 'to': 'x'}, 'priority': 0, 'goal': 'Pay.', 'agent': 'a'}\n";
    String batch =
        "{'agent':'muster.batch','input':{'key':['n'],'rows':[1],'each':{'agent':'a'}}}\n";
    TaskFile file = read("other.jsonl", (batch + twin + twin + twin).replace('\'', '"'));

    assertThat(started.carryOn(file)).isEmpty();
    assertThat(idsOf(file)).startsWith(ids.get(2), ids.get(0), ids.get(1));
    assertThat(idsOf(file).getLast()).isNotIn(ids);
  }

  @Test
  void anEditedTaskIsNewAndItsOldVersionIsLeftOver() throws IOException {
    TaskFile file = read("t.yaml", TWIN + TWIN.replace("sum: 1", "sum: 2") + BATCH);

    assertThat(started.carryOn(file)).map(StartedTasks.Task::id).containsExactly(ids.get(1));
    assertThat(idsOf(file).get(1)).isNotIn(ids);
  }

  @Test
  void aTaskThatNamesItsIdIsNeverRenamedAndNoOtherGetsThatId() throws IOException {
    String named = TWIN.replace("{agent", "{task_id: %s, agent");
    TaskFile file =
        read("t.yaml", TWIN + named.formatted(ids.get(0)) + named.formatted("own") + BATCH);

    assertThat(started.carryOn(file)).isEmpty();
    assertThat(idsOf(file)).containsExactly(ids.get(1), ids.get(0), "own", ids.get(2));
  }

  private TaskFile read(String name, String text) throws IOException {
    return TaskFile.read(Files.writeString(folder.resolve(name), text));
  }

  private static List<String> idsOf(TaskFile file) {
    return file.requests().stream().map(TaskRequest::getTaskId).toList();
  }
}
