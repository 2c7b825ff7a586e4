package dev.muster.system;

import java.nio.file.Path;

/** A lead and a helper on a {@link DictatedModel}, beside the agents of {@link Scripts}. */
final class Team {
  /** The lead delegates, and its helper rests a claim on a tool call: four model calls in all. */
  static final String INQUIRY =
      """
        task_id: inquiry
        agent: lead
        goal: Find the full disk.
        input:
          calls:
            - delegate:
                tasks:
                  - agent: helper
                    goal: Look at db-2.
                    tools: [echo]
                    input:
                      calls:
                        - echo: {host: db-2, used: 97}
                        - report:
                            status: succeeded
                            summary: Looked.
                            facts: [{claim: db-2 is full, evidence: [LAST]}]
            - report: {status: succeeded, summary: Found.}
        """;

  private Team() {}

  static Scripts writeTo(Path folder, DictatedModel model) {
    Scripts scripts = Scripts.writeTo(folder);
    Path config = folder.resolve("muster.yaml");
    Folders.write(
        config,
        Folders.read(config)
            + """
              lead: {kind: model, model: default, delegates: [helper], grants: [echo, pay]}
              helper: {kind: model, model: default, tools: [echo, pay], ask: true}
            models:
              default:
                provider: openai
                name: dictated
                base_url: %s
                price: {input_per_mtok: 10, output_per_mtok: 100}
            tools:
              echo: {description: Echoes., command: [cat], effect: none, input: {type: object}}
              pay: {description: Pays., command: [tee, paid.json], input: {type: object}}
            """
                .formatted(model.baseUrl()));
    return scripts;
  }
}
