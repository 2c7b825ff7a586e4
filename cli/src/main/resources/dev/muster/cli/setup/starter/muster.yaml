# What a worker can do. Paths are relative to this file.
version: 1
limits: {slots: 4}

agents:
  count:
    kind: command
    description: Counts the lines and words of a file.
    command: [sh, count.sh]
    effect: none # It only reads, so it is safe to run again after a crash.

# For an agent that is a model, add this to the agents:
#
#   writer: {kind: model, model: default, instructions: Answer in one paragraph.}
#
# and name a model on any server with OpenAI's API:
#
# models:
#   default: {provider: openai, name: qwen3, base_url: "http://127.0.0.1:8080/v1"}
